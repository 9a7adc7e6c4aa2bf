import type { Section } from '../core/showing.ts';
import type { ShowAnswer } from '../project/show.ts';
import { findingLines } from './findings.ts';
import { codeSpan } from './markdown.ts';
import { markdownTable, prose } from './markdown-table.ts';
import { columnWidth, indent, type Paint, plain } from './paint.ts';
import { printableLine } from './printable.ts';

const WIDEST_COLUMN = 70;

function aligned(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printableLine));
  const widths = (cells[0] ?? []).map((_, column) =>
    columnWidth(
      cells.map((row) => row[column] ?? ''),
      WIDEST_COLUMN,
    ),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function sectionLines(section: Section, paint: Paint): string[] {
  if (typeof section === 'string') return [printableLine(section)];
  const lines = aligned([section.headings.map((heading) => heading.toUpperCase()), ...section.rows]);
  return lines.map((line, index) => (index === 0 ? paint('dim', line) : line));
}

const factRows = ({ facts = {} }: ShowAnswer): [string, string][] =>
  Object.entries(facts).filter(([, text]) => text !== '');

export function renderShown(answer: ShowAnswer, paint: Paint): string {
  const { title, sections, shown } = answer;
  const body = [aligned(factRows(answer)), ...sections.map((section) => sectionLines(section, paint))];
  const blocks = [
    ...(title === undefined ? body : [[paint('bold', printableLine(title))], ...body.map((lines) => indent(lines, 2))]),
    ...shown.findings.map((finding) => findingLines(finding, false, paint)),
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

function sectionMarkdown(section: Section): string {
  if (typeof section === 'string') return prose(section);
  const rows = section.rows.map(([name = '', ...rest]) => [codeSpan(name), ...rest.map(prose)]);
  return markdownTable(section.headings, rows);
}

export function renderShownMarkdown(answer: ShowAnswer): string {
  const { title, sections, shown } = answer;
  const facts = factRows(answer).map(([label, text]) => `- **${label}:** ${prose(text)}`);
  const blocks = [
    title === undefined ? '' : `### ${codeSpan(title)}`,
    facts.join('\n'),
    ...sections.map(sectionMarkdown),
    ...shown.findings.map((finding) => indent(findingLines(finding, false, plain), 4).join('\n')),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
