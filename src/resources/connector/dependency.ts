import type { Change } from '../../core/plan.ts';
import { aclOf } from '../acl/index.ts';
import { SENSITIVE } from '../config/index.ts';
import { placeOf } from './connector.ts';
import { rightsOf } from './flows.ts';
import { editedConfig } from './view.ts';

/** A connector is left out with the creation of a topic or a grant that it would start to need. */
export function connectorDependency(leftOut: readonly Change[]): (change: Change) => Change | undefined {
  const byResource = new Map<string, Change>();
  for (const change of leftOut.filter(({ action }) => action === 'create')) {
    if (change.kind === 'topic') byResource.set(`topic ${change.name}`, change);
    if (change.kind === 'acl') byResource.set(`${aclOf(change).resourceType} ${aclOf(change).resourceName}`, change);
  }
  return (change) => {
    const rights = rightsOf({ ...placeOf(change), config: editedConfig(new Map(), change.fields, () => SENSITIVE) });
    return rights.flatMap(
      ({ resourceType, resourceName }) => byResource.get(`${resourceType} ${resourceName}`) ?? [],
    )[0];
  };
}
