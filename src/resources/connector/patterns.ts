// Which topics a connector's pattern or prefix takes in.

import { countLeading } from '../../core/bisect.ts';
import { valueAt } from '../../core/group-by.ts';
import { byText } from '../../core/words.ts';

/** Many connectors are held against one list of topics, which is sorted once. */
const sortedLists = new WeakMap<readonly string[], readonly string[]>();

/** The text that every match starts with. An alternative could start otherwise, unless it is in a plain group. */
export function startOfMatches(pattern: string): string {
  if (pattern.replace(/\([\w|.-]*\)/g, '').includes('|') || pattern.includes('${')) return '';
  const [, start = ''] = /^\^?((?:(?:[\w-]|\\[._-]|\[\.\])(?![?*{]))*)/.exec(pattern) ?? [];
  return start.replace(/[\\[\]]/g, '');
}

export function startingWith(prefix: string, topics: readonly string[]): string[] {
  const sorted = valueAt(sortedLists, topics, () => topics.toSorted(byText));
  return sorted.slice(
    countLeading(sorted, (topic) => topic < prefix),
    countLeading(sorted, (topic) => topic < prefix || topic.startsWith(prefix)),
  );
}

/** A pattern that only Java can read is taken to match. */
export function matching(pattern: string, topics: readonly string[]): string[] {
  try {
    const expression = new RegExp(`^(?:${pattern.replace(/\\([-_])/g, '[$1]')})$`, 'u');
    return startingWith(startOfMatches(pattern), topics).filter((topic) => expression.test(topic));
  } catch {
    return [...topics];
  }
}
