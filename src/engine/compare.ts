import { abandonedBy, diffAll, needsOf, needsToJudge, PLAIN_DIFF } from '../kinds/index.ts';
import type { ClusterReader } from '../model/cluster.ts';
import type { Desired, Globs } from '../model/desired.ts';
import { CONFIG } from '../model/fields.ts';
import { error, note } from '../model/finding.ts';
import type { Diff, DiffOptions } from '../model/kind.ts';
import type { Change, Finding } from '../model/plan.ts';
import type { State } from '../model/state.ts';
import { count, listOf } from '../model/words.ts';
import { markCauses, withoutDrift } from './causes.ts';
import { readState } from './read.ts';

export interface CompareOptions extends DiffOptions {
  readonly targets?: Globs;
  /** The declaration before this edit. */
  readonly base?: Desired;
  readonly keepDrift?: boolean;
}

export interface Comparison extends Diff {
  readonly state: State;
}

/** One read serves a cluster that matches. Only changes cost a second one, for what it takes to judge them. */
async function readAndDiff(
  reader: ClusterReader,
  desired: Desired,
  options: DiffOptions,
  previous?: State,
): Promise<Comparison> {
  const first = await readState(reader, needsOf(desired, options), previous);
  const rough = diffAll(desired, first, options);
  if (rough.changes.length === 0) return { state: first, ...rough };
  const needs = needsToJudge(rough.changes);
  // Drift judges no losses, so it needs the brokers' configs only where replicas or defaults are in play.
  const brokerConfigs = needs.brokerConfigs && (!options.listUndeclared || needs.topicList);
  const state = await readState(reader, { ...needs, brokerConfigs }, first);
  return { state, ...(state === first ? rough : diffAll(desired, state, options)) };
}

/** What a flag may call a change. */
function namesOf({ name, group }: Change): string[] {
  return group === undefined ? [name] : [name, group, group.replace(/^User:/, '')];
}

function idleRotations(names: readonly string[], changes: readonly Change[]): Finding[] {
  if (names.length === 0) return [];
  const sent = changes.flatMap((change) =>
    change.fields.flatMap(({ path, secret }) => (secret ? [...namesOf(change), path.slice(CONFIG.length)] : [])),
  );
  const hint = 'Name a principal that has scram, or a sensitive broker config';
  return names
    .filter((name) => !sent.includes(name))
    .map((name) => error('input', `--rotate ${name} matches no declared secret`, { hint }));
}

/** Findings about a resource that the targets leave out go with its changes. */
export function onTarget(
  findings: readonly Finding[],
  changes: readonly Change[],
  targets: Globs | undefined,
): Finding[] {
  if (!targets) return [...findings];
  const names = new Set(changes.flatMap(namesOf));
  return findings.filter(
    ({ resource, level }) => !resource || level === 'blocked' || names.has(resource) || targets.matches(resource),
  );
}

function narrow(diff: Diff, targets: Globs): Diff {
  const changes = diff.changes.filter((change) => namesOf(change).some(targets.matches));
  const leftOut = diff.changes.length - changes.length;
  const others = leftOut > 0 ? `; ${count(leftOut, 'other change is', 'other changes are')} left out` : '';
  const remark = note('targeted', `This plan covers only --target ${listOf(targets.patterns)}${others}`);
  return { changes, findings: [...onTarget(diff.findings, changes, targets), remark] };
}

/** How the live cluster differs from the declaration. */
export async function compare(reader: ClusterReader, desired: Desired, options: CompareOptions): Promise<Comparison> {
  const { base, targets } = options;
  let { state, changes, findings } = await readAndDiff(reader, desired, options);
  findings = [...findings, ...idleRotations(options.rotate, changes)];
  if (base) {
    const older = changes.length > 0 ? (await readAndDiff(reader, base, PLAIN_DIFF, state)).changes : [];
    const marked = markCauses(changes, older);
    const kept = options.keepDrift ? withoutDrift(marked) : { changes: marked, findings: [] };
    changes = kept.changes;
    findings = [...findings, ...kept.findings, ...abandonedBy(base, desired)];
  }
  return { state, ...(targets ? narrow({ changes, findings }, targets) : { changes, findings }) };
}
