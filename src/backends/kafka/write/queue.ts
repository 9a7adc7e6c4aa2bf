import type { WriteOptions, WriteResult } from '../../../core/backend.ts';
import { failedWrite, LinkError, UnsupportedError, withoutSecrets } from '../../failure.ts';
import { backoffMs, pause } from '../../timing.ts';
import type { Brokers } from '../brokers.ts';
import { type Link, LONGEST_THROTTLE_MS } from '../link.ts';
import { UnsendableError } from '../protocol/encode.ts';
import { CODES, type ErrorStatus, errorName, explain, isRetriable } from '../protocol/errors.ts';
import { type AnyWrite, RECORDS_PER_REQUEST, type Sender, type WriteAnswer } from './sender.ts';

export interface WriteJob {
  readonly write: AnyWrite;
  /** The result of the latest try. */
  result: WriteResult;
  /** Whether an earlier try may have taken effect. */
  uncertain: boolean;
}

/** Kafka calls these retriable, but from the controller they are mostly permanent, so they get only a few tries. */
const MOSTLY_PERMANENT: readonly number[] = [
  CODES.UNKNOWN_TOPIC_OR_PARTITION,
  CODES.UNKNOWN_TOPIC_ID,
  CODES.PREFERRED_LEADER_NOT_AVAILABLE,
  CODES.ELIGIBLE_LEADERS_NOT_AVAILABLE,
];
const FEW_TRIES = 3;
const MIGHT_WRITE = 'Not sent, since this server is not known to validate such a change without making it';

function isTooLarge(outcome: ErrorStatus | undefined): boolean {
  return outcome?.errorCode === CODES.POLICY_VIOLATION && /excessively large/i.test(outcome.errorMessage ?? '');
}

/** Sends writes of one kind to one place, a batch at a time. */
export class WriteQueue {
  private readonly brokers: Brokers;
  private readonly sender: Sender<AnyWrite>;
  private readonly options: WriteOptions;
  private readonly onFinished: (jobs: readonly WriteJob[]) => void;
  /** Set once the cluster has been given up on, so that each later batch does not wait as long again. */
  private abandoned: WriteResult | undefined;

  constructor(brokers: Brokers, sender: Sender<AnyWrite>, options: WriteOptions, onFinished: WriteQueue['onFinished']) {
    this.brokers = brokers;
    this.sender = sender;
    this.options = options;
    this.onFinished = onFinished;
  }

  private readonly secret = (reference: string): string => this.options.secret?.(reference) ?? '';

  async run(jobs: readonly WriteJob[]): Promise<void> {
    if (this.options.validateOnly && !this.sender.validates) return this.onFinished(jobs);
    for (const batch of this.batches(jobs)) await this.deliver(batch);
  }

  private *batches(jobs: readonly WriteJob[]): Generator<WriteJob[]> {
    for (let rest = jobs; rest.length > 0; ) {
      const keys = new Set<string | undefined>();
      const repeated: WriteJob[] = [];
      let batch: WriteJob[] = [];
      let total = 0;
      for (const job of rest) {
        const key = this.sender.key?.(job.write);
        if (key !== undefined && keys.has(key)) {
          repeated.push(job);
          continue;
        }
        keys.add(key);
        const records = this.sender.records?.(job.write) ?? 1;
        if (batch.length > 0 && total + records > RECORDS_PER_REQUEST) {
          yield batch;
          [batch, total] = [[], 0];
        }
        batch.push(job);
        total += records;
      }
      yield batch;
      rest = repeated;
    }
  }

  private async deliver(batch: readonly WriteJob[]): Promise<void> {
    const { signal, onThrottle } = this.options;
    const { timeoutMs, log } = this.brokers.options;
    let open = batch;
    let deadline = performance.now() + timeoutMs;
    let throttledMs = 0;
    for (let tries = 1; !signal?.aborted && !this.brokers.closed && !this.abandoned; tries++) {
      const answer = await this.attempt(open);
      if (answer === 'split') {
        await this.deliver(open.slice(0, open.length >> 1));
        return this.deliver(open.slice(open.length >> 1));
      }
      const again = new Set(open.filter((job, index) => this.settle(job, answer, index, tries)));
      if (again.size < open.length) [deadline, throttledMs] = [performance.now() + timeoutMs, 0];
      this.onFinished(open.filter((job) => !again.has(job)));
      open = [...again];
      if (open.length === 0) return;
      const codes = new Set('outcomes' in answer ? answer.outcomes.map((outcome) => outcome?.errorCode) : []);
      let waitMs = backoffMs(tries);
      if ('outcomes' in answer && codes.has(CODES.THROTTLING_QUOTA_EXCEEDED)) {
        waitMs = Math.max(waitMs, answer.throttleTimeMs);
        throttledMs += waitMs;
        deadline = throttledMs > LONGEST_THROTTLE_MS ? 0 : performance.now() + waitMs + timeoutMs;
        if (deadline) onThrottle?.(waitMs);
      }
      if (!deadline || (tries > 1 && performance.now() > deadline)) {
        this.abandoned = failedWrite('NOT_SENT', 'not sent, since the cluster did not take the changes before it');
        return this.onFinished(open);
      }
      log?.(`${this.sender.api.name}: sending ${open.length} again in ${waitMs} ms`);
      if (codes.has(CODES.NOT_CONTROLLER)) await this.brokers.followController();
      await pause(waitMs, signal);
    }
    for (const job of open) if (!job.uncertain) job.result = this.abandoned ?? { status: 'unsent' };
  }

  /** Gives the broker's answer, what became of the whole batch if there is none, or a call to halve the batch. */
  private async attempt(
    jobs: readonly WriteJob[],
  ): Promise<WriteAnswer | { all: WriteResult; retry: boolean } | 'split'> {
    const writes = jobs.map((job) => job.write);
    const broker = this.sender.broker?.(writes[0] as AnyWrite);
    // The controller's own time-out should come first, since it leaves the connection usable.
    const timeoutMs = Math.round(this.brokers.options.timeoutMs * 0.8);
    let link: Link | undefined;
    try {
      link = await (broker === undefined ? this.brokers.any() : this.brokers.at(broker));
      if ((await this.options.mayWrite?.()) === false) return { all: { status: 'unsent' }, retry: false };
      const validateOnly = this.options.validateOnly === true;
      const { validates } = this.brokers.info;
      if (validateOnly && validates !== 'everything' && validates !== this.sender.subject) {
        return { all: { status: 'unsent', why: MIGHT_WRITE }, retry: false };
      }
      const answer = await this.sender.send(link, writes, { timeoutMs, validateOnly, secret: this.secret });
      return jobs.length > 1 && answer.outcomes.every(isTooLarge) ? 'split' : answer;
    } catch (cause) {
      if (cause instanceof UnsupportedError)
        return { all: failedWrite('UNSUPPORTED_VERSION', cause.message), retry: false };
      if (cause instanceof UnsendableError) {
        return jobs.length > 1 ? 'split' : { all: failedWrite('INVALID_REQUEST', cause.message), retry: false };
      }
      if (!(cause instanceof LinkError)) throw cause;
      if (link) return { all: this.unanswered(`no answer from the broker (${cause.message})`), retry: true };
      return { all: failedWrite('NOT_SENT', `cannot connect: ${cause.message}`), retry: cause.code !== 'unauthorized' };
    }
  }

  private unanswered(clause: string): WriteResult {
    const effect = this.options.validateOnly ? 'could not be validated' : 'may or may not have been made';
    return failedWrite('NO_ANSWER', `${clause}, so the change ${effect}`);
  }

  /** Records the job's result, and says whether to send it again. */
  private settle(
    job: WriteJob,
    answer: WriteAnswer | { all: WriteResult; retry: boolean },
    index: number,
    tries: number,
  ): boolean {
    if ('all' in answer) {
      if (!job.uncertain) job.result = answer.all;
      job.uncertain ||= answer.all.status === 'failed' && answer.all.error === 'NO_ANSWER';
      return answer.retry;
    }
    const outcome = answer.outcomes[index];
    if (!outcome) {
      job.result = this.unanswered("the broker's answer left it out");
      job.uncertain = true;
      return tries < FEW_TRIES;
    }
    const { errorCode } = outcome;
    if (errorCode === CODES.NONE || this.sender.isDone?.(outcome, job.uncertain && !this.options.validateOnly)) {
      job.result = { status: 'done' };
      return false;
    }
    const errorMessage = withoutSecrets(outcome.errorMessage, this.sender.secrets?.(job.write).map(this.secret) ?? []);
    const clause = explain({ errorCode, errorMessage }, this.sender.acl(job.write));
    // A controller that times out or steps down may have committed the change first.
    const undecided = errorCode === CODES.REQUEST_TIMED_OUT || errorCode === CODES.NOT_CONTROLLER;
    job.uncertain ||= undecided;
    job.result = undecided ? this.unanswered(clause) : failedWrite(errorName(errorCode), clause);
    return MOSTLY_PERMANENT.includes(errorCode) ? tries < FEW_TRIES : isRetriable(errorCode);
  }
}
