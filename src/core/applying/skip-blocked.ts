// `--skip-blocked`: leaves out what cannot be applied, and judges the rest afresh until nothing refuses it.

import { about, changeKey } from '../fields.ts';
import { KplanError, warning } from '../finding.ts';
import { groupBy, listAt, mapAt } from '../group-by.ts';
import type { Diff } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import { type Change, type Finding, makePlan, refuses } from '../plan.ts';
import type { Planned } from '../planning/plan.ts';
import { findingIdentity } from '../planning/standing.ts';
import { describeSource } from '../source.ts';
import { count, listOf } from '../words.ts';
import type { ApplyOptions } from './apply.ts';
import type { Outcome, Proposal } from './routine.ts';

interface Narrowed extends Planned {
  /** The changes that are left out, and what refuses the whole plan. */
  readonly skipped?: Diff;
}

function missingSecrets(changes: readonly Change[], read: ApplyOptions['secret']): Finding[] {
  return changes.flatMap((change) =>
    change.fields.flatMap((field) => {
      try {
        if (field.secret !== undefined) read(field.secret);
        return [];
      } catch (cause) {
        if (!(cause instanceof KplanError)) throw cause;
        return cause.findings.map((finding) => ({ ...finding, ...about(change, field) }));
      }
    }),
  );
}

/**
 * Finds the changes that a finding is about: its resource's, with all of their group. Where the finding points at a line
 * of another kind, such as a default that reaches the resource, that line's changes come first.
 */
export function causeFinder(changes: readonly Change[]): (finding: Finding) => readonly Change[] {
  const byKey = new Map(changes.map((change) => [changeKey(change), change]));
  const byGroup = groupBy(changes, ({ group }) => group);
  const byName = groupBy(changes, ({ name }) => name);
  const byLine = new Map<string, Map<Change['kind'], Change[]>>();
  for (const change of changes) {
    for (const { source } of [change, ...change.fields]) {
      if (source) listAt(mapAt(byLine, describeSource(source)), change.kind).push(change);
    }
  }
  return ({ kind, resource, source }) => {
    if (resource === undefined) return [];
    const own = byKey.get(changeKey({ kind, name: resource }));
    const group = byGroup.get(own?.group ?? resource);
    const onLine = source && byLine.get(describeSource(source));
    if (!group && onLine && !onLine.has(kind as Change['kind'])) return [...onLine.values()].flat();
    return group ?? (own ? [own] : kind === undefined ? (byName.get(resource) ?? []) : []);
  };
}

class Narrowing {
  /** Why each change is left out, by `changeKey`. */
  readonly reasons = new Map<string, string>();
  private readonly kinds: Kinds;
  private readonly all: readonly Change[];

  constructor(kinds: Kinds, all: readonly Change[]) {
    this.kinds = kinds;
    this.all = all;
  }

  readonly keeps = (change: Change): boolean => !this.reasons.has(changeKey(change));

  get kept(): Change[] {
    return this.all.filter(this.keeps);
  }

  get leftOut(): Change[] {
    return this.all.filter((change) => !this.keeps(change));
  }

  /** Leaves out the causes of these findings. If none has a cause that can be told, nothing is safe to keep. */
  leaveOut(findings: readonly Finding[], why: (finding: Finding) => string): void {
    const { kept } = this;
    const causesOf = causeFinder(kept);
    const before = this.reasons.size;
    for (const finding of findings) this.mark(causesOf(finding), why(finding));
    if (this.reasons.size === before) this.mark(kept, why(findings[0] as Finding));
    this.leaveOutDependents();
  }

  private leaveOutDependents(): void {
    for (let size = 0; size < this.reasons.size; ) {
      size = this.reasons.size;
      const { kept, leftOut } = this;
      for (const [{ planning }, own] of this.kinds.split(kept)) {
        const neededBy = planning?.dependency?.(leftOut, own);
        for (const change of own) {
          const needed = neededBy?.(change);
          if (needed)
            this.mark([change], `it depends on the change to ${this.kinds.titleOf(needed)}, which is left out`);
        }
      }
    }
  }

  private mark(changes: readonly Change[], reason: string): void {
    for (const change of changes.filter(this.keeps)) this.reasons.set(changeKey(change), reason);
  }
}

const whyRefused = ({ level, code, token }: Finding): string =>
  level !== 'blocked' ? 'a secret cannot be read' : token ? `consent is missing (${code})` : `it is blocked (${code})`;
const whyUnsafe = ({ code, resource, message }: Finding): string =>
  `it is not safe without the changes that are left out (${code}${resource ? ` on ${resource}` : ''}: ${message})`;

/** Gives the plan as it is if it has an error, or if all of it or none of it can be applied. */
async function withoutBlocked(kinds: Kinds, whole: Planned, secret: ApplyOptions['secret']): Promise<Narrowed> {
  const { plan, judgeOnly } = whole;
  if (!judgeOnly || plan.findings.some(({ level }) => level === 'error')) return whole;
  const findings = [...plan.findings.filter(refuses), ...missingSecrets(plan.changes, secret)];
  if (findings.length === 0) return whole;

  const narrowing = new Narrowing(kinds, plan.changes);
  narrowing.leaveOut(findings, whyRefused);
  // What is said of a resource even with no change at all is not the doing of the changes that remain.
  const unavoidable = new Set((await judgeOnly(() => false)).plan.findings.filter(refuses).map(findingIdentity));
  const foreseen = new Set(plan.findings.map(({ token }) => token));
  while (narrowing.kept.length > 0) {
    const rest = await judgeOnly(narrowing.keeps);
    const causesOf = causeFinder(narrowing.leftOut);
    const remaining = rest.plan.findings.filter(
      (one) => !(unavoidable.has(findingIdentity(one)) && causesOf(one).length > 0),
    );
    // A bare code or a glob would also allow a loss that only the leaving out brings.
    const unsafe = remaining.filter((one) => refuses(one) || (one.allowed && !foreseen.has(one.token)));
    if (unsafe.length > 0) {
      narrowing.leaveOut(unsafe, whyUnsafe);
      continue;
    }
    const changes = narrowing.leftOut.map(
      (change): Change => ({
        ...change,
        leftOut: true,
        status: 'skipped',
        error: `Left out: ${narrowing.reasons.get(changeKey(change))}`,
      }),
    );
    const titles = listOf([...new Set(changes.map((change) => kinds.titleOf(change)))]);
    const remark = warning('left-out', `--skip-blocked leaves out ${count(changes.length, 'change')}, to ${titles}`);
    return {
      ...whole,
      steps: rest.steps,
      spends: rest.spends,
      plan: { ...rest.plan, findings: [...remaining, remark] },
      leftOut: [...(whole.leftOut ?? []), ...changes.map(({ kind, name }) => ({ kind, name }))],
      skipped: { changes, findings },
    };
  }
  return whole;
}

/** Runs an apply of as much of the proposal as is safe. Its report also has what was left out, and why. */
export async function skipBlocked(
  kinds: Kinds,
  proposal: Proposal,
  secret: ApplyOptions['secret'],
  run: (narrowed: Proposal) => Promise<Outcome>,
): Promise<Outcome> {
  // A second judgement takes the place of the first. A recheck sees only what the first one kept.
  const skipped = new Map<keyof Proposal, Diff | undefined>();
  const narrow = async (step: keyof Proposal, whole: Promise<Planned>): Promise<Planned> => {
    const narrowed = await withoutBlocked(kinds, await whole, secret);
    skipped.set(step, narrowed.skipped);
    return narrowed;
  };
  const { report, attempted } = await run({
    judge: (takeLock) => narrow('judge', proposal.judge(takeLock)),
    recheck: (approved) => narrow('recheck', proposal.recheck(approved)),
  });
  const parts = [report, ...skipped.values()].filter((part) => part !== undefined);
  const [changes, findings] = [parts.flatMap(({ changes }) => changes), parts.flatMap(({ findings }) => findings)];
  return { report: { ...report, ...makePlan(report.command, changes, findings, report.cluster) }, attempted };
}
