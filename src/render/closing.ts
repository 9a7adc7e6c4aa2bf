// What follows the changes: a count of what the plan leaves unsaid, and the consent that would let it go ahead.

import { blockOf } from '../core/consent/block.ts';
import { entriesFor } from '../core/consent/entries.ts';
import { groupBy } from '../core/group-by.ts';
import type { Finding, Plan } from '../core/plan.ts';
import { isIdleConsent } from '../core/planning/standing.ts';
import { count, digits, listOf } from '../core/words.ts';
import { writeInline } from '../files/write-yaml.ts';
import { printableLine } from './printable.ts';
import type { Naming } from './totals.ts';

function revertsDrift({ command, changes }: Plan): boolean {
  return (
    command !== 'drift' && changes.some((change) => [change, ...change.fields].some(({ cause }) => cause === 'drift'))
  );
}

/** A line each for reverted drift, the standing warnings and the idle consents. What several clusters share counts once. */
export function standingLines(plans: readonly Plan[], name: Naming): string[] {
  const all = plans.flatMap(({ findings }) => findings.filter(({ standing }) => standing));
  const once = groupBy(all, ({ code, resource, message, source }) => JSON.stringify([code, resource, message, source]));
  const distinct = Array.from(once.values(), ([finding]) => finding as Finding);
  const warnings = distinct.filter((finding) => !isIdleConsent(finding));
  const consents = distinct.length - warnings.length;
  const codes = [...groupBy(warnings, ({ code }) => code)].map(([code, own]) => `${digits(own.length)} ${name(code)}`);
  return [
    plans.some(revertsDrift) &&
      'This plan reverts drift. To keep a change that was made by hand, pass `--keep-drift` or run `kplan drift --adopt`.',
    warnings.length > 0 &&
      `${count(warnings.length, 'warning is', 'warnings are')} about what this plan leaves alone (${listOf(codes, 3)}). \`kplan audit\` lists them.`,
    consents > 0 &&
      `${count(consents, 'consent is', 'consents are')} spent or expired. \`kplan audit\` lists them, and \`kplan allow --prune\` removes them.`,
  ].filter((line) => typeof line === 'string');
}

export const HOW_TO_ALLOW = 'To go ahead, run `kplan allow --reason TEXT`';

/** No consent gets a plan past an error. */
export function howToAllow(plans: readonly Plan[]): string {
  const hasError = plans.some(({ findings }) => findings.some(({ level }) => level === 'error'));
  return hasError ? HOW_TO_ALLOW.replace('run', 'first correct the errors. Then run') : HOW_TO_ALLOW;
}

/** The YAML that allows every blocked loss of these plans, and no other. None if nothing can be allowed. */
export function consentLines(plans: readonly Plan[]): string[] {
  const losses = plans.flatMap(({ findings }) => findings.filter(({ level, token }) => level === 'blocked' && token));
  if (losses.length === 0) return [];
  const [, ...entries] = blockOf(entriesFor(losses));
  const loose = losses.filter((loss) => entriesFor([loss]).length === 0).map(({ token }) => token as string);
  const flag = losses.length === 1 && loose.length === 0 ? [`# For one run: --allow ${losses[0]?.token}`] : [];
  return [...flag, 'allow:', ...entries, ...loose.map((token) => `  - ${writeInline(token)}`)].map(printableLine);
}
