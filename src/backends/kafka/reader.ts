import { KplanError } from '../../core/finding.ts';
import { type Known, known, type Unknown, unknown } from '../../core/known.ts';
import { LinkError, UnreadableError, UnsupportedError } from '../failure.ts';
import { backoffMs, pause } from '../timing.ts';
import { showAddress } from './address.ts';
import { chunks } from './batches.ts';
import type { Brokers } from './brokers.ts';
import type { Link } from './link.ts';
import { UnsendableError } from './protocol/encode.ts';
import { CODES, type ErrorStatus, explain, isRetriable, isUnauthorized } from './protocol/errors.ts';
import type { Message, Struct, WireValue } from './protocol/layout.ts';

/** Tries for a read that only one broker can answer, or whose answer says to ask again. */
const TRIES = 4;

export const LEFT_OUT: Unknown = unknown('no-answer', "the broker's answer left it out");

/** What an error code leaves unknown. `acl` is what the request needs. */
export function gapOf(outcome: ErrorStatus, acl: string): Unknown {
  const { errorCode } = outcome;
  const lacking = errorCode === CODES.UNSUPPORTED_VERSION || errorCode === CODES.SECURITY_DISABLED;
  const why = isUnauthorized(errorCode) ? 'unauthorized' : lacking ? 'unsupported' : 'no-answer';
  return unknown(why, explain(outcome, acl));
}

type ReadMessage<Request extends Struct, Response extends Struct> = Message<Request, Response> & { writes?: never };

/** A connection that takes no `writeMessage`. */
export interface ReadLink extends Pick<Link, 'version' | 'reaches'> {
  send<Request extends Struct, Response extends Struct>(
    message: ReadMessage<Request, Response>,
    request: WireValue<Request>,
  ): Promise<WireValue<Response>>;
}

/** Sends reads to any broker, or to one, and again when a connection fails. It gives out nothing that can write. */
export class KafkaReader {
  readonly brokers: Pick<Brokers, 'info' | 'options' | 'learn'>;
  private readonly connections: Brokers;
  private readonly pinned: number | undefined;

  constructor(brokers: Brokers, pinned?: number) {
    this.brokers = this.connections = brokers;
    this.pinned = pinned;
  }

  via(broker: number): KafkaReader {
    return new KafkaReader(this.connections, broker);
  }

  /** Throws only if any broker would do and none answers. */
  async run<T>(work: (link: ReadLink) => Promise<T>, part = 0): Promise<Known<T>> {
    const { connections: brokers, pinned } = this;
    const started = performance.now();
    let deadline: number | undefined;
    for (let failures = 1; ; failures++) {
      let link: Link | undefined;
      try {
        link = await (pinned === undefined ? brokers.forPart(failures === 1 ? part : 0) : brokers.at(pinned));
        return known(await work(link));
      } catch (cause) {
        if (cause instanceof UnsupportedError || cause instanceof UnsendableError) {
          return unknown('unsupported', cause.message);
        }
        if (!(cause instanceof LinkError)) throw cause;
        const where = link ? `${showAddress(link.address)}: ` : '';
        // If any broker will do, the clock starts at the first failure, so that others are tried after a stall.
        deadline ??= (pinned === undefined ? performance.now() : started) + brokers.options.connectMs;
        const failsAlone = pinned !== undefined || cause instanceof UnreadableError;
        const spent = performance.now() > deadline || (failsAlone && failures >= TRIES);
        if (spent || brokers.closed || cause.code === 'unauthorized') {
          if (failsAlone) return unknown('no-answer', `${where}${cause.message}`);
          throw new KplanError([brokers.finding(`No broker answers any more; ${where}`.trimEnd(), cause)]);
        }
        await pause(backoffMs(failures));
      }
    }
  }

  send<Request extends Struct, Response extends Struct>(
    message: ReadMessage<Request, Response>,
    request: WireValue<Request>,
  ): Promise<Known<WireValue<Response>>> {
    return this.run((link) => link.send(message, request));
  }

  /** For an answer with one error code over all of it. */
  async checked<T extends ErrorStatus>(acl: string, work: (link: ReadLink) => Promise<T>): Promise<Known<T>> {
    for (let tries = 1; ; tries++) {
      const answer = await this.run(work);
      if (!answer.known || answer.value.errorCode === CODES.NONE) return answer;
      if (tries === TRIES || !isRetriable(answer.value.errorCode)) return gapOf(answer.value, acl);
      if (answer.value.errorCode === CODES.NOT_CONTROLLER) await this.connections.followController();
      await pause(backoffMs(tries));
    }
  }

  /**
   * Reads a thing for each name, in chunks that are all sent at once and spread over the brokers. `read` reports what
   * an answer says of each; a name of which it says nothing is unknown.
   */
  async each<T>(
    names: readonly string[],
    chunkSize: number,
    read: (link: ReadLink, chunk: string[], report: (name: string, value: Known<T>) => void) => Promise<void>,
  ): Promise<Map<string, Known<T>>> {
    const results = new Map<string, Known<T>>();
    for (const name of names) results.set(name, LEFT_OUT);
    const report = (name: string, value: Known<T>): void => {
      if (results.has(name)) results.set(name, value);
    };
    let open = [...results.keys()];
    for (let tries = 1; open.length > 0; tries++) {
      const parts = chunks(open, chunkSize).map(async (chunk, part) => {
        const answer = await this.run((link) => read(link, chunk, report), part);
        if (answer.known) return chunk.filter((name) => isUnanswered(results.get(name)));
        for (const name of chunk) results.set(name, answer);
        return [];
      });
      open = (await Promise.all(parts)).flat();
      if (tries === TRIES) break;
      if (open.length > 0) await pause(backoffMs(tries));
    }
    return results;
  }
}

export function isUnanswered(read: Known<unknown> | undefined): boolean {
  return read?.known === false && read.why === 'no-answer';
}
