import type { WriteResult } from '../backend.ts';
import type { Change } from '../plan.ts';
import type { Step } from '../step.ts';

/** Keeps what became of each step, and from that each change's status. */
export class Ledger {
  readonly #open = new Map<Change, number>();
  readonly #begun = new Set<Change>();
  readonly #doubtful = new Set<Change>();
  readonly #failures = new Map<Change, string>();
  readonly #secrets: ReadonlySet<string>;

  /** A change that no step makes has failed from the start. */
  constructor(changes: readonly Change[], steps: readonly Step[], secrets: ReadonlySet<string>) {
    this.#secrets = secrets;
    for (const { change } of steps) this.#open.set(change, (this.#open.get(change) ?? 0) + 1);
    for (const change of changes) if (!this.#open.has(change)) this.failed(change, 'No step makes this change');
  }

  get hasFailures(): boolean {
    return this.#failures.size > 0;
  }

  isComplete(change: Change): boolean {
    return !this.#open.get(change) && !this.#failures.has(change);
  }

  /** False only if nothing of it can have been written. */
  mayBeMade(change: Change): boolean {
    return this.#begun.has(change) || this.#doubtful.has(change);
  }

  /** For steps whose result does not tell whether they wrote anything. */
  doubt(steps: readonly Step[]): void {
    for (const { change } of steps) this.#doubtful.add(change);
  }

  /** Takes a result for each step, and gives the steps that were made. */
  record(steps: readonly Step[], results: readonly WriteResult[]): Step[] {
    return steps.filter(({ change }, index) => {
      const result = results[index];
      if (result?.status === 'failed') this.failed(change, result.message);
      if (result?.status === 'failed' && (result.error === 'NO_ANSWER' || result.isPartlyMade))
        this.#doubtful.add(change);
      if (result?.status !== 'done') return false;
      this.#begun.add(change);
      this.#open.set(change, (this.#open.get(change) ?? 1) - 1);
      return true;
    });
  }

  /** A server may quote the value that it refused. */
  failed(change: Change, message: string): void {
    const masked = [...this.#secrets].reduce((text, secret) => text.replaceAll(secret, '***'), message);
    if (!this.#failures.has(change)) this.#failures.set(change, masked);
  }

  /** `reason` is why a change that did not fail was not made. */
  statusOf(change: Change, reason: string): Change {
    const failure = this.#failures.get(change);
    if (failure !== undefined) return { ...change, status: 'failed', error: failure };
    if (this.isComplete(change)) return { ...change, status: 'applied' };
    return {
      ...change,
      status: 'skipped',
      error: `${this.#begun.has(change) ? 'Only part of it was made' : 'Not made'}: ${reason}`,
    };
  }
}
