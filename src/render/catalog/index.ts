// The catalog as Markdown pages: an index, and a page for each owner.

import type { Entry, Estate } from '../../core/catalog.ts';
import { addUp, amountHeading, amountText, sortedGroups, usedHeadings } from '../../core/estate.ts';
import { capitalized, digits } from '../../core/words.ts';
import { codeSpan } from '../markdown.ts';
import { markdownTable } from '../markdown-table.ts';
import { fileStem, INDEX, signature, UNOWNED } from './file-names.ts';
import { link, ownerBodies } from './owner-pages.ts';

/** Each page's Markdown, by its path in the catalog's folder. */
export type Pages = Map<string, string>;

const NO_OWNER = 'No owner';
const LEGEND = 'In a picture, writers are on the left and readers on the right. Names in one box have the same arrows.';

const pageName = (stem: string, index = 0): string => (index === 0 ? `${stem}.md` : `${stem}.${index + 1}.md`);

function totals({ nouns }: Estate, entries: readonly Entry[]): Record<string, string> {
  return Object.fromEntries(
    nouns.flatMap(({ noun, plural }) => {
      const own = entries.filter((entry) => entry.noun === noun);
      const amounts = Object.entries(addUp(own)).map(([name, amount]) => [
        amountHeading(name),
        amountText(name, amount),
      ]);
      return [[capitalized(plural), own.length > 0 ? digits(own.length) : ''], ...amounts];
    }),
  );
}

function indexBody(estate: Estate, owners: readonly { link: string; entries: readonly Entry[] }[]): string {
  if (owners.length === 0) return 'The files declare nothing to list.';
  const all = totals(estate, estate.entries);
  const headings = usedHeadings([all]);
  const row = (name: string, cells: Record<string, string>): string[] => [
    name,
    ...headings.map((heading) => cells[heading] ?? ''),
  ];
  const rows = [...owners.map(({ link, entries }) => row(link, totals(estate, entries))), row('**All**', all)];
  const measured = estate.isMeasured ? ' Sizes and lag are from the cluster.' : '';
  const note = `This is what the files declare, and the access that they grant.${measured} A \`?\` is not known.`;
  return `${note}\n\n${markdownTable(['Owner', ...headings], rows)}`;
}

function estatePages(estate: Estate): Pages {
  const title = estate.cluster === undefined ? 'Catalog' : `Catalog of ${codeSpan(estate.cluster)}`;
  const owners = sortedGroups(estate.entries, ({ about }) => about.owner).map(([owner, entries]) => {
    const stem = owner === null ? UNOWNED : fileStem(owner);
    return {
      owner,
      entries,
      stem,
      link: owner === null ? `[${NO_OWNER}](${pageName(stem)})` : link(owner, pageName(stem)),
    };
  });
  const firstPages = new Map(owners.map(({ owner, stem }) => [owner, pageName(stem)]));
  const pages: Pages = new Map([[INDEX, `# ${title}\n\n${indexBody(estate, owners)}\n`]]);
  for (const { owner, entries, stem } of owners) {
    const bodies = ownerBodies(estate, entries, ({ about }) =>
      about.owner === owner || about.owner === null ? undefined : firstPages.get(about.owner),
    );
    bodies.forEach((body, index) => {
      const numbers = bodies.map((_, other) =>
        other === index ? `**${other + 1}**` : `[${other + 1}](${pageName(stem, other)})`,
      );
      const top = [
        `# ${owner === null ? NO_OWNER : codeSpan(owner)}`,
        `[${title}](${INDEX})${bodies.length > 1 ? ` · Page ${numbers.join(' ')}` : ''}`,
        ...(body.includes('\n```mermaid\n') ? [LEGEND] : []),
      ];
      pages.set(pageName(stem, index), `${top.join('\n\n')}\n${body}`);
    });
  }
  return pages;
}

/** Several clusters get a folder each. */
function clusterPages(estates: readonly Estate[]): Pages {
  const pages: Pages = new Map();
  const links = estates.map((estate) => {
    const { cluster = '' } = estate;
    const folder = fileStem(cluster);
    for (const [path, text] of estatePages(estate)) pages.set(`${folder}/${path}`, text);
    return `- ${link(cluster, `${folder}/${INDEX}`)}\n`;
  });
  return pages.set(INDEX, `# Catalog\n\nThe files as each cluster sees them:\n\n${links.join('')}`);
}

export function catalogPages(estates: readonly Estate[]): Pages {
  const pages = estates.length === 1 ? estatePages(estates[0] as Estate) : clusterPages(estates);
  return new Map(Array.from(pages, ([path, text]) => [path, `${signature(path)}\n\n${text}`]));
}
