import { dayOf, MOST_DAYS_AHEAD } from '../consent/tokens.ts';
import { changeKey } from '../fields.ts';
import { byText } from '../words.ts';
import { CLAIM } from './declared.ts';
import { DEED } from './deeds.ts';
import { type AppliedResource, LastApplied } from './last-applied.ts';
import { PROTECTION } from './protections.ts';
import {
  type Checkpoint,
  type FileSet,
  type Finished,
  type RecordedConsent,
  type ResourceName,
  type SpentConsent,
  type Started,
  scopeKey,
  type Values,
} from './record.ts';

/** The first day of which the journal remembers what is over. No consent runs for longer. */
const oldestKept = (now: number): string => dayOf(now, -MOST_DAYS_AHEAD);

export function consentKey({ subject, lastDay }: RecordedConsent): string {
  return `${lastDay} ${subject}`;
}

/** What the records add up to. Each part of a record is added by itself, and adding it twice changes nothing. */
export class History {
  private readonly scopes = new Map<string, LastApplied>();
  private readonly consents = new Map<string, SpentConsent>();

  /** From all parts of one checkpoint, in order. */
  static of(parts: readonly Checkpoint[]): History {
    const history = new History();
    const scopes = parts
      .flatMap((part) => part.scopes)
      .map(({ scope, time, git }) => new LastApplied(scope, time, git));
    for (const last of scopes) history.scopes.set(scopeKey(last.scope), last);
    for (const { resources, consents } of parts) {
      for (const { scope, ...resource } of resources) scopes[scope]?.resources.set(changeKey(resource), resource);
      for (const spent of consents) history.consents.set(consentKey(spent.consent), spent);
    }
    return history;
  }

  /** Undefined if the journal has no apply of these files. */
  lastApplied(scope: FileSet): LastApplied | undefined {
    return this.scopes.get(scopeKey(scope));
  }

  /** For every repository and set of paths, oldest first. */
  everyLastApplied(): LastApplied[] {
    return [...this.scopes.values()].sort((left, right) => byText(left.time, right.time));
  }

  /**
   * What any files declared of a resource when they were last applied: see `Recording`. It answers whether a change was
   * already made, or what was in force then. With `attempted`, applies that failed or never finished count too.
   */
  declarationsOf(resource: ResourceName, { attempted }: { attempted: boolean }): NonNullable<Values>[] {
    return this.everyLastApplied()
      .flatMap((last) => last.everyValues(resource).slice(0, attempted ? undefined : 1))
      .filter((values) => values !== null);
  }

  /** The apply that spent this consent, if one did. An apply that never finished has spent all that it had. */
  spentBy(consent: RecordedConsent): SpentConsent | undefined {
    return this.consents.get(consentKey(consent));
  }

  /** Those spent in the last 90 days, and any older one that has not expired. */
  spent(now: number): SpentConsent[] {
    const [oldest, today] = [oldestKept(now), dayOf(now)];
    return [...this.consents.values()].filter(({ time, consent }) => time >= oldest || consent.lastDay >= today);
  }

  spend(consents: readonly RecordedConsent[], id: string, time: string): void {
    for (const consent of consents) {
      // The first to spend it stays, so that a later apply cannot give it back.
      if (!this.spentBy(consent)) this.consents.set(consentKey(consent), { consent, id, time });
    }
  }

  add(record: Started | Finished): void {
    const { id, time, scope } = record;
    this.spend(record.spent, id, time);
    if (record.type === 'started') {
      const last = this.lastApplied(scope) ?? new LastApplied(scope, time);
      this.scopes.set(scopeKey(scope), last);
      last.time = time;
      last.git = record.git ?? last.git;
      for (const resource of record.declared) last.attempt(id, resource);
      return;
    }
    const last = this.lastApplied(scope);
    for (const resource of record.applied) last?.settle(id, resource);
    for (const deed of record.withdrawn ?? []) last?.withdraw(id, deed);
    for (const consent of record.unspent) {
      if (this.spentBy(consent)?.id === id) this.consents.delete(consentKey(consent));
    }
  }

  toCheckpoint(now: number): Pick<Checkpoint, 'scopes' | 'resources' | 'consents'> {
    const oldest = oldestKept(now);
    const isKept = ({ kind, values, attempts }: AppliedResource): boolean =>
      kind !== DEED || ((values ?? attempts?.[0]?.values)?.lastDay ?? '') >= oldest;
    // A renamed folder or remote leaves a history behind. It goes once later ones declare all that it does.
    const declaredLater = new Set<string>();
    const isSuperseded = ({ time, resources }: LastApplied): boolean =>
      time < oldest &&
      [...resources].every(
        ([key, each]) => declaredLater.has(key) || each.kind === CLAIM || each.kind === PROTECTION || !isKept(each),
      );
    const all: LastApplied[] = [];
    for (const last of this.everyLastApplied().reverse()) {
      if (!isSuperseded(last)) all.unshift(last);
      for (const [key, { values }] of last.resources) if (values) declaredLater.add(key);
    }
    return {
      scopes: all.map(({ scope, time, git }) => ({ scope, time, git })),
      resources: all.flatMap(({ resources }, scope) =>
        [...resources.values()].filter(isKept).map((each) => ({ scope, ...each })),
      ),
      consents: this.spent(now),
    };
  }
}
