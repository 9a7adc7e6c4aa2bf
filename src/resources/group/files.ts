// How groups get into files: by `import`, by a converter, and by `--adopt`. Offsets never do, since they are no setting.

import type { Importer } from '../../core/inventory.ts';
import type { Change } from '../../core/plan.ts';
import { type Adoption, DECLARED_DELETED, NOT_A_FILE } from '../../files/adopt/adoption.ts';
import type { Obstacle } from '../../files/adopt/sharing.ts';
import { adoptConfig, CONFIG, configImporter } from '../config/index.ts';
import { groupNameProblem } from './state.ts';

const OFFSETS: Obstacle = { reason: 'offsets are not kept in files', hint: 'Apply, or remove the `start` or `reset`' };

export function describe(importer: Importer): void {
  const { state, inventory, readable, omit } = importer;
  const spelled = configImporter(importer, 'group');
  readable('the configs of groups', state.everyGroupConfig);
  for (const [name, read] of state.groupConfigs) {
    if (!read.known && read.why !== 'unsupported') omit('Groups whose configs cannot be read are left out', name);
    if (!read.known || read.value.own.size === 0) continue;
    if (groupNameProblem(name)) omit('Groups whose ids a file cannot hold are left out', name);
    else inventory.groups.set(name, { config: spelled(read.value.own) });
  }
}

export function adopt(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, desired, sharing } = adoption;
  for (const change of changes) {
    const entry = editor.locationOf(desired.groups.get(change.name)?.origin);
    if (!entry || change.action === 'delete') {
      adoption.leave(change, entry ? DECLARED_DELETED : NOT_A_FILE);
      continue;
    }
    const layers = sharing.layersAt(entry);
    for (const field of change.fields)
      adoption.leave(change, CONFIG.has(field) ? adoptConfig(adoption, 'group', field, layers) : OFFSETS);
  }
}
