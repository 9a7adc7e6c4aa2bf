import { stepsOf } from '../kinds/index.ts';
import type { Cluster, Write, WriteResult } from '../model/cluster.ts';
import { KplanError } from '../model/finding.ts';
import { PHASES, type Phase, type Step } from '../model/kind.ts';
import type { Change, Plan } from '../model/plan.ts';
import { Ledger } from './ledger.ts';
import { runMoves } from './moves.ts';
import type { Planned } from './plan.ts';
import { readBack, unaskedOverrides } from './read-back.ts';

const PATIENCE_MS = 30_000;
/** A broker that makes many logs shows nothing else meanwhile. */
const PATIENCE_PER_STEP_MS = 20;

export interface Progress {
  readonly phase: Phase;
  /** `reading` is the wait for every broker to show the phase; `throttled` is a wait for the controller's quota. */
  readonly doing: 'writing' | 'reading' | 'throttled';
  readonly done: number;
  readonly total: number;
  readonly bytesDone?: number;
  readonly bytesTotal?: number;
}

export interface ApplyOptions {
  /** Reads a `${env:…}` or `${file:…}` reference. */
  readonly secret: (reference: string) => string;
  /** Only ask the brokers whether they would accept the changes. */
  readonly dryRun?: boolean;
  /** Bytes a second for replica moves. */
  readonly throttle?: number;
  /** How long to wait for brokers to show a change, and for replicas to move. */
  readonly timeoutMs?: number;
  /** Once aborted, the batch in flight finishes and the rest is skipped. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** Writes that are alike stand or fall together, so one of each is enough to ask about. */
function shapeOf(write: Write): string | undefined {
  if (write.op === 'alter-topic') return `alter ${[...write.entries]}`;
  if (write.op === 'alter-broker') return `broker ${write.broker} ${[...write.entries]}`;
  return write.op === 'create-topic'
    ? `create ${write.partitions} ${write.replicationFactor} ${[...write.config]}`
    : undefined;
}

/** Only the broker knows its vendor's keys and its policies, so it is asked before anything changes. */
async function preflight(
  cluster: Cluster,
  steps: readonly Step[],
  ledger: Ledger,
  { signal }: ApplyOptions,
): Promise<void> {
  const shapes = new Map(steps.map((step) => [shapeOf(step.write), step]));
  if (shapes.size < 2) return;
  shapes.delete(undefined);
  const samples = [...shapes.values()];
  const results = await cluster.write(
    samples.map(({ write }) => write),
    { validateOnly: true, signal },
  );
  const gainsAccess = steps.some(({ phase }) => phase === 'admit');
  const refusals = new Map<string | undefined, string>();
  for (const [index, { write, change }] of samples.entries()) {
    const result = results[index];
    if (result?.status !== 'failed' || (gainsAccess && result.error.endsWith('AUTHORIZATION_FAILED'))) continue;
    ledger.failed(change, result.message);
    if (result.error === 'INVALID_CONFIG') refusals.set(shapeOf(write), result.message);
  }
  for (const { write, change } of refusals.size > 0 ? steps : []) {
    const refusal = refusals.get(shapeOf(write));
    if (refusal) ledger.failed(change, refusal);
  }
}

function send(cluster: Cluster, phase: Phase, steps: readonly Step[], options: ApplyOptions): Promise<WriteResult[]> {
  const { signal, throttle, timeoutMs, onProgress } = options;
  const total = steps.length;
  let done = 0;
  onProgress?.({ phase, doing: 'writing', done, total });
  if (phase === 'move') {
    const deadline = timeoutMs === undefined ? undefined : Date.now() + timeoutMs;
    return runMoves(steps, cluster, {
      throttle,
      signal,
      deadline,
      onProgress: (moved) => onProgress?.({ phase, doing: 'writing', ...moved }),
    });
  }
  return cluster.write(
    steps.map(({ write }) => write),
    {
      signal,
      onProgress(finished) {
        done = finished;
        onProgress?.({ phase, doing: 'writing', done, total });
      },
      onThrottle: () => onProgress?.({ phase, doing: 'throttled', done, total }),
    },
  );
}

/** By change, the part of it that should show by now. */
function expectations(made: readonly Step[], ledger: Ledger): Map<Change, Change> {
  const paths = new Map<Change, Set<string>>();
  for (const step of made) {
    const own = paths.get(step.change) ?? new Set();
    for (const path of step.paths ?? step.change.fields.map((field) => field.path)) own.add(path);
    paths.set(step.change, own);
  }
  const partOf = (change: Change, own: Set<string>): Change => ({
    ...change,
    fields: change.fields.filter(({ path }) => own.has(path)),
  });
  return new Map([...paths].map(([change, own]) => [change, ledger.isComplete(change) ? change : partOf(change, own)]));
}

async function runPhase(
  cluster: Cluster,
  phase: Phase,
  steps: readonly Step[],
  ledger: Ledger,
  options: ApplyOptions,
): Promise<void> {
  const results = await send(cluster, phase, steps, options);
  const made = steps.filter((step, index) => {
    const result = results[index];
    if (result?.status === 'failed') ledger.failed(step.change, result.message);
    if (result?.status === 'done') ledger.done(step);
    return result?.status === 'done';
  });
  options.onProgress?.({ phase, doing: 'reading', done: made.length, total: steps.length });
  const expected = expectations(made, ledger);
  const patienceMs = options.timeoutMs ?? PATIENCE_MS + PATIENCE_PER_STEP_MS * made.length;
  const unseen = await readBack(cluster, [...expected.values()], { patienceMs, mayBeRefused: phase === 'resign' });
  for (const [change, part] of expected) {
    const why = unseen.get(part);
    if (why) ledger.failed(change, why);
  }
}

async function runAll(
  cluster: Cluster,
  { plan, desired }: Planned,
  steps: readonly Step[],
  ledger: Ledger,
  options: ApplyOptions,
): Promise<void> {
  await preflight(cluster, steps, ledger, options);
  for (const phase of PHASES) {
    // A later phase may be safe only because of what failed.
    if (ledger.hasFailures || options.signal?.aborted) return;
    const own = steps.filter((step) => step.phase === phase);
    if (own.length === 0) continue;
    try {
      await runPhase(cluster, phase, own, ledger, options);
    } catch (cause) {
      if (!(cause instanceof KplanError)) throw cause;
      for (const { change } of own) ledger.failed(change, `It may or may not have been made: ${cause.message}`);
    }
    if (phase !== 'topics' || !desired) continue;
    const created = plan.changes.filter(
      (change) => change.kind === 'topic' && change.action === 'create' && ledger.isComplete(change),
    );
    const extras = await unaskedOverrides(
      cluster,
      desired,
      created.map(({ name }) => name),
    ).catch(() => undefined);
    for (const change of created)
      if (extras?.has(change.name)) ledger.failed(change, extras.get(change.name) as string);
  }
}

async function dryRun(
  cluster: Cluster,
  changes: readonly Change[],
  steps: readonly Step[],
  ledger: Ledger,
): Promise<Change[]> {
  for (const phase of PHASES.filter((name) => name !== 'move')) {
    const own = steps.filter((step) => step.phase === phase);
    const results =
      own.length > 0
        ? await cluster.write(
            own.map(({ write }) => write),
            { validateOnly: true },
          )
        : [];
    for (const [index, step] of own.entries()) {
      const result = results[index];
      if (result?.status === 'failed') ledger.failed(step.change, result.message);
      if (result?.status === 'done') ledger.done(step);
    }
  }
  return changes.map((change) => {
    const { status, error } = ledger.statusOf(change, '');
    return {
      ...change,
      status: status === 'failed' ? status : 'skipped',
      error: status === 'skipped' ? 'Kafka cannot validate this kind of change' : error,
    };
  });
}

/** Makes the changes of a plan that nothing refuses, phase by phase, and gives the plan with a status on each. */
export async function applyPlan(cluster: Cluster, planned: Planned, options: ApplyOptions): Promise<Plan> {
  const { plan, state, applyAs } = planned;
  const secrets = new Set<string>();
  const secret = (reference: string): string => {
    const value = options.secret(reference);
    if (value !== '') secrets.add(value);
    return value;
  };
  // Every secret is read here, so a missing one stops the run before the first write.
  const steps = stepsOf({ before: state, changes: plan.changes, applyAs, secret });
  const ledger = new Ledger(steps, secrets);
  if (options.dryRun)
    return { ...plan, command: 'dry-run', changes: await dryRun(cluster, plan.changes, steps, ledger) };
  await runAll(cluster, planned, steps, ledger, options);
  const reason = ledger.hasFailures ? 'another change failed' : 'the run was interrupted';
  return { ...plan, command: 'apply', changes: plan.changes.map((change) => ledger.statusOf(change, reason)) };
}
