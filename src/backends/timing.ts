export const DEFAULT_TIMEOUT_MS = 30_000;
/** A time-out of hours is meant for a replica move, not for noticing a dead broker. */
const LONGEST_TIMEOUT_MS = 120_000;

/** How long one answer may take. */
export function answerTimeoutMs(asked = DEFAULT_TIMEOUT_MS): number {
  return Math.ceil(Math.min(asked, LONGEST_TIMEOUT_MS));
}

/** Resolves after the time, or as soon as the signal is aborted. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', done);
  });
}

/**
 * Calls `then` once a server has been waited for that long, and returns what cancels it. Time in which this process was
 * busy, as with large files, is made up for once, since no answer could be read meanwhile.
 */
export function afterWaiting(ms: number, then: () => void): () => void {
  const { idleTime } = performance.nodeTiming;
  let timer = setTimeout(() => {
    timer = setTimeout(then, Math.max(0, ms - (performance.nodeTiming.idleTime - idleTime)));
  }, ms);
  return () => clearTimeout(timer);
}

/** The pause after this many failed attempts. */
export function backoffMs(failures: number): number {
  return Math.min(25 * 2 ** failures, 1000);
}

/**
 * The first attempt to succeed. Each starts when the one before it has failed or has had `headStartMs`. Rejects with
 * every error if all fail, or at once with one that `isFinal`.
 */
export function firstOf<T>(
  attempts: readonly (() => Promise<T>)[],
  headStartMs: number,
  isFinal: (error: unknown) => boolean = () => false,
): Promise<T> {
  let cancel: (() => void) | undefined;
  let started = 0;
  const errors: unknown[] = [];
  return new Promise<T>((resolve, reject) => {
    const next = (): void => {
      cancel?.();
      const attempt = attempts[started++];
      if (!attempt) return;
      cancel = afterWaiting(headStartMs, next);
      attempt().then(resolve, (error) => {
        errors.push(error);
        if (isFinal(error)) reject(new AggregateError([error]));
        else if (errors.length === attempts.length) reject(new AggregateError(errors));
        else next();
      });
    };
    next();
  }).finally(() => {
    cancel?.();
    started = attempts.length;
  });
}
