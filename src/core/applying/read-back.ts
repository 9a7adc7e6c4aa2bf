import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReader, Server, Service, WriteResult } from '../backend.ts';
import { groupBy } from '../group-by.ts';
import type { Failures } from '../hooks.ts';
import type { Kinds } from '../kinds.ts';
import { known, UNREAD } from '../known.ts';
import type { Change } from '../plan.ts';
import { IS_BACK, shortfallOf } from '../planning/change-status.ts';
import { sampleOf } from '../sample.ts';
import { mergeNeeds, type State } from '../state.ts';
import type { Step } from '../step.ts';
import { byKind, meaningOf } from './send.ts';

const FIRST_PAUSE_MS = 4;
/** A change shows half a pause before it is seen, on average, so pauses grow slowly. */
const PAUSE_GROWTH = 1.25;
const LONGEST_PAUSE_MS = 200;
/** Whatever sent a signal is likely to follow it with a kill, and the report must be out by then. */
const AFTER_INTERRUPT_MS = 5000;
const REPEAT_PATIENCE_MS = 3000;

export interface ReadBackOptions {
  /** How long a server may show no progress. */
  readonly patienceMs: number;
  /** The principal has just given up its own access, so a refusal to tell is what to expect. */
  readonly mayBeRefused: boolean;
}

/** Reading every change again and again would slow the server down, so it polls a sample and then confirms them all. */
async function waitFor(
  kinds: Kinds,
  service: Service,
  server: Server,
  expected: readonly Change[],
  options: ReadBackOptions,
): Promise<Failures> {
  // Each server answers for itself alone, so that one that is down or slow does not count against the others.
  const alone: State = { ...kinds.unread(UNREAD), cluster: known(server.info) };
  const accepted = `${service.name} accepted the change, but`;
  let waiting: readonly Change[] = expected.filter(
    (change) => (kinds.of(change).applying?.serverOf?.(change) ?? server.id) === server.id,
  );
  let asked = sampleOf(waiting);
  let isSample = asked !== waiting;
  let deadline = Date.now() + options.patienceMs;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * PAUSE_GROWTH, LONGEST_PAUSE_MS)) {
    const needs = mergeNeeds(kinds.split(asked).map(([kind, own]) => kind.needsToView(own)));
    const state = await kinds.read(server.reader, needs, alone);
    const unseen = new Map<Change, string>();
    let silent = false;
    let returned = 0;
    for (const [change, view] of kinds.views(asked, state)) {
      if (view.known) {
        const { wording, applying } = kinds.of(change);
        const shortfall = shortfallOf(wording, change, view.value);
        if (!shortfall) continue;
        if (shortfall === IS_BACK) returned++;
        const advice = (view.value && applying?.adviceOn?.(change, shortfall === IS_BACK)) ?? '';
        unseen.set(change, `${accepted} on ${server.label} ${shortfall}${advice}`);
      } else if (!(options.mayBeRefused && view.why !== 'unsupported')) {
        unseen.set(change, `${accepted} it cannot be read back from ${server.label}: ${view.detail}`);
        silent ||= view.why === 'no-answer';
      }
    }
    // A server that has left the cluster catches up before it serves again.
    if (silent && !(await server.isUp())) return new Map();
    if (unseen.size < asked.length) deadline = Date.now() + options.patienceMs;
    const isOver = unseen.size === returned || Date.now() > deadline;
    if (isOver && !isSample) return unseen;
    if (isOver) {
      asked = waiting;
    } else {
      if (!isSample) waiting = [...unseen.keys()];
      asked = isSample ? [...unseen.keys()] : sampleOf(waiting);
      await sleep(pause);
    }
    isSample = asked !== waiting;
  }
}

/** Waits until every server shows the changes, since reads lag writes. Gives those that never showed, with why. */
export async function readBack(
  kinds: Kinds,
  reader: ClusterReader,
  expected: readonly Change[],
  options: ReadBackOptions,
): Promise<Failures> {
  const waits = Array.from(
    groupBy(expected, (change) => kinds.of(change).backend.service),
    async ([service, own]) =>
      Promise.all((await service.servers(reader)).map((server) => waitFor(kinds, service, server, own, options))),
  );
  return new Map((await Promise.all(waits)).flat().flatMap((failures) => [...failures]));
}

/**
 * The last request of a killed run can land after its rerun has planned, and so can that of a second apply. A step that
 * was refused as a repeat is done if the servers show just what it was for.
 */
export async function acceptRepeats(
  kinds: Kinds,
  reader: ClusterReader,
  steps: readonly Step[],
  results: readonly WriteResult[],
): Promise<WriteResult[]> {
  const repeats = new Map<Step, Change>();
  for (const step of steps.filter((each, index) => meaningOf(kinds, each, results[index]) === 'repeat')) {
    const fields = step.change.fields.filter(({ path }) => step.paths?.includes(path) ?? true);
    // Without the id, a deletion counts only if nothing has the name.
    repeats.set(step, { ...step.change, id: undefined, fields });
  }
  const unseen = await readBack(kinds, reader, [...repeats.values()], {
    patienceMs: REPEAT_PATIENCE_MS,
    mayBeRefused: false,
  });
  for (const [step, part] of repeats) if (unseen.has(part)) repeats.delete(step);
  for (const [{ applying }, own] of byKind(kinds, [...repeats.keys()])) {
    for (const step of (await applying?.overfulfilled?.(own, reader)) ?? []) repeats.delete(step);
  }
  return results.map((result, index) => (repeats.has(steps[index] as Step) ? { status: 'done' } : result));
}

/** A read-back can last minutes where a server stalls or throttles, so an interrupt leaves it only a moment. */
export function untilInterrupted<T>(reading: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return reading;
  const over = new AbortController();
  const giveUp = async (): Promise<never> => {
    if (!signal.aborted) await once(signal, 'abort', { signal: over.signal });
    await sleep(AFTER_INTERRUPT_MS, undefined, { signal: over.signal });
    throw new Error('the run was interrupted');
  };
  return Promise.race([reading, giveUp()]).finally(() => over.abort());
}
