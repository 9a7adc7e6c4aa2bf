import type { Change } from '../../core/plan.ts';
import { type Adoption, admitting, homesFor, NOT_A_FILE, writeValue } from '../../files/adopt/adoption.ts';
import type { YamlDocument } from '../../files/edit/location.ts';
import { PRINCIPAL_DELETED } from '../acl/index.ts';
import { formatConfigValue } from '../config/index.ts';
import { parseQuotaName, selectorOf } from './entity.ts';
import { QUOTA_OWNERSHIP } from './ownership.ts';

function addQuota({ editor, sharing }: Adoption, change: Change, document: YamlDocument): void {
  const values = change.fields.map(({ path, before }) => [path, formatConfigValue(path, before ?? '')]);
  const entry = {
    ...selectorOf(parseQuotaName(change.name)),
    ...Object.fromEntries(values),
    only: sharing.onlyFor(document),
  };
  editor.append({ document, path: ['quotas'] }, [entry]);
}

export function adoptQuotas(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, desired } = adoption;
  const homes = homesFor(adoption, 'quotas');
  for (const change of changes.filter(({ undeclared }) => !undeclared)) {
    const quota = desired.quotas.get(change.name);
    const entry = editor.locationOf(quota?.origin);
    const layers = entry ? adoption.sharing.layersAt(entry) : [];
    for (const { path, before } of change.fields) {
      const live = before && formatConfigValue(path, before);
      adoption.leave(change, quota ? writeValue(adoption, layers, [path], live) : PRINCIPAL_DELETED);
    }
  }
  for (const change of changes.filter(({ undeclared }) => undeclared)) {
    const home = homes.find(admitting(adoption, QUOTA_OWNERSHIP.claimsOf(change.name)));
    if (home) addQuota(adoption, change, home);
    else adoption.leave(change, NOT_A_FILE);
  }
}
