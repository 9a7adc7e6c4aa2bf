import { diffArrays, type StructuredPatchHunk } from 'diff';
import { countLeading } from '../../core/bisect.ts';

/** The index of one line in the old text and in the new. */
type Pair = readonly [number, number];

const CONTEXT = 3;
/** Comparing takes time by the square of the changed lines. A stretch with more of them is shown as replaced whole. */
const MOST_COMPARED = 1000;

/** Each line with its index, or with -1 if it is there more than once. */
function placesOf(lines: readonly string[]): Map<string, number> {
  const places = new Map<string, number>();
  for (const [index, line] of lines.entries()) places.set(line, places.has(line) ? -1 : index);
  return places;
}

/** As many as possible of the lines that each text has just once, in the order of both. */
function anchorsOf(before: readonly string[], after: readonly string[]): Pair[] {
  type Chain = { readonly pair: Pair; readonly earlier?: Chain };
  const places = placesOf(after);
  // For each length, the chain of that length that ends earliest.
  const chains: Chain[] = [];
  for (const [line, from] of placesOf(before)) {
    const to = places.get(line) ?? -1;
    if (from < 0 || to < 0) continue;
    const length = countLeading(chains, ({ pair }) => pair[1] < to);
    chains[length] = { pair: [from, to], earlier: chains[length - 1] };
  }
  const anchors: Pair[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.earlier) anchors.push(chain.pair);
  return anchors.reverse();
}

function compareStretch(before: string[], after: string[]): string[] {
  const isMixed = before.length > 0 && after.length > 0;
  const runs = isMixed ? diffArrays(before, after, { maxEditLength: MOST_COMPARED }) : undefined;
  if (!runs) return [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  return runs.flatMap(({ added, removed, value }) => value.map((line) => (added ? '+' : removed ? '-' : ' ') + line));
}

/** Every line of both texts after its mark. Only the stretches between anchors are compared, so many edits stay cheap. */
function markedLines(before: string[], after: string[]): string[] {
  const marked: string[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const [from, to] of [...anchorsOf(before, after), [before.length, after.length]]) {
    for (const line of compareStretch(before.slice(oldAt, from), after.slice(newAt, to))) marked.push(line);
    if (from < before.length) marked.push(` ${before[from]}`);
    [oldAt, newAt] = [from + 1, to + 1];
  }
  return marked;
}

export function hunksBetween(before: string, after: string): StructuredPatchHunk[] {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const marked = markedLines(linesOf(before), linesOf(after));
  const shown = new Uint8Array(marked.length);
  for (const [index, line] of marked.entries()) {
    if (line[0] !== ' ') shown.fill(1, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  }
  const hunks: StructuredPatchHunk[] = [];
  let [oldStart, newStart] = [1, 1];
  for (const [index, line] of marked.entries()) {
    const [isOld, isNew] = [Number(line[0] !== '+'), Number(line[0] !== '-')];
    if (shown[index]) {
      if (!shown[index - 1]) hunks.push({ oldStart, oldLines: 0, newStart, newLines: 0, lines: [] });
      const hunk = hunks.at(-1) as StructuredPatchHunk;
      hunk.lines.push(...(line.endsWith('\n') ? [line.slice(0, -1)] : [line, '\\ No newline at end of file']));
      hunk.oldLines += isOld;
      hunk.newLines += isNew;
    }
    oldStart += isOld;
    newStart += isNew;
  }
  return hunks;
}
