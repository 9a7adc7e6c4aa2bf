import { fieldAt } from '../../core/fields.ts';
import type { Change, Field } from '../../core/plan.ts';
import { type Adoption, admitting, homesFor, NOT_A_FILE, writeValue } from '../../files/adopt/adoption.ts';
import type { Obstacle } from '../../files/adopt/sharing.ts';
import type { YamlDocument, YamlLocation } from '../../files/edit/location.ts';
import { child, entriesOf } from '../../files/nodes.ts';
import { adoptConfig, CONFIG } from '../config/index.ts';
import { TOPIC_OWNERSHIP } from './ownership.ts';
import { hasMoveRecord } from './replicas/move-record.ts';
import { existingTopic } from './state.ts';

const MISSING: Obstacle = { reason: 'it is missing from the cluster', hint: 'Apply to create it, or remove its entry' };
const DELETED: Obstacle = { reason: 'it is declared deleted', hint: 'Apply to delete it, or remove `deleted: true`' };
const PLACEMENT: Obstacle = {
  reason: 'its replicas are not where `placement` wants them',
  hint: 'Edit `placement` by hand',
};
const UNFINISHED_MOVE: Obstacle = {
  reason: 'an earlier kapply stopped during a move',
  hint: 'Apply to finish the move',
};

function adoptField(
  adoption: Adoption,
  change: Change,
  field: Field,
  layers: readonly YamlLocation[],
): Obstacle | undefined {
  if (CONFIG.has(field)) return adoptConfig(adoption, 'topic', field, layers);
  // Part of the way through a move, the live replica count is one that nobody chose.
  if (field.path !== 'partitions' && fieldAt(change, 'move')) return UNFINISHED_MOVE;
  const isCount = field.path === 'partitions' || field.path === 'replicationFactor';
  return isCount ? writeValue(adoption, layers, [field.path], field.before) : PLACEMENT;
}

/** Every leading run of a name's parts, longest first: `a.b.`, then `a.`. */
function prefixes(name: string): string[] {
  return [...name.matchAll(/[._-]/g)].map(({ index }) => name.slice(0, index + 1)).reverse();
}

/** Finds the document whose topics are named most like a new one, so that it lands in its own team's file. */
function homeFinder(adoption: Adoption): (name: string) => YamlDocument | undefined {
  const homes = homesFor(adoption, 'topics');
  const byPrefix = new Map<string, YamlDocument>();
  for (const home of homes.toReversed()) {
    for (const name of entriesOf(child(home.root, 'topics')).keys()) {
      for (const prefix of prefixes(name)) byPrefix.set(prefix, home);
    }
  }
  return (name) => {
    const admits = admitting(adoption, TOPIC_OWNERSHIP.claimsOf(name));
    const alike = prefixes(name).flatMap((prefix) => byPrefix.get(prefix) ?? []);
    return alike.find(admits) ?? homes.find(admits);
  };
}

/** Its config follows in the next round, like that of any declared topic. */
function addTopic({ editor, sharing, state }: Adoption, name: string, document: YamlDocument): void {
  const live = existingTopic(state, name);
  const isMoving = live?.overrides.known && hasMoveRecord(live.overrides.value);
  const replicationFactor = isMoving ? undefined : live?.replicationFactor;
  const fields = { only: sharing.onlyFor(document), partitions: live?.partitionCount, replicationFactor };
  for (const [key, value] of Object.entries(fields)) {
    if (value !== undefined) editor.set({ document, path: ['topics', name, key] }, value);
  }
}

export function adoptTopics(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, desired, sharing } = adoption;
  const homeOf = homeFinder(adoption);
  for (const change of changes) {
    const home = change.undeclared ? homeOf(change.name) : undefined;
    const entry = editor.locationOf(desired.topics.get(change.name)?.origin);
    if (home) addTopic(adoption, change.name, home);
    else if (!entry) adoption.leave(change, NOT_A_FILE);
    else if (change.action !== 'update') adoption.leave(change, change.action === 'create' ? MISSING : DELETED);
    else {
      for (const field of change.fields)
        adoption.leave(change, adoptField(adoption, change, field, sharing.layersAt(entry)));
    }
  }
}
