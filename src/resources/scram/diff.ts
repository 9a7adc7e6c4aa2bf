import type { CheckContext } from '../../core/check.ts';
import type { Desired } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { fail, warning } from '../../core/finding.ts';
import type { Diff, DiffOptions } from '../../core/kind.ts';
import { assuming, mapKnown } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import { at, sourceOf } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import type { Phase, Step } from '../../core/step.ts';
import { byText } from '../../core/words.ts';
import { aclOf, type Flaw, removesUsers, takesAccess, unreadableUsers, userFlaw, userRemovals } from '../acl/index.ts';
import {
  type DesiredCredential,
  type DesiredScram,
  SCRAM_ITERATIONS,
  SCRAM_MECHANISMS,
  type ScramCredential,
} from './credential.ts';
import type { ScramWrite } from './wire.ts';

type Login = Pick<ScramCredential, 'user' | 'mechanism'>;

const SENT_ONCE = 'Kafka never shows a password, so a new one is sent only with --rotate';
export const nameOf = ({ user, mechanism }: Login): string => `${user}/${mechanism}`;

function loginOf({ name }: Change): Login {
  const mechanism = SCRAM_MECHANISMS.find((candidate) => name.endsWith(`/${candidate}`));
  if (!mechanism) fail('schema', `The plan names no SCRAM mechanism in ${name}`, { hint: 'Make a new plan' });
  return { user: name.slice(0, -mechanism.length - 1), mechanism };
}

export function byName(credentials: readonly ScramCredential[]): Map<string, ScramCredential> {
  return new Map(credentials.map((credential) => [nameOf(credential), credential]));
}

function scramChange(login: Login, action: Change['action'], fields: Field[], sentence?: string): Change {
  return { kind: 'scram', name: nameOf(login), action, fields, group: `User:${login.user}`, sentence };
}

function removal(live: ScramCredential): Change {
  const fields: Field[] = [{ path: 'iterations', before: String(live.iterations), after: null }];
  return scramChange(live, 'delete', fields, `may log in with ${live.mechanism}`);
}

function upsert(
  login: Login,
  wanted: DesiredCredential,
  live: number | undefined,
  rotate: boolean,
): Change | undefined {
  const iterations = wanted.iterations ?? live ?? SCRAM_ITERATIONS.least;
  if (iterations === live && !rotate) return undefined;
  const fields: Field[] = [{ path: 'password', before: null, after: null, secret: wanted.password.secret }];
  if (iterations !== live)
    fields.push({ path: 'iterations', before: live?.toString() ?? null, after: String(iterations) });
  if (live === undefined) {
    return { ...scramChange(login, 'create', fields, `may log in with ${login.mechanism}`), notes: [SENT_ONCE] };
  }
  const more = iterations === live ? '' : `, with ${iterations} iterations instead of ${live}`;
  const sentence = rotate ? `has its ${login.mechanism} password sent again${more}` : undefined;
  return scramChange(login, 'update', fields, sentence);
}

function nameFlaw(user: string): Flaw | undefined {
  if (/^\p{ASCII}*$/u.test(user)) return userFlaw(user);
  return {
    message: `"${user}" cannot log in, because Kafka takes only ASCII in a SCRAM name`,
    hint: 'Rename the user',
  };
}

function lint([user, { origin, credentials }]: [string, DesiredScram]): Finding[] {
  const flaw = credentials.size > 0 && nameFlaw(user);
  if (!flaw) return [];
  const rest = { kind: 'scram', resource: `User:${user}`, hint: flaw.hint, ...at(origin) } as const;
  return [warning('ineffective-scram', flaw.message, rest)];
}

export function managesScram(desired: Desired, options: DiffOptions): boolean {
  return desired.scram.size > 0 || removesUsers(desired, options);
}

export function diff(desired: Desired, state: State, options: DiffOptions): Diff {
  const users = desired.scram;
  if (!managesScram(desired, options)) return { changes: [], findings: [] };
  const findings = [...users].flatMap(lint);
  if (!state.scram.known) {
    const gaps = unreadableUsers('SCRAM credentials', state.scram, users.size > 0);
    return { changes: [], findings: [...findings, ...gaps] };
  }
  const live = byName(state.scram.value);
  const changes: Change[] = [];
  for (const [user, { credentials }] of users) {
    for (const [mechanism, wanted] of credentials) {
      const name = nameOf({ user, mechanism });
      const rotate = [user, `User:${user}`, name].some((word) => options.rotate.includes(word));
      const change = upsert({ user, mechanism }, wanted, live.get(name)?.iterations, rotate);
      if (change) changes.push({ ...change, ...sourceOf(wanted.origin) });
    }
  }
  const removalOf = userRemovals(desired, options);
  for (const credential of live.values()) {
    const owner = users.get(credential.user);
    const reason = owner
      ? !owner.credentials.has(credential.mechanism) && sourceOf(owner.origin)
      : removalOf(credential.user);
    if (reason) changes.push({ ...removal(credential), ...reason });
  }
  return { changes: changes.sort((a, b) => byText(a.name, b.name)), findings };
}

/** The credential as this change leaves it. A new password alone keeps the iterations. */
function changed(change: Change, live: ReadonlyMap<string, ScramCredential>): ScramCredential {
  const written = fieldAt(change, 'iterations')?.after;
  const iterations = Number(written ?? live.get(change.name)?.iterations ?? SCRAM_ITERATIONS.least);
  return { ...loginOf(change), iterations };
}

export function project(state: State, changes: readonly Change[]): Partial<State> {
  const scram = mapKnown(state.scram, (credentials) => {
    const after = byName(credentials);
    for (const change of changes) {
      if (change.action === 'delete') after.delete(change.name);
      else after.set(change.name, changed(change, after));
    }
    return [...after.values()];
  });
  return { scram };
}

export function steps(changes: readonly Change[], context: CheckContext): Step<ScramWrite>[] {
  const live = byName(assuming(context.before.scram, []));
  // The applier's own login changes last, but while it still has the right to change it.
  const givesUpAcls = context.changes.some((change) => change.kind === 'acl' && takesAccess(change, aclOf(change)));
  const phaseOf = ({ action, group }: Change): Phase =>
    action === 'create'
      ? 'grant-access'
      : group !== context.applyAs
        ? 'revoke-access'
        : givesUpAcls
          ? 'remove-restrictions'
          : 'give-up-own-access';
  return changes.map((change): Step<ScramWrite> => {
    const phase = phaseOf(change);
    if (change.action === 'delete') {
      return { phase, activity: 'removing passwords', write: { op: 'delete-scram', ...loginOf(change) }, change };
    }
    const reference = change.fields.find(({ secret }) => secret !== undefined)?.secret;
    if (reference === undefined)
      fail('schema', `The plan has no password for ${change.name}`, { hint: 'Make a new plan' });
    const write = { op: 'set-scram', ...changed(change, live), password: { secret: reference } } as const;
    return { phase, activity: 'setting passwords', write, change };
  });
}

export function declared(desired: Desired): ScramCredential[] {
  return [...desired.scram].flatMap(([user, { credentials }]) =>
    [...credentials].map(([mechanism, { iterations = SCRAM_ITERATIONS.least }]) => ({ user, mechanism, iterations })),
  );
}

export function abandoned(old: Desired, now: Desired): Finding[] {
  const removalOf = userRemovals(now);
  return [...old.scram]
    .filter(([user, { credentials }]) => credentials.size > 0 && !now.scram.has(user) && !removalOf(user))
    .map(([user]) =>
      warning('unmanaged', `User:${user} can still log in, and no file manages its SCRAM credentials any more`, {
        kind: 'scram',
        resource: `User:${user}`,
        hint: 'To remove them, keep the principal with `scram: []` or `deleted: true`',
      }),
    );
}
