import { compileGlobs, shortlister } from '../../files/globs.ts';
import type { Globs } from '../desired.ts';
import { tokenWord } from '../finding.ts';
import { listAt } from '../group-by.ts';
import type { Entry } from '../plan.ts';
import type { Origin } from '../source.ts';
import { listOf } from '../words.ts';
import { isDeletion, isGlob, spellOut, subjectOf } from './entries.ts';
import { parseToken } from './tokens.ts';

/** One item of `allow:`, which has an origin, or of `--allow`, or of a saved plan. */
export interface Consent {
  readonly value: string | Entry;
  readonly origin?: Origin;
  /** It is written with a variable, so it may stand for other tokens on another cluster. */
  readonly varies?: boolean;
}

/** What a token and an entry have in common. */
export interface Terms {
  /** As tokens spell them. */
  readonly clusters: readonly string[];
  readonly lastDay: string;
  readonly reason?: string;
}

/** A code or a `code:resource` has no terms. */
export function termsOf({ value }: Consent): Terms | undefined {
  if (typeof value !== 'string')
    return { clusters: value.clusters.map(tokenWord), lastDay: value.until, reason: value.reason };
  const token = parseToken(value);
  return token && { clusters: [token.cluster], lastDay: token.lastDay };
}

/** The consent in a message: what it is, and which one. */
export function nameOf({ value }: Consent): [noun: string, text: string] {
  if (typeof value === 'string') return ['token', value];
  return ['entry', `${value.loss} ${listOf(value.change.split(','), 2)} on ${listOf(value.resources, 3)}`];
}

/** The `code:resource:detail` of each resource that the consent gives by name. */
function subjectsOf({ value }: Consent): string[] {
  if (typeof value === 'string') return [parseToken(value)?.subject ?? value];
  return value.resources
    .filter((resource) => !isGlob(resource))
    .map((resource) => spellOut(resource, value.change))
    .map(({ name, change }) => subjectOf(value.loss, name, change));
}

export function globsOf({ change, resources }: Entry): Globs | undefined {
  const globs = isDeletion(change) ? [] : resources.filter(isGlob);
  return globs.length > 0 ? compileGlobs(globs) : undefined;
}

/** Looks up the consents that stand for a subject of a finding, whatever their terms. */
export function finderOf(
  consents: readonly Consent[],
): (finding: { code: string; resource?: string }, subject: string) => Consent[] {
  const named = new Map<string, Consent[]>();
  const globbed = new Map<string, [Globs, Consent][]>();
  for (const consent of consents) {
    const { value } = consent;
    for (const subject of subjectsOf(consent)) listAt(named, subject).push(consent);
    const globs = typeof value !== 'string' && globsOf(value);
    if (globs) listAt(globbed, `${value.loss} ${tokenWord(value.change)}`).push([globs, consent]);
  }
  const shortlists = new Map(Array.from(globbed, ([key, alike]) => [key, shortlister(alike, ([globs]) => globs)]));
  return ({ code, resource = '' }, subject) => {
    const start = subjectOf(code, resource, '');
    const candidates = subject.startsWith(start)
      ? shortlists.get(`${code} ${subject.slice(start.length)}`)?.([resource])
      : [];
    const matched = (candidates ?? []).flatMap(([globs, consent]) => (globs.matches(resource) ? [consent] : []));
    return [...(named.get(subject) ?? []), ...matched];
  };
}
