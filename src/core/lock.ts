// The lock that keeps applies apart, as a backend provides it.

export interface LockOptions {
  readonly name: string;
  /** Shown to whoever waits, such as the principal, host, pid and CI run. */
  readonly holder: string;
  /** How long to wait for another holder. */
  readonly timeoutMs: number;
  /** Ends the wait, with the signal's reason. It has no effect on a lock that is held. */
  readonly signal?: AbortSignal;
  /** Called once for each holder that is waited for. The text is untrusted. */
  readonly onWaiting?: (holder: string) => void;
}

export interface HeldLock {
  /** Fires when the lock is lost, with an Error that says why. Releasing does not fire it. */
  readonly signal: AbortSignal;
  /** Whether the cluster confirmed it recently enough to write now. */
  isHeld(): boolean;
  /** True as soon as `isHeld` is, which is nearly always at once. False if the lock is lost or released first. */
  confirm(): Promise<boolean>;
  /** Never fails: if the cluster cannot be told, the lock runs out by itself. */
  release(): Promise<void>;
}
