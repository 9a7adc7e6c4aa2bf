// Parsing the syntax tree is what an edit of a large file takes its time for, and most of that tree is never looked at.
import type { YamlNode } from '../nodes.ts';
import type { Edit } from './edit.ts';

type Span = readonly [start: number, end: number];

/** Where the line before this offset ends, if only indentation lies between. */
function previousLineEnd(text: string, offset: number): number | undefined {
  let at = offset - 1;
  while (text[at] === ' ') at--;
  if (text[at] !== '\n') return undefined;
  return text[at - 1] === '\r' ? at - 1 : at;
}

/** Adds each run of whole lines that holds only entries with no edit. The entries on either side of it have none either. */
function addSpans(spans: Span[], text: string, node: YamlNode, edit: Edit | undefined): void {
  if (node.kind !== 'map' || node.flow || node.alias) return;
  const entries = [...node.entries].filter(([, { key, merged }]) => !merged && !key.alias);
  const isIdle = (index: number): boolean => entries[index] !== undefined && !edit?.inside.has(entries[index][0]);
  const endBefore = (index: number): number | undefined => previousLineEnd(text, entries[index]?.[1].key.offset ?? 0);
  for (const [index, [name, { key, value }]] of entries.entries()) {
    const isAmongIdle = isIdle(index - 1) && isIdle(index) && isIdle(index + 1);
    const [above, end] = isAmongIdle ? [endBefore(index), endBefore(index + 1)] : [];
    if (above === undefined || end === undefined) addSpans(spans, text, value, edit?.inside.get(name));
    else spans.push([spans.at(-1)?.[1] === above ? (spans.pop() as Span)[0] : key.offset, end]);
  }
}

/** The text with a comment of the same length in the place of each run of entries that no edit comes near. */
export function skipUnedited(text: string, roots: readonly YamlNode[], edits: ReadonlyMap<unknown, Edit>): string {
  const spans: Span[] = [];
  for (const root of roots) addSpans(spans, text, root, edits.get(root));
  const parts = spans.map(([start, end], index) => text.slice(spans[index - 1]?.[1], start) + '#'.repeat(end - start));
  return parts.join('') + text.slice(spans.at(-1)?.[1]);
}
