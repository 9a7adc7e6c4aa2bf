import type { Recall } from './journal/past.ts';
import type { JournalStore } from './journal/store.ts';
import type { KindName } from './kind.ts';
import type { Known } from './known.ts';
import type { HeldLock, LockOptions } from './lock.ts';
import type { State } from './state.ts';

/** A backend adds what else it learns on connecting. */
export interface ClusterInfo {
  readonly id: string;
  /** The bootstrap address that answered. */
  readonly address: string;
}

/** All that planning gets. Each backend adds its client, with no way to write. */
export interface ClusterReader {
  /** The entry under `clusters` that this cluster was shown to be. A token may name only that, or the id. */
  readonly provenName?: string;
  info(): Promise<ClusterInfo>;
  /** Who is logged in, such as `User:ci`, where the login tells. */
  principal(): string | undefined;
  /** Where the cluster names the login by rules of its own, so that `principal` is only the likeliest of these. */
  possiblePrincipals?(): readonly string[] | undefined;
  readonly recall?: Recall;
  /** What each kind began to read before the plan did. The first read takes it, so that later ones are fresh. */
  readonly readAhead?: Map<KindName, Promise<Partial<State> | undefined>>;
}

/** What an apply gets. Each backend adds its way to write. */
export interface Cluster extends ClusterReader {
  /** What connecting found. */
  readonly reached: ClusterInfo;
  /** For messages: what the lock and the journal are kept in, and the rights on it that an apply needs. */
  readonly safeguardTerms: Readonly<Record<'lock' | 'journal', { noun: string; rights: string }>>;
  /** Waits for any other holder. It is unknown if this login may not use a lock, or the cluster has none. */
  takeLock(options: LockOptions): Promise<Known<HeldLock>>;
  /** Changes nothing. With `write`, it also checks that records can be added and would be kept. */
  openJournal(options: { readonly name: string; readonly write: boolean }): Promise<Known<JournalStore>>;
  close(): void;
}

export type WriteResult =
  | { readonly status: 'done' }
  /** Not sent: the run was interrupted, or the server cannot validate this kind of write, or for the reason given. */
  | { readonly status: 'unsent'; readonly why?: string }
  /** `error` is the server's name for it, NO_ANSWER when the write may or may not have happened, or NOT_SENT. */
  | {
      readonly status: 'failed';
      readonly error: string;
      readonly message: string;
      /** It takes several requests, and an earlier one was made. */
      readonly isPartlyMade?: boolean;
    };

export interface WriteOptions {
  readonly validateOnly?: boolean;
  /** Gives the value behind a reference in a write. */
  readonly secret?: (reference: string) => string;
  /** Once aborted, the batches in flight finish and no further one is sent. */
  readonly signal?: AbortSignal;
  /** Asked before each request. Once it gives false, nothing more is sent. */
  readonly mayWrite?: () => Promise<boolean>;
  readonly onProgress?: (finished: number) => void;
  /** Called before a wait that the server imposes. */
  readonly onThrottle?: (waitMs: number) => void;
}

/** One of the servers that must all show a change before it counts as made. */
export interface Server {
  readonly id: string;
  /** Such as "broker 2". */
  readonly label: string;
  /** Reads that this server answers, and the cluster as if it had no other. */
  readonly reader: ClusterReader;
  readonly info: ClusterInfo;
  isUp(): Promise<boolean>;
}

/** A product whose servers hold resources. Kinds with the same one share their read-back. */
export interface Service {
  readonly name: string;
  servers(reader: ClusterReader): Promise<Server[]>;
  /** What the error of a failed write comes to, where the apply acts on that. */
  meaningOf(error: string): 'repeat' | 'unauthorized' | 'invalid' | undefined;
}

/** How the writes of one kind reach their service. */
export interface Backend<W> {
  readonly service: Service;
  /** Whether the service has the API that this write needs. */
  supports(reader: ClusterReader, write: W): Promise<Known<true>>;
  /** Sends writes that do not depend on each other, in batches, retrying what is retriable. A result for each, in order. */
  write(cluster: Cluster, writes: readonly W[], options?: WriteOptions): Promise<WriteResult[]>;
}
