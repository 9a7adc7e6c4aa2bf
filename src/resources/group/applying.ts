import { pause } from '../../backends/timing.ts';
import type { CheckContext } from '../../core/check.ts';
import type { Applying, Failures } from '../../core/hooks.ts';
import { assuming, surely, UNREAD } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import type { Step } from '../../core/step.ts';
import { CONFIG } from '../config/index.ts';
import { checkIdle, checkWithinLog } from './checks.ts';
import { movesIn, RESET } from './fields.ts';
import type { GroupWrite } from './write.ts';

/** A consumer commits every five seconds unless it is told otherwise. */
const WATCH_MS = 6000;
const LOOK_EVERY_MS = 1000;
const UNSEEN_CONSUMER = 'A consumer that assigns its own partitions does not show as a member. Stop it first';

/** A commit would create a classic group, which no share consumer could join. */
function isShareGroup(name: string, { groups, groupConfigs }: State): boolean {
  const group = assuming(groups.get(name), null);
  if (group) return group.type === 'share';
  return surely(groupConfigs.get(name), ({ own }) => [...own.keys()].some((key) => key.startsWith('share.')));
}

function stepsOf(change: Change, { before, after }: CheckContext): Step<GroupWrite>[] {
  const { name: group, action, fields } = change;
  const step = (activity: string, write: GroupWrite, paths: string[] = []): Step<GroupWrite> => ({
    phase: 'change-groups',
    activity,
    write,
    change,
    paths,
  });
  const config = fields.filter(CONFIG.has);
  const entries = new Map(Array.from(CONFIG.among(config), ([key, field]) => [key, field.after]));
  const altering =
    config.length > 0
      ? [
          step(
            'configuring groups',
            { op: 'alter-group', group, entries },
            config.map(({ path }) => path),
          ),
        ]
      : [];
  if (action === 'delete') {
    const isThere = altering.length === 0 || assuming(before.groups.get(group), null);
    return isThere ? [...altering, step('deleting groups', { op: 'delete-group', group })] : altering;
  }
  const op = isShareGroup(group, after) ? 'set-share-offset' : 'commit-offset';
  const setting = movesIn(fields).map(({ topic, partition, to = 0 }) =>
    step('setting offsets', { op, group, position: { topic, partition, offset: to } }),
  );
  const recording =
    setting.length === 0 && config.length < fields.length ? [step('setting offsets', { op, group })] : [];
  return [...altering, ...setting, ...recording];
}

export function steps(changes: readonly Change[], context: CheckContext): Step<GroupWrite>[] {
  return changes.flatMap((change) => stepsOf(change, context));
}

function changesOfOffsets(own: readonly Step<GroupWrite>[]): Change[] {
  return [...new Set(own.filter(({ write }) => write.op !== 'alter-group').map(({ change }) => change))];
}

/** Says which offset is not on this side of its move, if any is not. */
function strayOffset({ name, fields }: Change, { groups }: State, side: 'from' | 'to'): string | undefined {
  const live = groups.get(name) ?? UNREAD;
  if (!live.known) return `its offsets cannot be read: ${live.detail}`;
  for (const move of movesIn(fields)) {
    const offset = live.value?.offsets.get(move.topic)?.get(move.partition);
    if (offset !== move[side])
      return `its offset in ${move.topic}-${move.partition} is ${offset ?? 'unset'}, not ${move[side] ?? 'unset'}. ${UNSEEN_CONSUMER}`;
  }
  return undefined;
}

/** Earlier phases can take hours, so the groups and the logs are read again just before the write. */
export async function prepare(
  own: readonly Step<GroupWrite>[],
  { kinds, cluster, planned }: Applying,
): Promise<Failures> {
  const changes = changesOfOffsets(own);
  const needs = { groups: changes.map(({ name }) => name), logs: changes.flatMap(({ fields }) => movesIn(fields)) };
  const state = { ...(await kinds.read(cluster, needs)), past: planned.state.past };
  const failures = new Map<Change, string>();
  for (const change of changes) {
    const finding = checkIdle(change, state) ?? checkWithinLog(change, state, new Map());
    const stray = strayOffset(change, state, 'from');
    if (finding || stray) failures.set(change, finding?.message ?? `The change was held back, since ${stray}`);
  }
  return failures;
}

/** Checks that the offsets stuck. A reset is watched for as long as a consumer that looks idle takes to undo it. */
export async function verify(
  own: readonly Step<GroupWrite>[],
  { kinds, cluster, options }: Applying,
): Promise<Failures> {
  let watched = changesOfOffsets(own).filter(({ action, fields }) => action !== 'delete' && movesIn(fields).length > 0);
  const failures = new Map<Change, string>();
  const end = Date.now() + WATCH_MS;
  while (watched.length > 0) {
    const isLast = Date.now() >= end || options.signal?.aborted;
    const state = await kinds.read(cluster, { groups: watched.map(({ name }) => name) });
    watched = watched.filter((change) => {
      // A member that has joined since then began at the new offsets.
      if (surely(state.groups.get(change.name), (group) => group?.members.length)) return false;
      const stray = strayOffset(change, state, 'to');
      if (stray) failures.set(change, `Kafka accepted the offsets, but ${stray}`);
      return !stray && !isLast && change.fields.some(RESET.has);
    });
    if (watched.length > 0) await pause(LOOK_EVERY_MS, options.signal);
  }
  return failures;
}
