// The lock and the journal around one apply.

import type { Cluster } from '../backend.ts';
import type { Safeguard } from '../desired.ts';
import { about, changeKey } from '../fields.ts';
import { error, fail, KplanError, note, warning } from '../finding.ts';
import { coverOf, isBehind } from '../journal/behind.ts';
import { abridged } from '../journal/declared.ts';
import type { Deed } from '../journal/deeds.ts';
import type { Apply, RunningApply } from '../journal/journal.ts';
import type { RecordedConsent } from '../journal/record.ts';
import type { JournalSession } from '../journal/session.ts';
import type { Kinds } from '../kinds.ts';
import { isUnread, type Known, type Unknown, unknown } from '../known.ts';
import type { HeldLock, LockOptions } from '../lock.ts';
import type { Change, Finding } from '../plan.ts';
import { namesOf } from '../planning/compare.ts';
import type { Planned } from '../planning/plan.ts';
import type { WriteGuard } from './apply.ts';

export interface GuardOptions
  extends Partial<Pick<LockOptions, 'holder' | 'signal' | 'onWaiting'>>,
    Pick<Apply, 'run'> {
  /** How long to wait for another apply. */
  readonly lockTimeoutMs?: number;
  /** Absent where it is turned off. */
  readonly lock?: Safeguard;
  readonly journal?: Safeguard & { readonly session: JournalSession };
}

const LOCK_TIMEOUT_MS = 5 * 60_000;
const WITHOUT = {
  lock: 'another apply could run at the same time',
  journal: 'it is not recorded, and its consents can be used again',
};

function consentsFor(findings: readonly Finding[], spends: Planned['spends']): RecordedConsent[] {
  return findings.flatMap(({ allowed, token = '' }) => (allowed && spends?.get(token)) || []);
}

export class Guard implements WriteGuard {
  private readonly kinds: Kinds;
  private readonly cluster: Cluster;
  private readonly options: GuardOptions;
  private findings: Finding[] = [];
  private entered = false;
  private held: HeldLock | undefined;
  private records = false;
  private running: { apply: RunningApply; planned: Planned } | undefined;

  constructor(kinds: Kinds, cluster: Cluster, options: GuardOptions) {
    this.kinds = kinds;
    this.cluster = cluster;
    this.options = options;
    // Most of the history is then read by the time that the plan asks for it.
    options.journal?.session.latest().catch(() => {});
  }

  get lost(): AbortSignal | undefined {
    return this.held?.signal;
  }

  /**
   * Takes the lock and opens the journal, the first time that it is called. True if it asked for the lock, since what
   * was read before may then be stale.
   */
  async enter(onEntering?: () => void): Promise<boolean> {
    const { cluster, options } = this;
    const { lock, journal } = options;
    if (this.entered) return false;
    this.entered = true;
    onEntering?.();
    const opening = journal && cluster.openJournal({ name: journal.name, write: true });
    // It is awaited below, unless the lock fails first.
    opening?.catch(() => {});
    const taken = lock && (await this.takeLock(lock.name));
    if (taken?.known) this.held = taken.value;
    else if (taken) this.goWithout('lock', taken);
    const opened = await opening;
    if (opened?.known === false) this.goWithout('journal', opened);
    this.records = opened?.known === true;
    return taken !== undefined;
  }

  async isBehind(planned: Planned): Promise<boolean> {
    const read = await this.options.journal?.session.latest();
    return read?.known === true && isBehind(planned, read.value);
  }

  async mayWrite(): Promise<boolean> {
    return (await this.held?.confirm()) ?? true;
  }

  async recordStart(planned: Planned): Promise<void> {
    await this.startRecord(planned);
    const once = planned.plan.changes.find((change) => this.deedsOf(change).length > 0);
    const change = once ?? planned.steps.find(({ needsJournal }) => needsJournal)?.change;
    if (!change || this.running || this.lost?.aborted) return;
    const title = this.kinds.of(change).wording.title(change.name);
    const need = once ? 'must be made only once' : 'replaces a setting for a moment';
    const { details, hint } = this.findings.find(({ code }) => code === 'no-journal') ?? {};
    const message = `Nothing was applied: the change of ${title} ${need}, and no journal would record it`;
    fail('journal', message, { ...about(change), details, hint });
  }

  private readonly deedsOf = (change: Change): Deed[] => this.kinds.of(change).recording.deedsOf?.(change) ?? [];

  private async startRecord(planned: Planned): Promise<void> {
    const { journal, run } = this.options;
    if (!journal || !this.records || !(await this.mayWrite())) return;
    const { plan, state } = planned;
    const past = isUnread(state.past) ? await journal.session.recall() : state.past;
    if (!past.known) return this.goWithout('journal', past);
    const { scope, git, declared } = past.value.files;
    const consents = consentsFor(plan.findings, planned.spends);
    const principal = this.cluster.principal();
    const covers = coverOf(planned, past.value);
    const interims = new Map(
      planned.steps.flatMap(({ change, interim }) => (interim ? [[changeKey(change), interim]] : [])),
    );
    try {
      const apply = await journal.session.start({
        scope,
        git,
        declared,
        principal,
        run,
        covers,
        consents,
        changes: plan.changes.map((change) => abridged(this.kinds, change)),
        namesOf: (change) => namesOf(this.kinds, change),
        deedsOf: (change) => this.deedsOf(change).concat(interims.get(changeKey(change)) ?? []),
      });
      this.running = { apply, planned };
    } catch (cause) {
      // Only trying tells whether the login may create the topic.
      if (!(cause instanceof KplanError) || cause.findings[0]?.code !== 'unauthorized') throw cause;
      return this.goWithout('journal', unknown('unauthorized', cause.message));
    }
    if (!journal.session.created) return;
    const hint = 'Run "kplan log" to read it. To go without it, set `journal: false` under this cluster';
    const { noun } = this.cluster.safeguardTerms.journal;
    this.findings.push(
      note('journal-created', `Created the ${noun} ${journal.name}, which records every apply`, { hint }),
    );
  }

  async recordEnd(changes: readonly Change[], written: readonly Change[]): Promise<void> {
    if (this.lost?.aborted) {
      const level = changes.every(({ status }) => status === 'applied') ? warning : error;
      const message = `The lock was lost, so nothing more was written: ${(this.lost.reason as Error).message}`;
      this.findings.push(level('locked', message, { hint: 'Run this again to finish the rest' }));
    }
    try {
      const unspent = this.unspent(written);
      // The next apply is safe without this record, so the lock need not wait for its answer.
      await Promise.all([
        this.running?.apply.finish(changes, ({ subject }) => unspent.has(subject), written),
        this.leave(),
      ]);
    } catch (cause) {
      if (!(cause instanceof KplanError)) throw cause;
      this.findings.push(warning('no-journal', `The end of this apply is not recorded. ${cause.message}`));
    }
  }

  /** The findings since this was last called. */
  takeFindings(): Finding[] {
    const { findings } = this;
    this.findings = [];
    return findings;
  }

  async leave(): Promise<void> {
    await this.held?.release();
  }

  private async takeLock(name: string): Promise<Known<HeldLock>> {
    const { holder = '', lockTimeoutMs: timeoutMs = LOCK_TIMEOUT_MS, signal, onWaiting } = this.options;
    try {
      return await this.cluster.takeLock({ name, holder, timeoutMs, signal, onWaiting });
    } catch (cause) {
      if (!signal?.aborted || cause instanceof KplanError) throw cause;
      return fail('locked', `Nothing was applied: the run was interrupted before it had the lock ${name}`);
    }
  }

  /** The subjects of the losses that surely did not happen. One that is no single resource's may follow from any write. */
  private unspent(written: readonly Change[]): Set<string> {
    const { changes = [], findings = [] } = this.running?.planned.plan ?? {};
    const namesOf = (some: readonly Change[]): Set<string | undefined> =>
      new Set(some.flatMap(({ name, group }) => [name, group ?? name]));
    const [planned, touched] = [namesOf(changes), namesOf(written)];
    const reachesAll = written.some((change) => this.kinds.of(change).recording.reachesOthers);
    const isSpared = ({ resource }: Finding): boolean =>
      written.length === 0 || (!reachesAll && planned.has(resource) && !touched.has(resource));
    return new Set(consentsFor(findings.filter(isSpared), this.running?.planned.spends).map(({ subject }) => subject));
  }

  private goWithout(what: 'lock' | 'journal', { why, detail }: Unknown): void {
    const { name, required } = this.options[what] as Safeguard;
    const { noun, rights } = this.cluster.safeguardTerms[what];
    const grant =
      why === 'unauthorized' ? `Grant this principal ${rights} on ${noun} ${name}, or set` : 'To go without it, set';
    const hint = `${grant} \`${what}: false\` under this cluster`;
    if (required || why === 'no-answer') {
      fail(what === 'lock' ? 'locked' : 'journal', `Cannot use the ${what} ${name}: ${detail}`, { hint });
    }
    this.findings.push(
      warning(`no-${what}`, `This apply has no ${what}, so ${WITHOUT[what]}`, {
        details: [`The reason is that ${detail}`],
        hint,
      }),
    );
  }
}
