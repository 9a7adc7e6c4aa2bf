import { parseConfigValue } from '../model/config-keys.ts';
import type { Change, Field } from '../model/plan.ts';
import { existingTopic } from '../model/state.ts';
import { child, entriesOf } from '../model/yaml.ts';
import { type Adoption, homesFor, NOT_A_FILE, writeValue } from './adopt-context.ts';
import { below, type Draft, nodeAt, type Place } from './adopt-editor.ts';
import type { Obstacle } from './adopt-sharing.ts';
import { writeInline } from './yaml.ts';

const MISSING: Obstacle = { reason: 'it is missing from the cluster', hint: 'Apply to create it, or remove its entry' };
const DELETED: Obstacle = { reason: 'it is declared deleted', hint: 'Apply to delete it, or remove `deleted: true`' };
const PLACEMENT: Obstacle = {
  reason: 'its replicas are not where `placement` wants them',
  hint: 'Edit `placement` by hand',
};
const SECRET: Obstacle = { reason: 'Kafka hides its value', hint: 'Edit the file by hand, or apply' };

function adoptField(adoption: Adoption, change: Change, field: Field, layers: readonly Place[]): Obstacle | undefined {
  if (field.path.startsWith('replicas.')) return PLACEMENT;
  if (field.secret !== undefined) return SECRET;
  const key = field.path.replace(/^config\./, '');
  if (key === field.path) return writeValue(adoption, layers, [key], field.before);
  const isTopic = change.kind === 'topic';
  const parsed = field.before === null ? undefined : parseConfigValue(isTopic ? 'topic' : 'broker', key, field.before);
  if (parsed && !('value' in parsed)) {
    return { reason: `a file cannot hold its ${key}`, hint: `${parsed.message}. Consider manage.ignoreConfig` };
  }
  return writeValue(adoption, layers, isTopic ? ['config', key] : [key], field.before);
}

function adoptFields(adoption: Adoption, change: Change, layers: readonly Place[]): void {
  for (const field of change.fields) {
    const obstacle = adoptField(adoption, change, field, layers);
    if (obstacle) adoption.leave(change, obstacle);
  }
}

/** Every leading run of a name's parts, longest first: `a.b.`, then `a.`. */
function prefixes(name: string): string[] {
  return [...name.matchAll(/[._-]/g)].map(({ index }) => name.slice(0, index + 1)).reverse();
}

/** Finds the document whose topics are named most like a new one, so that it lands in its own team's file. */
function homeFinder(adoption: Adoption): (name: string) => Draft | undefined {
  const homes = homesFor(adoption, 'topics');
  const byPrefix = new Map<string, Draft>();
  for (const home of homes.toReversed()) {
    for (const name of entriesOf(child(home.root, 'topics')).keys()) {
      for (const prefix of prefixes(name)) byPrefix.set(prefix, home);
    }
  }
  return (name) => byPrefix.get(prefixes(name).find((prefix) => byPrefix.has(prefix)) ?? '') ?? homes[0];
}

/** Its config follows in the next round, like that of any declared topic. */
function addTopic({ editor, sharing, state }: Adoption, name: string, draft: Draft): void {
  const { partitionCount, replicationFactor } = existingTopic(state, name) ?? {};
  const only = sharing.onlyFor(draft);
  const fields = { only: only === undefined ? undefined : [only], partitions: partitionCount, replicationFactor };
  for (const [key, value] of Object.entries(fields)) {
    if (value !== undefined) editor.edit({ draft, path: ['topics', name, key] }, writeInline(value));
  }
}

export function adoptTopics(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, desired, sharing } = adoption;
  const homeOf = homeFinder(adoption);
  for (const change of changes) {
    const home = change.undeclared ? homeOf(change.name) : undefined;
    const entry = editor.placeOf(desired.topics.get(change.name)?.origin);
    if (home) addTopic(adoption, change.name, home);
    else if (!entry) adoption.leave(change, NOT_A_FILE);
    else if (change.action !== 'update') adoption.leave(change, change.action === 'create' ? MISSING : DELETED);
    else {
      const override = sharing.cluster === undefined ? [] : [below(entry, 'overrides', sharing.cluster)];
      adoptFields(adoption, change, [entry, ...override]);
    }
  }
}

/** The entry, then its override: the one that some document has, or else a new one beside it. */
function brokerLayers(adoption: Adoption, entry: Place): Place[] {
  const { editor, sharing } = adoption;
  if (sharing.cluster === undefined || entry.path[0] === 'overrides') return [entry];
  const path = ['overrides', sharing.cluster, ...entry.path];
  const overrides = editor.drafts.map((draft) => ({ draft, path }));
  return [entry, overrides.find((place) => nodeAt(place) && sharing.holdsHere(place)) ?? { draft: entry.draft, path }];
}

export function adoptBrokers(adoption: Adoption, changes: readonly Change[]): void {
  const { brokers, brokerDefaults } = adoption.desired;
  for (const change of changes) {
    const declared = change.kind === 'broker' ? brokers.get(Number(change.name)) : brokerDefaults;
    const entry = adoption.editor.placeOf(declared?.origin);
    adoptFields(adoption, change, entry ? brokerLayers(adoption, entry) : []);
  }
}
