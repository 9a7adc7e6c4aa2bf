// What a job does on any CI service. It runs a command for each cluster, with that cluster's own secrets, and takes its JSON.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fail, findingsOf } from '../../core/finding.ts';
import { makePlan, type Plan } from '../../core/plan.ts';
import type { Environment } from '../../files/secrets.ts';
import { render } from '../../render/index.ts';
import { hasResults } from '../../render/verdict.ts';

export interface Job {
  readonly command: 'plan' | 'apply' | 'drift' | 'diff' | 'report';
  readonly paths: readonly string[];
  /** A name or a glob. */
  readonly cluster?: string;
  readonly bootstrapServer?: string;
  readonly base?: string;
  readonly keepDrift: boolean;
  readonly skipBlocked: boolean;
  readonly args: readonly string[];
  /** The folder in which the jobs of one run hand on their saved plans and results. */
  readonly plans?: string;
  /** The branch that the run is on. */
  readonly branch?: string;
  /** The folder of kplan.js and kapply.js. The single executable has none, and is started under either name. */
  readonly bin: string | undefined;
  readonly env: Environment;
  /** The path of the client properties that a cluster's variables give, if they give any. */
  commandConfig(env: Environment): string | undefined;
}

/** One cluster of a job. */
export interface JobCluster {
  readonly name: string | undefined;
  readonly id: string;
  readonly env: Environment;
  /** Variables that the job has and this cluster does not get, since they may be another's. */
  readonly withheld: readonly string[];
  /** The ids of the clusters that come before it, by name. */
  readonly earlier: ReadonlyMap<string, string>;
}

export interface JobResult {
  readonly plans: readonly Plan[];
  readonly status: number;
  /** Whether a saved plan leaves an apply anything to do. */
  readonly needsApply?: boolean;
  /** Markdown that explains a status which the plans alone do not. */
  readonly remark?: string;
}

const running = new Set<ChildProcess>();

/** A cancelled job signals only this process, and kapply needs the signal to stop between batches. */
export function passOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      if (running.size === 0) process.exit(1);
      for (const child of running) child.kill(signal);
    });
  }
}

export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}

export function loginFlags(job: Job, { env }: Pick<JobCluster, 'env'>): string[] {
  return [...flag('bootstrap-server', job.bootstrapServer), ...flag('command-config', job.commandConfig(env))];
}

/** The first word is `kplan` or `kapply`. */
export async function runCommand(
  { bin }: Job,
  { name, env }: JobCluster,
  [program, ...words]: readonly string[],
  operands: readonly string[],
): Promise<JobResult> {
  const script = bin === undefined ? [] : [join(bin, `${program}.js`)];
  const args = [...script, ...words, ...flag('cluster', name), '--format=json', '--', ...operands];
  const child = spawn(process.execPath, args, { argv0: program, env, stdio: ['ignore', 'pipe', 'inherit'] });
  running.add(child);
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  running.delete(child);
  try {
    const document = JSON.parse(output);
    return { plans: document.plans ?? [document], status: status ?? 1 };
  } catch {
    return fail('usage', 'kplan ended without a result', { hint: 'The log above says why' });
  }
}

/** Runs the job's own command on the files. */
export function runOnFiles(job: Job, target: JobCluster, further: readonly string[] = []): Promise<JobResult> {
  const { command, base, args, paths } = job;
  if (command === 'diff') return runCommand(job, target, ['kplan', 'diff', ...args], [base ?? '', ...paths]);
  const words = [
    ...(command === 'apply' ? ['kapply', '--auto-approve'] : ['kplan', command]),
    ...loginFlags(job, target),
    ...flag('base', base),
    ...(command !== 'drift' && job.keepDrift ? ['--keep-drift'] : []),
    ...(command === 'apply' && job.skipBlocked ? ['--skip-blocked'] : []),
  ];
  return runCommand(job, target, [...words, ...further, ...args], paths);
}

export function failure(cause: unknown): JobResult {
  return { plans: [makePlan('plan', [], findingsOf(cause))], status: 1 };
}

/** The job's log. The report of an apply has no values, so its changes come first. */
export async function logOf({ plans, remark }: JobResult, format: 'text' | 'github', root?: string): Promise<string> {
  const planned = plans.filter(hasResults).map(({ changes, cluster }) =>
    makePlan(
      'plan',
      changes.map(({ status, error, leftOut, ...change }) => change),
      [],
      cluster,
    ),
  );
  const before = planned.length > 0 ? await render(planned, { format: 'text', color: true }) : '';
  return `${before}${await render(plans, { format, color: true, root })}${remark ? `${remark}\n` : ''}`;
}

export async function markdownOf({ plans, remark }: JobResult): Promise<string> {
  return `${await render(plans, { format: 'markdown', color: false })}${remark ? `\n${remark}\n` : ''}`;
}
