import type { Change, Field } from '../../core/plan.ts';
import {
  type Adoption,
  admitting,
  DECLARED_DELETED,
  homesFor,
  NOT_A_FILE,
  writeValue,
} from '../../files/adopt/adoption.ts';
import type { Obstacle } from '../../files/adopt/sharing.ts';
import type { YamlLocation } from '../../files/edit/location.ts';
import { CONFIG } from '../config/index.ts';
import { existingConnector, listIn, placeOf, TARGET_STATES } from './connector.ts';
import { shownConfig } from './doubtful.ts';
import { asFileValue, connectorEntry } from './import.ts';
import { CONNECTOR_OWNERSHIP } from './ownership.ts';
import { isWithheld } from './secrets.ts';

const OBSTACLES = {
  create: { reason: 'it is missing from the Connect cluster', hint: 'Apply to create it, or remove its entry' },
  delete: DECLARED_DELETED,
  secret: { reason: 'a secret differs', hint: 'Edit `secrets` by hand, or apply' },
  state: { reason: 'it is not running as it should', hint: 'Apply to restart it' },
  name: { reason: 'its name is declared for another Connect cluster', hint: 'Rename or delete one of the two' },
} as const;

function adoptField(
  adoption: Adoption,
  layers: readonly YamlLocation[],
  { path, before, secret }: Field,
): Obstacle | undefined {
  if (secret !== undefined || isWithheld(before)) return OBSTACLES.secret;
  if (path === 'state' && !TARGET_STATES.some((state) => state === before)) return OBSTACLES.state;
  const key = CONFIG.keyOf(path);
  const live = before === null ? null : path === 'topics' ? listIn(before).map(asFileValue) : asFileValue(before);
  return writeValue(adoption, layers, key === undefined ? [path] : ['config', key], live);
}

function addConnector(adoption: Adoption, change: Change): Obstacle | undefined {
  const { editor, sharing, desired, state } = adoption;
  const { connect, name } = placeOf(change);
  const document = homesFor(adoption, 'connectors').find(admitting(adoption, CONNECTOR_OWNERSHIP.claimsOf(name)));
  const live = existingConnector(state, connect, name);
  if (!document || !live) return NOT_A_FILE;
  if (desired.connectors.has(name)) return OBSTACLES.name;
  const needsConnect = desired.connectPrincipals.size > 1;
  const entry = connectorEntry(
    { ...live, config: shownConfig(live), connect: needsConnect ? connect : undefined },
    name,
  );
  for (const [key, value] of Object.entries({ only: sharing.onlyFor(document), ...entry }))
    if (value !== undefined) editor.set({ document, path: ['connectors', name, key] }, value);
  return undefined;
}

export function adoptConnectors(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, desired, sharing, leave } = adoption;
  for (const change of changes) {
    const entry = editor.locationOf(desired.connectors.get(change.name)?.origin);
    if (change.undeclared) leave(change, addConnector(adoption, change));
    else if (change.action !== 'update') leave(change, OBSTACLES[change.action]);
    else if (!entry) leave(change, NOT_A_FILE);
    else {
      const layers = sharing.layersAt(entry);
      for (const field of change.fields) leave(change, adoptField(adoption, layers, field));
    }
  }
}
