import { partOfEach, tallyOf } from '../../core/inventory.ts';
import type { Kind } from '../../core/kind.ts';
import { sortedSection } from '../../files/write-yaml.ts';
import { byPrincipal, isPrincipal } from './binding.ts';
import { foldGrants } from './grants.ts';

export const ACL_IMPORTING: Kind<'acl'>['importing'] = {
  empty: () => ({ principals: new Map() }),
  needs: { acls: true },
  describe({ state, inventory, readable, omit }) {
    for (const [name, acls] of byPrincipal(readable('the ACLs', state.acls) ?? [])) {
      const hasBlank = acls.some(({ resourceName, host }) => !resourceName.trim() || !host.trim());
      if (isPrincipal(name) && !hasBlank) inventory.principals.set(name, { acls });
      else omit('Principals with an ACL whose name or host is blank are left out', name);
    }
  },
  write: (inventories) =>
    partOfEach(inventories, 'access', ({ principals }) => ({
      principals: sortedSection(principals, ({ acls, ...notes }) => ({ ...notes, ...(acls && foldGrants(acls)) })),
    })),
  tally: tallyOf('principal', ({ principals }) => principals.size),
};
