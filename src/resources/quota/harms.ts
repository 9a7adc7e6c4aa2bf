import type { Check } from '../../core/check.ts';
import { about, inWords } from '../../core/fields.ts';
import { blocked } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import { assuming } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import {
  fallsSharply,
  harmFinding,
  harms,
  harmsOf,
  KEY_WORDING,
  type KeyVerdict,
  LEAST_BYTE_RATE,
} from '../config/index.ts';
import { parseQuotaName, type QuotaEntity, quotaName } from './entity.ts';

/** A client as quotas tell it apart. A null part has a name that no quota mentions. */
type Client = QuotaEntity;
type Quotas = ReadonlyMap<string, ReadonlyMap<string, number>>;

/** Kafka takes each key from the first of these entities that sets it. */
function precedence({ user, clientId, ip }: Client): string[] {
  if (ip !== undefined) return [{ ip }, { ip: null }].map(quotaName);
  return [user, null, undefined]
    .flatMap((name) => [clientId, null, undefined].map((id) => quotaName({ user: name, clientId: id })))
    .filter((name) => name !== '');
}

function inForce(quotas: Quotas, client: Client, key: string): { holder?: string; value: number } {
  for (const holder of precedence(client)) {
    const value = quotas.get(holder)?.get(key);
    if (value !== undefined) return { holder, value };
  }
  return { value: Infinity };
}

/** One client for each other quota that could give way to this one, or take over from it. */
function clientsOf(entity: QuotaEntity, byUser: ReadonlyMap<string | null, QuotaEntity[]>): Client[] {
  if (entity.ip !== undefined) return [entity];
  const { user, clientId } = entity;
  // A quota that names a user beats every quota that does not, so only those of the same user and of none matter.
  const rivals = [...(byUser.get(user ?? null) ?? []), ...(user ? (byUser.get(null) ?? []) : [])];
  const ids = clientId ? [clientId] : new Set([null, ...rivals.map((rival) => rival.clientId ?? null)]);
  return [...ids].map((id) => ({ user: user ?? null, clientId: id }));
}

function describe({ user, clientId, ip }: Client): string {
  if (ip !== undefined) return ip === null ? 'every address without a quota of its own' : `address ${ip}`;
  const named = [user && `user ${user}`, clientId && `client ${clientId}`].filter(Boolean).join(' with ');
  return named || 'every client without a quota of its own';
}

function quotasOf({ quotas }: State): Quotas {
  return new Map(assuming(quotas, []).map(({ entity, values }) => [quotaName(entity), values]));
}

function judge(change: Change, field: Field, client: Client, before: Quotas, after: Quotas): Finding[] {
  const key = field.path;
  const [was, will] = [inForce(before, client, key), inForce(after, client, key)];
  if (will.holder !== change.name && was.holder !== change.name) return [];
  const shift = { key, before: String(was.value), after: String(will.value) };
  const [, from, to] = inWords(KEY_WORDING, key, was.holder ? shift.before : 'unlimited', shift.after);
  const source = will.holder === change.name ? '' : `, which ${will.holder} sets,`;
  const wording = { words: `${key} ${from} -> ${to}${source}`, detail: `${key}=${from}..${to}` };
  return harmsOf(QUOTA_VERDICTS.get(key), key, [() => shift]).map((harmed) =>
    harmFinding(harmed, about(change, field), { ...wording, whom: ` of ${describe(client)}` }),
  );
}

/** Judges the quota in force for each client, which a new or a removed quota changes too. */
export const checkQuotaHarms: Check = ({ before, after, changes }) => {
  const own = changes.filter(({ kind }) => kind === 'quota');
  if (own.length === 0) return [];
  const [was, will] = [quotasOf(before), quotasOf(after)];
  const byUser = groupBy([...was.keys(), ...will.keys()].map(parseQuotaName), ({ user }) => user ?? null);
  return own.flatMap((change) => {
    const clients = clientsOf(parseQuotaName(change.name), byUser);
    return change.fields.flatMap((field) =>
      clients.flatMap((client) => judge(change, field, client, was, will)).slice(0, 1),
    );
  });
};

/**
 * Kafka never delivers a batch that is larger than about ten seconds of the quota, so a consumer stays in front of it for
 * good. A batch may be 1 MiB by default.
 */
const LEAST_READ_RATE = 100 * 1024;

function rate(floor: number, what: string): KeyVerdict {
  return harms('refused-writes', fallsSharply(floor), `may stall ${what}`);
}

/** Every quota key of Apache Kafka. Each harms by falling under its floor, or to under a tenth. */
export const QUOTA_VERDICTS: ReadonlyMap<string, KeyVerdict> = new Map([
  ['producer_byte_rate', rate(LEAST_BYTE_RATE, 'the writes')],
  ['consumer_byte_rate', rate(LEAST_READ_RATE, 'the reads')],
  // In percent of one thread, so 0.5 is not a half.
  ['request_percentage', rate(1, 'every request')],
  ['controller_mutation_rate', rate(0.1, 'the topic creations and deletions')],
  ['connection_creation_rate', rate(2, 'the new connections')],
]);

/** Pruning needs consent. The access checks ask for it for ACLs and credentials, and this one for quotas. */
export const prunedQuotas: Check = ({ changes }) =>
  changes
    .filter(({ kind, undeclared }) => kind === 'quota' && undeclared)
    .map(({ name, group = name, fields }) => {
      const limits = fields.map(({ path, before }) => `${path}=${before}`).join(',');
      const message = `No file declares ${group}, so its quota goes, and its clients get the default limits or none`;
      const hint = 'Check that every file was passed';
      return blocked('access-loss', name, `prune-${limits}`, message, { kind: 'quota', hint });
    });
