import { groupBy } from '../core/group-by.ts';
import type { Finding, Plan } from '../core/plan.ts';
import { count } from '../core/words.ts';
import type { Block } from './blocks.ts';
import { byLevel, findingLabel, subjectAndMessage } from './findings.ts';
import { clustersPhrase } from './fold.ts';
import { type Located, locatedFindings } from './items.ts';
import { indent, type Paint } from './paint.ts';
import { printable, printableLine } from './printable.ts';

/** One finding, on each of the clusters that have it. */
type Twins = readonly Located[];

function codeBlock(all: readonly Twins[], paint: Paint): Block {
  const findings = all.map((twins) => twins[0]?.finding as Finding);
  const first = findings[0] as Finding;
  const sameRemedy = findings.every((finding) => finding.hint === first.hint);
  const remedy = ({ hint }: Finding): string[] =>
    hint === undefined ? [] : hint.split('\n').map((line) => paint('cyan', printableLine(line)));
  const items = findings.flatMap((finding, index) => {
    const { source, details = [] } = finding;
    const clusters = clustersPhrase(all[index] as Twins).trim();
    const place = source ? paint('dim', `  ${printable(`${source.file}:${source.line}`)}`) : '';
    const below = [...details.map(printableLine), ...(sameRemedy ? [] : remedy(finding))];
    return [`* ${printable(subjectAndMessage(finding) + (clusters && ` (${clusters})`))}${place}`, ...indent(below, 2)];
  });
  const heading = `${findingLabel(first, paint)}: ${count(findings.length, 'finding')}`;
  return { lines: [heading, ...indent([...items, ...(sameRemedy ? remedy(first) : [])], 2)], changes: [], findings };
}

/** Findings by code, worst first, with a remedy that they share given once. */
export function auditBlocks(plans: readonly Plan[], paint: Paint): Block[] {
  const all = locatedFindings(plans).sort((left, right) => byLevel(left.finding, right.finding));
  const byCode = groupBy(all, ({ finding: { level, code } }) => `${level} ${code}`);
  return Array.from(byCode.values(), (own) => {
    const twins = groupBy(own, ({ finding: { resource, message, details, source } }) =>
      JSON.stringify([resource, message, details, source]),
    );
    return codeBlock([...twins.values()], paint);
  });
}
