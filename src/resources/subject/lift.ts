// A registry has no way to pass one schema, so an apply sets the subject's level to `none` for that moment. The journal
// keeps the level from before, so that a later run can put it back if the apply or the registry ends in between.
import type { ClusterReader } from '../../core/backend.ts';
import type { CheckContext } from '../../core/check.ts';
import { about } from '../../core/fields.ts';
import { error } from '../../core/finding.ts';
import { DEED, type Deed, deedNamed } from '../../core/journal/deeds.ts';
import { assuming, surely } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { type Compatibility, parseLevel } from './levels.ts';
import { levelAfter } from './proposal.ts';
import { isBeyondRegistry, type SchemaVerdict } from './verdict.ts';

const LIFT = 'lift';
const PREFIX = deedNamed({ kind: 'subject', name: '' }, '').name.trimEnd();
/** The journal must not forget a level that is still lifted. */
const NEVER = '9999-12-31';

export function liftOf(level: Compatibility): Deed {
  return { name: LIFT, lastDay: NEVER, values: { level } };
}

/** The level from before, for each subject whose last lift is not known to have ended. */
export async function readOpenLifts(reader: ClusterReader): Promise<Map<string, Compatibility>> {
  const past = assuming(await reader.recall?.(), null);
  const lifts = (past?.history.everyLastApplied() ?? [])
    .flatMap(({ resources }) => [...resources.values()])
    .filter(({ kind, name }) => kind === DEED && name.startsWith(`${PREFIX} `) && name.endsWith(` ${LIFT}`))
    .map(({ name, values, attempts }) => {
      const open = attempts?.at(-1)?.values;
      const subject = name.slice(PREFIX.length + 1, -LIFT.length - 1);
      return { subject, time: (open ?? values)?.time ?? '', level: parseLevel(open?.level ?? '') };
    })
    .sort((left, right) => Date.parse(left.time) - Date.parse(right.time));
  // Other files may have put the level back since.
  const last = new Map(lifts.map(({ subject, level }) => [subject, level]));
  return new Map([...last].filter((lift): lift is [string, Compatibility] => lift[1] !== undefined));
}

/** The level that an unfinished apply has left at `none`, if one has. */
export function liftedFrom({ openLifts, subjectLevels }: State, name: string): Compatibility | undefined {
  return surely(subjectLevels.get(name), (level) => level === 'none') ? openLifts?.get(name) : undefined;
}

/** Tells whether the files declare a subject's level, so that any later plan would notice if it were left at `none`. */
export function levelDeclarations({ desired, savedDeclarations = [] }: CheckContext): (name: string) => boolean {
  if (desired) return (name) => desired.subjects.get(name)?.compatibility !== undefined;
  const withLevel = savedDeclarations.filter(({ kind, values }) => kind === 'subject' && values?.compatibility);
  const names = new Set(withLevel.map(({ name }) => name));
  return (name) => names.has(name);
}

export const INCOMPATIBLE = '409';
export const UNPARSABLE = '422';

/** The refusals that the level may be lifted for: that of a break with consent, or of a schema that only kplan can check. */
export function refusalsToLift(change: Change, verdict: SchemaVerdict | undefined, state: State): string[] {
  if (surely(levelAfter(change, state), (level) => level === 'none')) return [];
  return [
    ...(verdict?.incompatible.length ? [INCOMPATIBLE] : []),
    ...(isBeyondRegistry(change, state) && !verdict?.uncompared ? [UNPARSABLE] : []),
  ];
}

/** Refuses to lift a level that the files do not declare, unless every apply that may follow has the same journal. */
export function undeclaredLevel(change: Change, state: State): Finding[] {
  const { cluster, past, isRegistryShared } = state;
  if (!cluster.known || (past.known && !isRegistryShared)) return [];
  const why = isRegistryShared
    ? 'The other clusters of this registry have their own journals'
    : 'This run has no journal';
  const message =
    'Registering this schema sets the compatibility to none for a moment, and an interrupted apply could leave it so';
  const details = [`${why}, so only the files can say which level to restore`];
  const hint = `Add \`compatibility: ${assuming(levelAfter(change, state), 'backward')}\` to the subject`;
  return [error('undeclared-level', message, { ...about(change), details, hint })];
}
