import type { Desired } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { type Declared, type Ownership, ownedByName } from '../../core/ownership.ts';
import { placeOf } from './connector.ts';

declare module '../../core/ownership.ts' {
  interface Owns {
    connectors: true;
  }
}

/** A rename deletes the old connector, so its name must be the team's too. */
function* declared({ connectors }: Desired): Generator<Declared> {
  for (const connector of connectors.values()) {
    yield connector;
    const { renamedFrom: old } = connector;
    if (old && !connectors.has(old.value)) yield { name: old.value, origin: old.origin, deleted: true };
  }
}

const BY_NAME = ownedByName('connectors', declared);

export const CONNECTOR_OWNERSHIP: Ownership = {
  ...BY_NAME,
  elsewhere: ({ connectorsElsewhere }) => connectorsElsewhere,
  claimsOf: (id) => BY_NAME.claimsOf(placeOf({ id }).name),
  replacedBy: (change) => fieldAt(change, 'renamedFrom')?.after ?? undefined,
  tombstone(gone, old, now) {
    const tombstone = BY_NAME.tombstone(gone, old, now);
    const connect = old.connectors.get(gone.name)?.connect;
    if (!tombstone || connect === undefined || now.connectPrincipals.size < 2) return tombstone;
    return { ...tombstone, fields: new Map([['connect', connect], ...tombstone.fields]) };
  },
};
