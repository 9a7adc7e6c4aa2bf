import type { ClusterReader } from '../backend.ts';
import type { Desired, Globs } from '../desired.ts';
import { changeKey } from '../fields.ts';
import { error, note, withDetail } from '../finding.ts';
import { type Diff, type DiffOptions, PLAIN_DIFF } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import type { Change, Finding, LeftOut } from '../plan.ts';
import { mergeNeeds, type State } from '../state.ts';
import { count, listOf } from '../words.ts';
import { doubtAboutDrift, withCauses, withoutDrift } from './causes.ts';

/** An apply's way to take the lock once there is something to write. True means that what was read so far is stale. */
export type TakeLock = () => Promise<boolean>;

export interface CompareOptions extends DiffOptions {
  /** The declaration before this edit. */
  readonly base?: Desired;
  /** Then `base` holds only the sound parts, which cannot tell drift by themselves. */
  readonly baseHasErrors?: boolean;
  readonly keepDrift?: boolean;
  readonly takeLock?: TakeLock;
  /** What has just been read, and need not be read again. An apply has none. */
  readonly alreadyRead?: State;
}

export interface Comparison extends Diff {
  readonly state: State;
  readonly leftOut?: LeftOut;
}

/** The changes that a few resources of each kind show. Where much has changed, they do so for a fraction of a whole read. */
async function diffSamples(kinds: Kinds, reader: ClusterReader, desired: Desired): Promise<Change[]> {
  const found = kinds.all.map(async (kind) => {
    const few = kind.planning?.sample?.(desired);
    return few ? kind.diff(few, await kinds.read(reader, kind.needs(few, PLAIN_DIFF)), PLAIN_DIFF).changes : [];
  });
  return (await Promise.all(found)).flat();
}

/** One read serves a cluster that matches. Only changes cost a second one, for what it takes to judge them. */
async function readAndDiff(
  kinds: Kinds,
  reader: ClusterReader,
  desired: Desired,
  options: CompareOptions,
  previous?: State,
): Promise<Comparison> {
  const { targets, keepDrift, takeLock } = options;
  const locksFor = async (changes: Change[]): Promise<boolean> =>
    takeLock !== undefined &&
    (targets ? narrow(kinds, { changes, findings: [] }, targets).changes : changes).length > 0 &&
    takeLock();
  const needs = kinds.all.map((kind) => kind.needs(desired, options));
  // One difference is enough to lock for, and then the only whole read is the one under the lock.
  const sampled = takeLock ? await diffSamples(kinds, reader, desired) : [];
  if (await locksFor(sampled)) needs.push(kinds.needsToJudge(sampled));
  const first = await kinds.read(reader, mergeNeeds(needs), previous);
  const rough = kinds.diff(desired, first, options);
  if (rough.changes.length === 0) return { state: await kinds.read(reader, { past: keepDrift }, first), ...rough };
  if (await locksFor(rough.changes)) return readAndDiff(kinds, reader, desired, { ...options, takeLock: undefined });
  const state = await kinds.read(reader, kinds.needsToJudge(rough.changes, !options.listUndeclared), first);
  return { state, ...(state === first ? rough : kinds.diff(desired, state, options)) };
}

/** What a flag may call a change. */
export function namesOf(kinds: Kinds, change: Change): string[] {
  const { name, group } = change;
  return [name, ...(group === undefined ? [] : [group]), ...(kinds.of(change).aliasesOf?.(change) ?? [])];
}

function idleRotations(kinds: Kinds, names: readonly string[], changes: readonly Change[]): Finding[] {
  if (names.length === 0) return [];
  const sent = changes.flatMap((change) =>
    change.fields.flatMap(({ path, secret }) =>
      secret ? [...namesOf(kinds, change), kinds.of(change).wording.field(path)] : [],
    ),
  );
  const hint = 'Name a principal that has a password, or a secret config key';
  return names
    .filter((name) => !sent.includes(name))
    .map((name) => error('input', `--rotate ${name} matches no declared secret`, { hint }));
}

/** Findings about a resource that the targets leave out go with its changes. */
export function onTarget(
  kinds: Kinds,
  findings: readonly Finding[],
  changes: readonly Change[],
  targets: Globs | undefined,
): Finding[] {
  if (!targets) return [...findings];
  const names = new Set(changes.flatMap((change) => namesOf(kinds, change)));
  return findings.filter(
    ({ resource, level, code }) =>
      !resource || level === 'blocked' || code === 'protected' || names.has(resource) || targets.matches(resource),
  );
}

const isError = ({ level }: Finding): boolean => level === 'error';

function narrow(kinds: Kinds, diff: Diff, targets: Globs): Diff {
  const changes = diff.changes.filter((change) => namesOf(kinds, change).some(targets.matches));
  const leftOut = diff.changes.length - changes.length;
  const others = leftOut > 0 ? `; ${count(leftOut, 'other change is', 'other changes are')} left out` : '';
  const findings = onTarget(kinds, diff.findings, changes, targets);
  const errors = diff.findings.filter(isError).length - findings.filter(isError).length;
  const remark = note('targeted', `This plan covers only --target ${listOf(targets.patterns)}${others}`);
  const hidden = errors > 0 ? `It leaves out ${count(errors, 'error')} about other resources` : undefined;
  return { changes, findings: [...findings, withDetail(remark, hidden)] };
}

/** The resources that differ or could not be read, and that a part of a plan does not cover. */
function leftOutOf(whole: Diff, part: Diff): LeftOut {
  const covered = new Set(part.changes.map(changeKey));
  return [
    ...whole.changes.filter((change) => !covered.has(changeKey(change))).map(({ kind, name }) => ({ kind, name })),
    ...whole.findings.flatMap(({ level, kind, resource }) =>
      level === 'error' && kind && resource ? { kind, name: resource } : [],
    ),
  ];
}

/** How the live cluster differs from the declaration. */
export async function compare(
  kinds: Kinds,
  reader: ClusterReader,
  desired: Desired,
  options: CompareOptions,
): Promise<Comparison> {
  const { base, targets, keepDrift } = options;
  const found = await readAndDiff(kinds, reader, desired, options, options.alreadyRead);
  const { state } = found;
  const older =
    base && (found.changes.length > 0 ? (await readAndDiff(kinds, reader, base, PLAIN_DIFF, state)).changes : []);
  const marked = await withCauses(kinds, found, older, desired, options);
  const kept = keepDrift ? withoutDrift(kinds, marked, state) : { changes: marked, findings: [] };
  const findings = [
    ...found.findings,
    ...idleRotations(kinds, options.rotate, found.changes),
    ...kept.findings,
    ...(kept.findings.length > 0 ? doubtAboutDrift(state) : []),
    ...(base ? kinds.abandoned(base, desired) : []),
  ];
  const whole = { changes: kept.changes, findings };
  const diff = targets ? narrow(kinds, whole, targets) : whole;
  return { state, ...diff, leftOut: targets && leftOutOf(whole, diff) };
}
