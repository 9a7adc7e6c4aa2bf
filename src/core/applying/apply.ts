import type { Cluster, WriteResult } from '../backend.ts';
import { KplanError } from '../finding.ts';
import type { Applying, Failures } from '../hooks.ts';
import type { Kinds } from '../kinds.ts';
import type { Change, Plan } from '../plan.ts';
import type { Planned } from '../planning/plan.ts';
import { type Phase, phaseOf, type Step } from '../step.ts';
import { capitalized } from '../words.ts';
import { Ledger } from './ledger.ts';
import { acceptRepeats, readBack, untilInterrupted } from './read-back.ts';
import { byKind, sendSteps } from './send.ts';
import { dryRun, preflight } from './validation.ts';

const PATIENCE_MS = 30_000;
/** A server that is busy with many writes shows nothing else meanwhile. */
const PATIENCE_PER_STEP_MS = 20;

export interface Count {
  readonly done: number;
  readonly total: number;
  readonly bytesDone?: number;
  readonly bytesTotal?: number;
}

export interface Progress extends Count {
  readonly phase: Phase;
  /** What the phase does in this apply, such as "Removing quotas". */
  readonly activity: string;
  /** `reading` is the wait for every server to show the phase; `throttled` is a wait that the server imposes. */
  readonly doing: 'writing' | 'reading' | 'throttled';
}

export interface ApplyOptions {
  /** Reads a `${env:…}` or `${file:…}` reference. */
  readonly secret: (reference: string) => string;
  /** Only ask the servers whether they would accept the changes. */
  readonly dryRun?: boolean;
  /** Bytes a second for copying data. */
  readonly throttle?: number;
  /** How long to wait for servers to show a change, and for data to be copied. */
  readonly timeoutMs?: number;
  /** Once aborted, the batch in flight finishes and the rest is skipped. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** What the lock and the journal ask of the steps. */
export interface WriteGuard {
  /** Fires when the lock is lost. */
  readonly lost?: AbortSignal;
  mayWrite(): Promise<boolean>;
  /** Nothing is written to the cluster until this resolves. */
  recordStart(planned: Planned): Promise<void>;
  /** Takes the changes with their status, and those of them that may have been written, if only in part. */
  recordEnd(changes: readonly Change[], written: readonly Change[]): Promise<void>;
}

/** By change, the part of it that should show by now. */
function expectations({ kinds, ledger }: Run, made: readonly Step[]): Map<Change, Change> {
  const paths = new Map<Change, Set<string>>();
  for (const step of made) {
    const own = paths.get(step.change) ?? new Set();
    for (const path of step.paths ?? step.change.fields.map((field) => field.path)) own.add(path);
    paths.set(step.change, own);
  }
  const partOf = (change: Change, own: Set<string>): Change => {
    const { applying } = kinds.of(change);
    const due = change.fields.filter(({ path }) => ledger.isComplete(change) || own.has(path));
    return { ...change, fields: due.filter((field) => !applying?.verifiesItself?.(field)) };
  };
  return new Map([...paths].map(([change, own]) => [change, partOf(change, own)]));
}

interface Run extends Applying {
  readonly ledger: Ledger;
}

/** Whatever goes wrong in `work` fails these steps, so that the report of all the others still comes out. */
async function failing(
  { ledger }: Run,
  steps: readonly Step[],
  lead: string,
  work: Promise<Failures> | undefined,
): Promise<void> {
  try {
    for (const [change, why] of (await work) ?? []) ledger.failed(change, why);
  } catch (cause) {
    for (const { change } of steps) ledger.failed(change, `${lead}: ${(cause as Error).message}`);
  }
}

/** Those of the changes that the servers do not show as the plan has them, with why. */
async function unconfirmed(run: Run, made: readonly Step[]): Promise<Failures> {
  const { kinds, cluster, options } = run;
  const expected = expectations(run, made);
  const patienceMs = options.timeoutMs ?? PATIENCE_MS + PATIENCE_PER_STEP_MS * made.length;
  const mayBeRefused = phaseOf(made) === 'give-up-own-access';
  const unseen = await readBack(kinds, cluster, [...expected.values()], { patienceMs, mayBeRefused });
  const failures = new Map<Change, string>();
  for (const [change, part] of expected) if (unseen.has(part)) failures.set(change, unseen.get(part) as string);
  for (const [{ applying }, shown] of byKind(
    kinds,
    made.filter(({ change }) => !failures.has(change)),
  )) {
    for (const [change, why] of (await applying?.verify?.(shown, run)) ?? []) failures.set(change, why);
  }
  return failures;
}

async function send(
  run: Run,
  steps: readonly Step[],
  report: (doing: Progress['doing'], count: Count) => void,
): Promise<Step[]> {
  const { kinds, cluster, ledger, options } = run;
  const [first] = steps as [Step];
  let count = { done: 0, total: steps.length };
  const onProgress = (done: number): void => {
    count = { ...count, done };
    report('writing', count);
  };
  // A kind that sends its own steps has their phase to itself, and counts in its own way.
  const own = kinds.of(first.change).applying?.send?.(steps, run, (counted) => report('writing', counted));
  if (own) ledger.doubt(steps);
  else onProgress(0);
  const results = await (
    own ?? sendSteps(run, steps, { ...options, onProgress, onThrottle: () => report('throttled', count) })
  ).catch(({ message }: Error) =>
    steps.map(
      (): WriteResult => ({
        status: 'failed',
        error: 'NO_ANSWER',
        message: `It may or may not have been made: ${message}`,
      }),
    ),
  );
  const made = ledger.record(steps, await acceptRepeats(kinds, cluster, steps, results).catch(() => results));
  if (!own) report('reading', { ...count, done: made.length });
  return made;
}

async function runPhase(run: Run, phase: Phase, steps: readonly Step[]): Promise<void> {
  const { kinds, ledger, options } = run;
  for (const [{ applying }, own] of byKind(kinds, steps)) {
    await failing(run, own, 'Held back, since it could not be measured again', applying?.prepare?.(own, run));
  }
  if (ledger.hasFailures) return;
  const activity = capitalized([...new Set(steps.map((step) => step.activity))].join(', '));
  const made = await send(run, steps, (doing, count) => options.onProgress?.({ phase, activity, doing, ...count }));
  const { service } = kinds.of((steps[0] as Step).change).backend;
  const lead = `${service.name} accepted the change, but it cannot be read back`;
  await failing(run, made, lead, untilInterrupted(unconfirmed(run, made), options.signal));
}

/** The value of every secret of the plan, by its reference. One that cannot be read is reported at the line that asks for it. */
function secretsOf({ changes }: Plan, read: ApplyOptions['secret']): Map<string, string> {
  const secrets = new Map<string, string>();
  for (const change of changes) {
    for (const { secret, source = change.source } of change.fields) {
      try {
        if (secret !== undefined && !secrets.has(secret)) secrets.set(secret, read(secret));
      } catch (cause) {
        throw cause instanceof KplanError
          ? new KplanError(cause.findings.map((finding) => ({ ...finding, source })))
          : cause;
      }
    }
  }
  return secrets;
}

/** Makes the steps of a plan that nothing refuses, phase by phase, and gives the plan with a status on each change. */
export async function applySteps(
  kinds: Kinds,
  cluster: Cluster,
  planned: Planned,
  given: ApplyOptions,
  guard?: WriteGuard,
): Promise<Plan> {
  const { plan, steps } = planned;
  // Every secret is read here, so a missing one stops the run before the first write.
  const secrets = secretsOf(plan, given.secret);
  const signal = guard?.lost ? AbortSignal.any([guard.lost, ...(given.signal ? [given.signal] : [])]) : given.signal;
  const secret = (reference: string): string => secrets.get(reference) as string;
  const options = { ...given, signal, secret, mayWrite: guard?.mayWrite.bind(guard) };
  const ledger = new Ledger(plan.changes, steps, new Set(secrets.values()));
  const run: Run = { kinds, cluster, planned, ledger, options, started: Date.now() };
  if (options.dryRun) return { ...plan, command: 'dry-run', changes: await dryRun(run, ledger) };
  await Promise.all([preflight(run, ledger), guard?.recordStart(planned)]);
  for (const phase of kinds.phases) {
    // A later phase may be safe only because of what failed.
    if (ledger.hasFailures || options.signal?.aborted) break;
    const own = steps.filter((step) => step.phase === phase);
    if (own.length > 0 && (await guard?.mayWrite()) !== false) await runPhase(run, phase, own);
  }
  const stop = guard?.lost?.aborted ? 'the lock was lost' : 'the run was interrupted';
  const changes = plan.changes.map((change) =>
    ledger.statusOf(change, signal?.aborted ? stop : 'another change failed'),
  );
  await guard?.recordEnd(
    changes,
    plan.changes.filter((change) => ledger.mayBeMade(change)),
  );
  return { ...plan, command: 'apply', changes };
}
