import type { Entry, Estate, Peer } from '../../core/catalog.ts';
import { labelsText, usedHeadings } from '../../core/estate.ts';
import { capitalized } from '../../core/words.ts';
import { codeSpan } from '../markdown.ts';
import { markdownRow, markdownTable, prose } from '../markdown-table.ts';
import { narrowest } from './peers.ts';
import { pictures } from './picture.ts';

/** GitLab draws 50 pictures on a page, and GitHub shows 500 KiB of a README. */
const MOST_PICTURES = 40;
const MOST_BYTES = 300_000;
const MOST_PEERS = 20;

/** Where an entry's owner has its first page. Nothing, if that is the page at hand. */
export type LinkTo = (entry: Entry) => string | undefined;

/** A line of Markdown, with the blocks that must stand above it on its page. */
interface Line {
  readonly heading: string;
  readonly picture?: string;
  readonly tableHead: string;
  readonly row: string;
}

export const link = (name: string, path: string): string => `[${codeSpan(name)}](${path})`;

function peersCell(peers: readonly Peer[], linkTo: LinkTo): string {
  const { shown, rest } = narrowest(peers, MOST_PEERS);
  const names = shown.map(({ name, note, entry }) => {
    const path = entry && linkTo(entry);
    return (path ? link(name, path) : codeSpan(name)) + (note ? ` (${prose(note)})` : '');
  });
  return [...names, ...rest].join(', ');
}

function cellsOf({ about, cells, peers }: Entry, linkTo: LinkTo): Record<string, string> {
  const texts = {
    Description: about.description?.trim().replace(/\s+/g, ' ') ?? '',
    Labels: labelsText(about),
    ...cells,
  };
  return Object.fromEntries([
    ...Object.entries(texts).map(([heading, text]) => [heading, prose(text)]),
    ...Object.entries(peers).map(([heading, list]) => [heading, peersCell(list, linkTo)]),
  ]);
}

function linesOf({ noun, plural }: Estate['nouns'][number], entries: readonly Entry[], linkTo: LinkTo): Line[] {
  const heading = `## ${capitalized(plural)}`;
  const cells = new Map(entries.map((entry) => [entry, cellsOf(entry, linkTo)]));
  const headings = usedHeadings([...cells.values()]);
  const tableHead = markdownTable([capitalized(noun), ...headings], []);
  const groups = entries.some(({ isDrawn }) => isDrawn) ? pictures(entries) : [{ entries }];
  return groups.flatMap(({ source, entries: drawn }) => {
    const picture = source && `\`\`\`mermaid\n${source}\n\`\`\``;
    return drawn.map((entry) => {
      const row = markdownRow([codeSpan(entry.name), ...headings.map((name) => cells.get(entry)?.[name] ?? '')]);
      return { heading, picture, tableHead, row };
    });
  });
}

/** The Markdown of one owner's entries: each picture with a table below it, on as many pages as that takes. */
export function ownerBodies(estate: Estate, entries: readonly Entry[], linkTo: LinkTo): string[] {
  const lines = estate.nouns.flatMap((noun) =>
    linesOf(
      noun,
      entries.filter((entry) => entry.noun === noun.noun),
      linkTo,
    ),
  );
  const bodies: string[] = [];
  let page = { text: '', bytes: 0, pictures: 0 };
  let previous: Line | undefined;
  for (const line of lines) {
    const opensPicture = line.picture !== undefined && line.picture !== previous?.picture;
    if (page.bytes > MOST_BYTES || (opensPicture && page.pictures === MOST_PICTURES)) {
      bodies.push(page.text);
      page = { text: '', bytes: 0, pictures: 0 };
      previous = undefined;
    }
    const above: string[] = [];
    if (line.heading !== previous?.heading) above.push(line.heading);
    if (above.length > 0 || line.picture !== previous?.picture) {
      if (line.picture) page.pictures++;
      above.push(...(line.picture ? [line.picture] : []), line.tableHead);
    }
    const text = `${above.map((block) => `\n${block}\n`).join('')}${line.row}\n`;
    page.text += text;
    page.bytes += Buffer.byteLength(text);
    previous = line;
  }
  return [...bodies, page.text];
}
