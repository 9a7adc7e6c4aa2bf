import { gapsIn } from '../../core/finding.ts';
import { assuming } from '../../core/known.ts';
import {
  type CatalogContext,
  type Catalogued,
  type Part,
  type ShowContext,
  type Showing,
  UNKNOWN,
} from '../../core/showing.ts';
import { roughBytes } from '../../core/units.ts';
import { byText, sortedByKey } from '../../core/words.ts';
import { userOf } from '../acl/index.ts';
import { type Quota, type QuotaEntity, quotaName } from './entity.ts';

declare module '../acl/index.ts' {
  interface ShownPrincipal {
    /** Those that can hold for it. For each key, Kafka takes the first whose client id fits. */
    readonly quotas: readonly { readonly entity: QuotaEntity; readonly values: Record<string, number> }[] | null;
  }
}

/** Kafka looks for the user, then the default user, then none; and under each likewise for the client id. */
function precedence({ entity: { user, clientId } }: Quota): number {
  const rank = (name: string | null | undefined): number => (name === undefined ? 2 : name === null ? 1 : 0);
  return 3 * rank(user) + rank(clientId);
}

/** Strongest first, without the keys that a stronger quota sets for the same client id, or for every one. */
export function quotasFor(user: string | undefined, quotas: readonly Quota[]): Quota[] {
  const candidates = quotas
    .filter(({ entity }) => entity.ip === undefined && (entity.user ?? user) === user)
    .sort(
      (left, right) => precedence(left) - precedence(right) || byText(quotaName(left.entity), quotaName(right.entity)),
    );
  const settled = new Set<string>();
  const mark = (key: string, clientId?: string | null): string => JSON.stringify([key, clientId ?? null]);
  return candidates.flatMap(({ entity, values }) => {
    const open = [...values].filter(([key]) => !settled.has(mark(key)) && !settled.has(mark(key, entity.clientId)));
    for (const [key] of open) settled.add(mark(key, entity.clientId));
    return open.length > 0 ? { entity, values: new Map(sortedByKey(open)) } : [];
  });
}

function limitsText({ values }: Quota): string {
  const limits = Array.from(
    values,
    ([key, value]) => `${key} ${key.endsWith('_byte_rate') ? `${roughBytes(value)}/s` : value}`,
  );
  return limits.sort().join(', ');
}

async function principalQuotas(principal: string, { read }: ShowContext): Promise<Part> {
  const { quotas } = await read({ quotas: true });
  if (!quotas.known)
    return { data: { quotas: null }, facts: { Quota: UNKNOWN }, findings: gapsIn({ 'the quotas': quotas }) };
  const held = quotasFor(userOf(principal), quotas.value);
  const data = { quotas: held.map(({ entity, values }) => ({ entity, values: Object.fromEntries(values) })) };
  if (held.length === 0) return { data, facts: { Quota: 'none' } };
  const rows = held.map((quota) => [quotaName(quota.entity), limitsText(quota)]);
  return { data, sections: [{ headings: ['Quota', 'Limits'], rows }] };
}

function catalogQuotas({ declared }: CatalogContext): Catalogued {
  const own = assuming(declared.quotas, []).filter(({ entity }) => entity.user && entity.clientId === undefined);
  return {
    facts: own.map((quota) => ({
      noun: 'principal',
      name: `User:${quota.entity.user}`,
      cells: { Quota: limitsText(quota) },
    })),
  };
}

export const QUOTA_SHOWING: Showing = { adds: { principal: principalQuotas }, catalog: catalogQuotas };
