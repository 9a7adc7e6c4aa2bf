// Client quotas: limits on the rates of users, client ids and addresses.

import { onKafka } from '../../backends/kafka/cluster.ts';
import { NOT_AUDITED } from '../../core/audit.ts';
import { EVERY_ACTION } from '../../core/change-form.ts';
import type { Kind } from '../../core/kind.ts';
import { type Known, known, mapKnown } from '../../core/known.ts';
import type { Notes } from '../../core/ownership.ts';
import type { Origin } from '../../core/source.ts';
import { deletedPrincipals, userAliases } from '../acl/index.ts';
import { keyedWording, unjudged } from '../config/index.ts';
import { readsWholeList, viewerByName } from '../whole-list.ts';
import { adoptQuotas } from './adopt.ts';
import { abandoned, byName, declared, diff, managesQuotas, project, step } from './diff.ts';
import { type DesiredQuota, parseQuotaName, type Quota, type QuotaKey, quotaName } from './entity.ts';
import { checkQuotaHarms, prunedQuotas, QUOTA_VERDICTS } from './harms.ts';
import { QUOTA_IMPORTING } from './import.ts';
import { QUOTA_OWNERSHIP } from './ownership.ts';
import { parseQuotas } from './parse.ts';
import { type AlterQuota, alterQuota, readQuotas } from './wire.ts';

export { type Quota, type QuotaEntity, quotaName } from './entity.ts';
export { CLIENT_QUOTA_KEYS } from './parse.ts';

declare module '../../core/kind.ts' {
  interface KindTypes {
    quota: {
      desired: {
        /** By `quotaName`. */
        readonly quotas: ReadonlyMap<string, DesiredQuota>;
        /** Quotas that `only` leaves out here. They are never pruned. */
        readonly quotasElsewhere: ReadonlyMap<string, Origin>;
      };
      state: { readonly quotas: Known<readonly Quota[]> };
      needs: { quotas: boolean };
      path: QuotaKey;
      inventory: { readonly quotas: (Quota & Notes)[] };
      write: AlterQuota;
    };
  }
}

export const quotaKind: Kind<'quota'> = {
  name: 'quota',
  wording: keyedWording('quota'),
  aliasesOf: userAliases,
  scope: {
    key: 'principals',
    namesSeen: ({ quotas }) => (quotas.known ? quotas.value.map(({ entity }) => `User:${entity.user}`) : []),
  },
  ownership: QUOTA_OWNERSHIP,
  parse: parseQuotas,
  declare: (desired) => ({ quotas: known(declared(desired)) }),
  unread: (gap) => ({ quotas: gap }),
  ...readsWholeList('quotas', managesQuotas, readQuotas),
  diff,
  viewer: (state) => viewerByName(mapKnown(state.quotas, byName), ({ values }) => [...values]),
  project,
  abandoned,
  validity: [],
  cost: (context) => [
    ...prunedQuotas(context),
    ...checkQuotaHarms(context),
    ...unjudged(
      context.changes.filter(({ kind }) => kind === 'quota'),
      (key) => QUOTA_VERDICTS.has(key),
    ),
  ],
  form: {
    actions: EVERY_ACTION,
    takesName: (name) => name !== '' && quotaName(parseQuotaName(name)) === name,
    makes: ({ path, after, secret }) =>
      /^\w+_(?:rate|percentage)$/.test(path) && secret === undefined && Number.isFinite(Number(after)),
  },
  backend: onKafka({ 'alter-quota': alterQuota }),
  steps: (changes) => changes.map(step),
  recording: {
    declared: (desired) =>
      declared(desired).map(({ entity, values }) => [
        quotaName(entity),
        Object.fromEntries(Array.from(values, ([key, value]) => [key, String(value)])),
      ]),
    claims: (desired) => [...desired.quotas.keys(), ...deletedPrincipals(desired)],
  },
  importing: QUOTA_IMPORTING,
  adopting: { edit: adoptQuotas },
  auditing: NOT_AUDITED,
  showing: async () => (await import('./showing.ts')).QUOTA_SHOWING,
};
