import { type Inventory, partOfEach, tallyOf } from '../../core/inventory.ts';
import type { Kind } from '../../core/kind.ts';
import type { Notes } from '../../core/ownership.ts';
import { sortedByKey } from '../../core/words.ts';
import { type Fields, sortedSection } from '../../files/write-yaml.ts';
import { userOf } from '../acl/index.ts';
import { formatConfigValue } from '../config/index.ts';
import { byName } from './diff.ts';
import { QUOTA_PARTS, type Quota, quotaName, selectorOf } from './entity.ts';
import { QUOTA_LIMITS } from './parse.ts';

function quotaFields({ values }: Quota): Fields {
  return Object.fromEntries(sortedByKey(values).map(([key, value]) => [key, formatConfigValue(key, String(value))]));
}

const notesOf = ({ description, owner, labels }: Quota & Notes): Fields => ({ description, owner, labels });

/** A user's own quota goes beside its grants, if it has any. There it could not keep labels of its own. */
function quotaSections({ principals, quotas }: Inventory): Fields {
  const left = byName(quotas);
  const beside = new Map<string, Quota>();
  for (const name of principals.keys()) {
    const key = quotaName({ user: userOf(name) });
    const quota = name === 'User:*' ? undefined : left.get(key);
    if (quota && !Object.values(notesOf(quota)).some(Boolean) && left.delete(key)) beside.set(name, quota);
  }
  const others = sortedByKey(left).map(([, quota]) => ({
    ...selectorOf(quota.entity),
    ...notesOf(quota),
    ...quotaFields(quota),
  }));
  return {
    principals: sortedSection(beside, (quota) => ({ quota: quotaFields(quota) })),
    quotas: others.length === 0 ? undefined : others,
  };
}

export const QUOTA_IMPORTING: Kind<'quota'>['importing'] = {
  empty: () => ({ quotas: [] }),
  needs: { quotas: true },
  namingKeys: QUOTA_PARTS.flatMap(({ key, defaultKey }) => [key, defaultKey]),
  describe({ state, inventory, readable, omit }) {
    for (const quota of readable('the quotas', state.quotas) ?? []) {
      const hasBlank = Object.values(quota.entity).some((name) => name?.trim() === '');
      if (!hasBlank && [...quota.values.keys()].every((key) => QUOTA_LIMITS.has(key))) inventory.quotas.push(quota);
      else
        omit(
          'Quotas with a blank name, or with limits that kplan does not know, are left out',
          quotaName(quota.entity),
        );
    }
  },
  write: (inventories) => partOfEach(inventories, 'access', quotaSections),
  tally: tallyOf('quota', ({ quotas }) => quotas.length),
};
