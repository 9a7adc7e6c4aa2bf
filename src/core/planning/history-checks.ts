// The losses that only the history shows, and what the gate learns from it.
import type { GateOptions } from '../consent/gate.ts';
import { DAYS_TO_RUN } from '../consent/tokens.ts';
import { about, changeKey, inWords } from '../fields.ts';
import { blocked, unseen, warning } from '../finding.ts';
import type { LastApplied } from '../journal/last-applied.ts';
import { hasForkedFrom, isOlder } from '../journal/lineage.ts';
import type { Past } from '../journal/past.ts';
import type { Kinds } from '../kinds.ts';
import type { Known } from '../known.ts';
import type { Change, Finding } from '../plan.ts';

const SHORT_ID = 12;

interface Undone {
  readonly ours: string;
  readonly applied: string;
  readonly time: string;
}

/** An apply from a commit that the files lack. Files that declare just what it applied undo nothing. */
function undoneIn({ files: { git, declared }, last, since }: Past, lacks: typeof isOlder): Undone | undefined {
  if (!git) return undefined;
  const own = new Set(declared.map(changeKey));
  const isUndone = (applied: LastApplied): boolean => {
    // Under other paths, only what both declare can be compared.
    const isShared = (key: string): boolean => applied === last || (own.has(key) && applied.resources.has(key));
    return applied.differences(declared, (resource) => isShared(changeKey(resource))).length > 0;
  };
  const undone = [last, ...since].find((applied) => applied?.git && lacks(git, applied.git) && isUndone(applied));
  if (!undone?.git) return undefined;
  return { ours: git.commit.slice(0, SHORT_ID), applied: undone.git.commit.slice(0, SHORT_ID), time: undone.time };
}

export function rollbackIn(past: Past): Finding | undefined {
  const undone = undoneIn(past, isOlder);
  if (!undone) return undefined;
  const { ours: older, applied: newer } = undone;
  const message = `The files are from commit ${older}, which is older than ${newer}, applied at ${undone.time}`;
  const hint = 'Bring this checkout up to date. To go back, revert the later commits and apply that';
  return blocked('rollback', 'files', `${newer}..${older}`, message, { hint });
}

/** A stale checkout with a commit of its own looks just like an amended or squashed commit, so it cannot be blocked. */
export function forkIn(past: Past): Finding | undefined {
  const undone = undoneIn(past, hasForkedFrom);
  if (!undone) return undefined;
  const message = `This checkout lacks commit ${undone.applied}, applied at ${undone.time}, so the plan may undo what that apply made`;
  const hint = 'Pull or rebase, and plan again. If that commit was only amended or squashed, go on';
  return warning('rollback', message, { hint });
}

function overwrittenDrift(kinds: Kinds, change: Change): Finding[] {
  const { wording, planning } = kinds.of(change);
  return (change.action === 'update' ? change.fields : []).flatMap((field) => {
    if (field.base === undefined || planning?.isNeverKept?.(field, change)) return [];
    const [key, was, live, declared] = inWords(wording, field.path, field.base, field.before, field.after);
    const message = `${key} was changed by hand from ${was} to ${live}, and this edit would make it ${declared}`;
    const hint = `To keep it, ${wording.isText?.(field.path) ? 'merge what the diff removes into the file' : `declare it as ${live}`}`;
    return blocked('overwrites-drift', change.name, `${key}=${live}..${declared}`, message, {
      ...about(change, field),
      hint,
    });
  });
}

export function checkHistory(
  kinds: Kinds,
  changes: readonly Change[],
  past: Known<Past>,
  keepDrift: boolean | undefined,
): Finding[] {
  const overwritten = keepDrift ? changes.flatMap((change) => overwrittenDrift(kinds, change)) : [];
  if (!past.known) return past.why === 'no-answer' ? [...overwritten, unseen('the journal', past)] : overwritten;
  const rollback = changes.length > 0 ? (rollbackIn(past.value) ?? forkIn(past.value)) : undefined;
  return [...overwritten, ...(rollback ? [rollback] : []), ...past.value.warnings];
}

/** Without a journal, no consent is known to be spent, and so a new one ends sooner. */
export function spendingIn(past: Known<Past>): Pick<GateOptions, 'spentBy' | 'daysToRun'> {
  if (!past.known) return { daysToRun: DAYS_TO_RUN.withoutJournal };
  return { spentBy: (consent) => past.value.history.spentBy(consent), daysToRun: DAYS_TO_RUN.withJournal };
}
