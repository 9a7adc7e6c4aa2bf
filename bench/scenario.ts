import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { CLEAN_ENV, type Files } from '../test/support/files.ts';
import type { Bed } from './bed.ts';
import type { Command, Entry, Limits, Timing } from './race.ts';
import { KPLAN, type Tool } from './tools.ts';

export type Size = 'small' | 'medium' | 'large';

export interface Context {
  size: Size;
  /** How many topics that size stands for. */
  count: number;
  /** kplan first, then its last release if one is given, then the peers. */
  tools: Tool[];
  folder: (files?: Files) => string;
  /** The cluster that holds `estate(count)`. Every scenario but the last leaves those topics and ACLs as it found them. */
  bed: () => Promise<Bed>;
  /** An empty cluster, stopped after the scenario. */
  privateBed: (properties?: Record<string, string>) => Promise<Bed>;
  limitMs: number;
  race: (entries: Entry[], limits?: Partial<Limits>) => Promise<Timing[]>;
}

export interface Verdict {
  what: string;
  measured: string;
  target: string;
  met: boolean;
}

export interface Outcome {
  title: string;
  timings: Timing[];
  /** Stands for the timings on the page, where they are too many to list. */
  brief?: string;
  /** The page shows the first, and any other that is missed. */
  verdicts?: Verdict[];
}

export interface Scenario {
  sizes: Size[];
  run: (context: Context) => Promise<Outcome>;
}

/** For long runs that have no rival, on brokers that are warm already: the first run is the one that counts. */
export const ONE_RUN = { runs: 0, limitMs: 60_000 };

/** Ends the label of a run through the library. */
export const LIBRARY = ', library';

export const digits = (value: number) => Math.round(value).toLocaleString('en-US');

export const prints = (pattern: RegExp) => (output: string) => assert.match(output, pattern);

export const NO_CHANGES = prints(/No changes/);

/** A run of kplan in `cwd`. Unless told otherwise, it must find no changes. */
export function kplanEntry(label: string, cwd: string, args: string[], rest: Partial<Entry & Command> = {}): Entry {
  return { label, cwd, argv: [...KPLAN, ...args], check: NO_CHANGES, ...rest };
}

/** Judges a figure against a ceiling. One that rests on a run that failed or went over the limit is a miss. */
export function atMost(what: string, value: number, ceiling: number, unit: string, basis: Timing[]): Verdict {
  const show = (figure: number) => `${figure < 100 ? Number(figure.toFixed(2)) : digits(figure)}${unit}`;
  const known = basis.every(({ outcome }) => outcome === 'ok') && Number.isFinite(value);
  return { what, measured: known ? show(value) : 'unknown', target: show(ceiling), met: known && value <= ceiling };
}

/** Of those that did the job or ran out of time. */
export const fastest = (timings: Timing[]): Timing | undefined =>
  timings.filter(({ outcome }) => outcome !== 'failed').toSorted((a, b) => a.ms - b.ms)[0];

/** No verdict without a rival. */
export function faster(factor: number, ours: Timing, rivals: Timing[]): Verdict[] {
  const best = fastest(rivals);
  if (!best) return [];
  const ratio = best.ms / ours.ms;
  const measured = `${best.outcome === 'over' ? 'over ' : ''}${(Math.floor(ratio * 10) / 10).toFixed(1)}x`;
  const done = ours.outcome === 'ok';
  return [{ what: 'Speed', measured: done ? measured : 'unknown', target: `${factor}x`, met: done && ratio >= factor }];
}

export function shown({ outcome, ms }: Timing) {
  return { ok: digits(ms), over: `over ${digits(ms)}`, failed: 'failed' }[outcome];
}

/** From the quickest to the slowest. A run that failed counts as the slowest. */
export function range(timings: Timing[]) {
  const rank = ({ outcome, ms }: Timing) => (outcome === 'failed' ? Number.MAX_VALUE : ms);
  const sorted = timings.toSorted((a, b) => rank(a) - rank(b));
  return `${shown(sorted[0])} to ${shown(sorted[sorted.length - 1])}`;
}

/** Makes the folder a repository, with its files in one commit. */
export function commit(cwd: string) {
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '--no-gpg-sign', '--message=Base']]) {
    execFileSync('git', [...identity, ...args], { cwd, env: CLEAN_ENV, stdio: 'pipe' });
  }
}
