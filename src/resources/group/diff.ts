import type { Group } from '../../backends/kafka/groups/read.ts';
import type { Desired } from '../../core/desired.ts';
import { unreadable, warning } from '../../core/finding.ts';
import type { Diff } from '../../core/kind.ts';
import { assuming, type Known, known, surely, UNREAD } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import { at, sourceOf } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { limitedSuggest } from '../../core/suggest.ts';
import { byText, sortedByKey } from '../../core/words.ts';
import { diffConfig, type GroupConfig, recordedConfig } from '../config/index.ts';
import { OFFSET, RESET, START } from './fields.ts';
import { type OffsetOutcome, type OffsetRequest, resetFields, startFields } from './offsets.ts';
import type { DesiredGroup, GroupsState } from './state.ts';

const NO_CONFIG: Known<GroupConfig> = known({ own: new Map() });

export function declare({ groups }: Desired): Partial<GroupsState> {
  const configs = Array.from(groups, ([name, { config = [] }]) => {
    const own = new Map(Array.from(config, ([key, { value }]) => [key, value]));
    return [name, known({ own })] as const;
  });
  return { groupsAsDeclared: groups, groupConfigs: new Map(configs) };
}

/** What the files ask of the offsets, by field path. */
function requestsOf({ start, reset }: DesiredGroup): Field[] {
  return (
    [
      [START, start],
      [RESET, reset],
    ] as const
  ).flatMap(([family, byTopic]) =>
    Array.from(byTopic, ([topic, { value, origin }]) => ({
      path: family.path(topic),
      before: null,
      after: value,
      ...sourceOf(origin),
    })),
  );
}

export function recorded({ groups, manage }: Desired): [string, Record<string, string>][] {
  const valuesOf = (group: DesiredGroup): Record<string, string> => ({
    ...recordedConfig(group.config ?? new Map(), manage),
    ...Object.fromEntries(requestsOf(group).map(({ path, after }) => [path, after ?? ''])),
  });
  return [...groups.values()].filter(({ deleted }) => !deleted).map((group) => [group.name, valuesOf(group)]);
}

/** Without a cluster, a request is a change if the older files lack it. */
function newRequests(wanted: DesiredGroup, older: DesiredGroup | undefined): Field[] {
  const earlier = new Map(older ? requestsOf(older).map(({ path, after }) => [path, after]) : []);
  return requestsOf(wanted).filter(({ path, after }) => earlier.get(path) !== after);
}

type Planning = Pick<OffsetRequest, 'state' | 'desired' | 'nearest'>;

function offsetOutcomes(
  { name, start, reset }: DesiredGroup,
  group: Group | null,
  planning: Planning,
): OffsetOutcome[] {
  const shared = { ...planning, name, group };
  const resets = new Map(
    Array.from(reset, ([topic, written]) => [topic, resetFields({ ...shared, topic, ...written })]),
  );
  const isReset = (outcome: OffsetOutcome | undefined): boolean => Array.isArray(outcome) && outcome.length > 0;
  const starts = [...start].filter(([topic]) => !isReset(resets.get(topic)));
  return [...starts.map(([topic, written]) => startFields({ ...shared, topic, ...written })), ...resets.values()];
}

/** A deletion lists the offsets, so that the journal keeps them. */
function droppedOffsets(group: Group | null): Field[] {
  return sortedByKey(group?.offsets ?? []).flatMap(([topic, offsets]) =>
    [...offsets]
      .sort(([left], [right]) => left - right)
      .map(([partition, offset]) => ({
        path: OFFSET.path(`${topic}-${partition}`),
        before: String(offset),
        after: null,
      })),
  );
}

function diffGroup(wanted: DesiredGroup, planning: Planning): (Change | Finding)[] {
  const { state, desired } = planning;
  const { name, origin, deleted, start, reset } = wanted;
  const place = { kind: 'group', resource: name, ...at(origin) } as const;
  const isOffline = !state.cluster.known;
  const older = state.groupsAsDeclared?.get(name);
  const live = isOffline ? known(null) : (state.groups.get(name) ?? UNREAD);
  if (!live.known && (deleted || start.size + reset.size > 0)) return [unreadable(`group ${name}`, live, place)];
  const group = assuming(live, null);

  const described = state.groupConfigs.get(name) ?? (isOffline ? NO_CONFIG : UNREAD);
  const needsConfig =
    described.known || described.why !== 'unsupported' ? deleted || wanted.config : wanted.config?.size;
  if (!described.known && needsConfig) return [unreadable(`the config of group ${name}`, described, place)];
  const config =
    described.known && needsConfig ? diffConfig(wanted.config ?? new Map(), described.value.own, desired) : [];

  const change = { kind: 'group', name, ...sourceOf(origin) } as const;
  if (deleted) {
    const exists = isOffline ? !older?.deleted : group || config.length > 0;
    return exists ? [{ ...change, action: 'delete' as const, fields: [...config, ...droppedOffsets(group)] }] : [];
  }
  const outcomes = isOffline ? [newRequests(wanted, older)] : offsetOutcomes(wanted, group, planning);
  const findings = outcomes.flatMap((outcome) => (Array.isArray(outcome) ? [] : outcome));
  const fields = [...config, ...outcomes.flatMap((outcome) => (Array.isArray(outcome) ? outcome : []))];
  // Files that first mention a group say nothing of whether the cluster has it.
  const isNew = !isOffline && live.known && !group && !surely(described, ({ own }) => own.size > 0);
  const action: Change['action'] = isNew ? 'create' : 'update';
  return fields.length === 0 ? findings : [{ ...change, action, fields }, ...findings];
}

export function diff(desired: Desired, state: State): Diff {
  const planning = { state, desired, nearest: limitedSuggest() };
  const all = [...desired.groups.values()]
    .sort((left, right) => byText(left.name, right.name))
    .flatMap((wanted) => diffGroup(wanted, planning));
  return { changes: all.filter((each) => 'action' in each), findings: all.filter((each) => 'code' in each) };
}

export function abandoned(old: Desired, now: Desired): Finding[] {
  const isLeft = ({ name, config }: DesiredGroup): boolean =>
    Boolean(config?.size) && !now.groups.get(name)?.config && !now.groups.get(name)?.deleted;
  return [...old.groups.values()].filter(isLeft).map(({ name }) =>
    warning('unmanaged', `The config of group ${name} stays on the cluster, and no file manages it any more`, {
      kind: 'group',
      resource: name,
      hint: 'To remove it, keep the group with `config: {}`',
    }),
  );
}
