import type { Write } from '../../model/cluster.ts';
import type { Link } from '../link.ts';
import type { Outcome } from '../protocol/errors.ts';
import type { Api } from '../protocol/layout.ts';

export type WriteOf<Op extends Write['op']> = Extract<Write, { op: Op }>;

/** The controller takes 10,000 metadata records a request; some versions refuse exactly that many. */
export const RECORDS_PER_REQUEST = 9000;

export interface Answer {
  /** For each write, in order. */
  readonly outcomes: readonly (Outcome | undefined)[];
  readonly throttleTimeMs: number;
}

/** How one kind of write goes over the wire. */
export interface Sender<W extends Write> {
  readonly api: Api;
  /** Whether Kafka can check it without doing it. */
  readonly validates: boolean;
  /** The permission that it needs, as in "Alter on topic x". */
  acl(write: W): string;
  send(link: Link, batch: readonly W[], options: { timeoutMs: number; validateOnly: boolean }): Promise<Answer>;
  /** Writes with the same key never share a request. */
  key?(write: W): string;
  /** The metadata records that it takes, if not one. */
  records?(write: W): number;
  /** The broker that must take it, if not any. */
  broker?(write: W): number | undefined;
  /** Whether this error means that all is as wanted. `resent` says that an earlier try may have got through. */
  isDone?(outcome: Outcome, resent: boolean): boolean;
  /** Values that the broker's error text must not repeat. */
  secrets?(write: W): string[];
}

/** Brokers answer in an order of their own. */
export function matched<Result extends Outcome>(
  keys: readonly string[],
  results: readonly Result[],
  keyOf: (result: Result) => string | null,
): (Outcome | undefined)[] {
  const byKey = new Map(results.map((result) => [keyOf(result), result]));
  return keys.map((key) => byKey.get(key));
}
