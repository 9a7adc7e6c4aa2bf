import picomatch from 'picomatch/posix.js';
import type { Globs } from '../core/desired.ts';
import { fail } from '../core/finding.ts';
import { listAt, valueAt } from '../core/group-by.ts';
import { digits } from '../core/words.ts';

const MOST_SPELLED_OUT = 4_000_000;
const MOST_WITH_SAME_ENDS = 1000;
const INNERMOST_CHOICE = /\{([^{},]*,[^{}]*)\}/;
const WILDCARD = /[*?[\]]/;
const STARS_OUTSIDE_RANGES = /\*(?![^[\]]*\])/;

/** Names are not paths, so what is special in one is swapped for a private character, in patterns and names alike. */
function asText(text: string): string {
  return text.replace(/[/\\(){}|+!@"^$.\n\r]/g, (special) => String.fromCharCode(0xe000 + special.charCodeAt(0)));
}

/** Each pattern once for every choice in its braces, beside the pattern as written. */
function* spellOut(patterns: readonly string[], read: Reading): Generator<[glob: string, pattern: string]> {
  let spelled = 0;
  for (const pattern of patterns) {
    const open = [read(pattern)];
    for (let glob = open.pop(); glob !== undefined; glob = open.pop()) {
      const choice = INNERMOST_CHOICE.exec(glob);
      if (!choice) yield [glob, pattern];
      for (const word of choice?.[1]?.split(',') ?? []) {
        spelled += glob.length;
        open.push(glob.replace(INNERMOST_CHOICE, () => word));
      }
      if (spelled <= MOST_SPELLED_OUT) continue;
      const message = `The braces in these patterns stand for more than ${digits(MOST_SPELLED_OUT)} characters`;
      fail('limit', message, { hint: 'Write * or a range such as [a-z] for some of the choices' });
    }
  }
}

/**
 * What lies between two stars has one length, so its first occurrence is as good as any. A lookahead keeps it there:
 * trying the later ones too would take time that grows by a power with each star.
 */
function regexOf(glob: string): RegExp {
  const [first, ...pieces] = asText(glob)
    .replace(/\*+/g, '*')
    .replaceAll(asText('[!'), '[^')
    .split(STARS_OUTSIDE_RANGES)
    .map((piece) => piece && picomatch.makeRe(piece, { contains: true, literalBrackets: false }).source);
  const last = pieces.pop();
  const between = pieces.map((piece, index) => `(?=(?<p${index}>.*?${piece}))\\k<p${index}>`).join('');
  return new RegExp(`^${first}${between}${last === undefined ? '' : `.*${last}`}$`, 's');
}

/** For a name that is known to start and end as the glob does. With one star between, only its length is left to check. */
function testOf(glob: string): (name: string) => boolean {
  if (!WILDCARD.test(glob.replace('*', ''))) return (name) => name.length >= glob.length - 1;
  const regex = regexOf(glob);
  return (name) => regex.test(asText(name));
}

/** Values by the text that a name has at one of its ends. */
export class EndIndex<T> extends Map<string, T> {
  readonly lengths = new Set<number>();

  override set(end: string, value: T): this {
    this.lengths.add(end.length);
    return super.set(end, value);
  }

  find(name: string, side: 'start' | 'end'): T[] {
    const found: T[] = [];
    for (const length of this.lengths) {
      if (length > name.length) continue;
      const value = this.get(side === 'start' ? name.slice(0, length) : name.slice(name.length - length));
      if (value) found.push(value);
    }
    return found;
  }
}

/** Values by the text that a glob without braces has before its first wildcard and after its last. */
class GlobIndex<T> {
  private readonly byStart = new EndIndex<EndIndex<T[]>>();

  listFor(glob: string): T[] {
    const pieces = glob.split(WILDCARD);
    const byEnd = valueAt(this.byStart, pieces[0] ?? '', () => new EndIndex());
    return listAt(byEnd, pieces.at(-1) ?? '');
  }

  /** The lists of the globs that start and end as this name does. */
  find(name: string): T[][] {
    return this.byStart.find(name, 'start').flatMap((byEnd) => byEnd.find(name, 'end'));
  }
}

type Reading = (pattern: string) => string;
type Candidate = { readonly glob: string; readonly pattern: string; test?: (name: string) => boolean };

const asWritten: Reading = (pattern) => pattern;

/** A name is tried only against the patterns that start and end as it does, so a long list costs no more than a short one. */
function finder(patterns: readonly string[], read: Reading): (name: string) => string[] {
  const literals = new Map<string, string[]>();
  const index = new GlobIndex<Candidate>();
  for (const [glob, pattern] of spellOut([...new Set(patterns)], read)) {
    if (!WILDCARD.test(glob)) {
      listAt(literals, glob).push(pattern);
      continue;
    }
    if (index.listFor(glob).push({ glob, pattern }) <= MOST_WITH_SAME_ENDS) continue;
    const message = `More than ${digits(MOST_WITH_SAME_ENDS)} patterns differ only between their first and last wildcard`;
    fail('limit', message, { hint: 'Spell out how the names start or end' });
  }
  return (name) => {
    const found = [...(literals.get(name) ?? [])];
    for (const candidates of index.find(name)) {
      for (const candidate of candidates) {
        candidate.test ??= testOf(candidate.glob);
        if (candidate.test(name)) found.push(candidate.pattern);
      }
    }
    return found;
  };
}

/** `*`, `?`, `[a-z]`, `[!a-z]` and `{a,b}` are special; all else is text. */
export function compileGlobs(patterns: readonly string[]): Globs {
  const matching = finder(patterns, asWritten);
  let asRegex: Globs['matching'] | undefined;
  return {
    patterns,
    matching,
    matches: (name) => matching(name).length > 0,
    matchingAsRegex(name) {
      asRegex ??= finder(
        patterns.filter((pattern) => pattern.includes('.*')),
        (pattern) => pattern.replaceAll('.*', '*'),
      );
      return asRegex(name);
    },
  };
}

/**
 * For many items with globs of their own, such as rules. It finds those that may match one of some names, in their order,
 * so that the rest need not be tried. An item without globs may match any name.
 */
export function shortlister<T>(
  items: readonly T[],
  globsOf: (item: T) => Globs | undefined,
): (names: readonly string[]) => readonly T[] {
  if (!items.some(globsOf)) return () => items;
  const index = new GlobIndex<number>();
  const unlimited: number[] = [];
  for (const [place, item] of items.entries()) {
    const globs = globsOf(item);
    if (!globs) unlimited.push(place);
    for (const [glob] of spellOut([...new Set(globs?.patterns)], asWritten)) index.listFor(glob).push(place);
  }
  return (names) =>
    [...new Set(unlimited.concat(...names.flatMap((name) => index.find(name))))]
      .sort((left, right) => left - right)
      .map((place) => items[place] as T);
}

/** The pattern once for every choice in its braces. */
export function withoutBraces(pattern: string): string[] {
  return Array.from(spellOut([pattern], asWritten), ([glob]) => glob);
}

/** What every match of a glob without braces starts with. */
export function plainStartOf(glob: string): string {
  return glob.split(WILDCARD, 1)[0] ?? '';
}

export function hasWildcards(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}
