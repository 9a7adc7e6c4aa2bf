import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { CLEAN_ENV } from '../test/support/files.ts';

export interface Command {
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
}

export interface Entry extends Command {
  label: string;
  /** The exit status of a good run; 0 unless given. */
  status?: number;
  /** Failed runs to overlook, so that a peer's rare fault does not take it out of the comparison. */
  spareRuns?: number;
  /** Runs untimed before every run. */
  before?: () => unknown;
  /** Throws unless the run did its job. */
  check: (output: string) => unknown;
}

export interface Timing {
  label: string;
  samples: number[];
  /** The median, or the limit for a run that went over it. */
  ms: number;
  megabytes?: number;
  outcome: 'ok' | 'over' | 'failed';
}

export interface Limits {
  runs: number;
  limitMs: number;
}

const HAS_GNU_TIME = spawnSync('time', ['-f', '%M', 'true']).status === 0;

export const log = (text: string) => process.stderr.write(`${text}\n`);

function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Output goes to a file, so that reading it costs the run no processor time. */
async function execute({ argv, cwd, env }: Command, scratch: string, limitMs: number) {
  const outputFile = join(scratch, 'output');
  const sink = openSync(outputFile, 'w');
  const began = performance.now();
  const child = spawn(argv[0], argv.slice(1), {
    cwd,
    // With extra certificates, Node.js parses them all before it runs anything.
    env: { ...CLEAN_ENV, NODE_EXTRA_CA_CERTS: undefined, ...env },
    stdio: ['ignore', sink, sink],
    detached: true,
  });
  let over = false;
  const timer = setTimeout(() => {
    over = true;
    process.kill(-Number(child.pid), 'SIGKILL');
  }, limitMs);
  const [status] = await once(child, 'exit').finally(() => clearTimeout(timer));
  const ms = performance.now() - began;
  closeSync(sink);
  return { ms, over, status, output: stripVTControlCharacters(readFileSync(outputFile, 'utf8')) };
}

/** The first run of an entry warms the brokers and the disk cache, and is the one that measures memory. */
async function runOnce(entry: Entry, timing: Timing, scratch: string, limitMs: number) {
  const memoryFile = join(scratch, 'memory');
  const weigh = HAS_GNU_TIME && timing.samples.length === 0;
  const argv = weigh ? ['time', '--quiet', '-f', '%M', '-o', memoryFile, ...entry.argv] : entry.argv;
  await entry.before?.();
  const { ms, over, status, output } = await execute({ ...entry, argv }, scratch, limitMs);
  if (over) {
    if (timing.samples.length === 0) timing.outcome = 'over';
    timing.samples.push(limitMs);
    return;
  }
  try {
    if (status !== (entry.status ?? 0)) throw new Error(`Exit status ${status}`);
    await entry.check(output);
  } catch (error) {
    const lastLines = output.trim().split('\n').slice(-15);
    log(`${entry.label} failed: ${(error as Error).message.slice(0, 500)}`);
    for (const line of lastLines) log(`  ${line.slice(0, 200)}`);
    if (entry.spareRuns) {
      entry.spareRuns--;
      return;
    }
    timing.outcome = 'failed';
  }
  if (weigh) timing.megabytes = Math.round((Number(readFileSync(memoryFile, 'utf8')) * 1024) / 1e6);
  timing.samples.push(Math.round(ms * 10) / 10);
}

/** Runs the entries in turn, round after round. One that has used up the time limit sits out the later rounds. */
export async function race(
  entries: Entry[],
  scratch: string,
  { runs, limitMs }: Limits,
  warmUps = 0,
): Promise<Timing[]> {
  for (let round = 0; round < warmUps; round++) for (const entry of entries) await execute(entry, scratch, limitMs);
  const timings = entries.map(({ label }): Timing => ({ label, samples: [], ms: 0, outcome: 'ok' }));
  for (let round = 0; round <= runs; round++) {
    for (const [index, timing] of timings.entries()) {
      const spent = timing.samples.reduce((sum, ms) => sum + ms, 0);
      if (timing.outcome === 'ok' && spent < limitMs) await runOnce(entries[index], timing, scratch, limitMs);
    }
  }
  return timings.map((timing) => {
    const samples = timing.samples.length > 1 ? timing.samples.slice(1) : timing.samples;
    return { ...timing, samples, ms: median(samples), outcome: samples.length ? timing.outcome : 'failed' };
  });
}
