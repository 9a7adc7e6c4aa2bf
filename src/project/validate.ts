import { withDetail } from '../core/finding.ts';
import { type Finding, makePlan, type Plan } from '../core/plan.ts';
import { faultsOf } from '../core/planning/plan.ts';
import { type Origin, sourceOf } from '../core/source.ts';
import { listOf } from '../core/words.ts';
import { type Declaration, patternsOf } from '../files/declaration.ts';
import { KINDS } from '../resources/index.ts';
import { chooseAll, inFileOrder, type Selection, withExcerpts } from './project.ts';
import { resolve } from './resolve.ts';

/** Every check that needs no cluster, as each cluster would see the files. A fault that they share is reported once. */
export async function validateDeclaration(declaration: Declaration, selection: Selection): Promise<Plan> {
  const clusters =
    patternsOf(selection.cluster).length > 0 ? chooseAll(declaration, selection.cluster) : declaration.clusters;
  const found = new Map<string, { finding: Finding; on: string[] }>();
  const topics = new Set<Origin>();
  for (const cluster of clusters.length > 0 ? clusters : [undefined]) {
    const { desired, findings } = await resolve(declaration, { cluster, vars: { ...selection.vars } });
    for (const { origin } of desired.topics.values()) topics.add(origin);
    for (const finding of [...findings, ...(await faultsOf(KINDS, desired, Date.now()))]) {
      // A name with a variable in it differs from cluster to cluster, and is still the same topic.
      const topic = finding.kind === 'topic' ? desired.topics.get(finding.resource ?? '') : undefined;
      const which = topic
        ? [finding.message.replaceAll(topic.name, ''), sourceOf(topic.origin)]
        : [finding.message, finding.resource];
      const key = JSON.stringify([finding.code, finding.level, which, finding.source]);
      if (!found.get(key)?.on.push(cluster ?? '')) found.set(key, { finding, on: [cluster ?? ''] });
    }
  }
  const findings = [...found.values()].map(({ finding, on }) =>
    on.length >= clusters.length ? finding : withDetail(finding, `This applies on ${listOf(on, 9)}`),
  );
  const checked = {
    topics: topics.size,
    files: declaration.sources.length,
    clusters: clusters.flatMap((name) => name ?? []),
  };
  return withExcerpts(
    { ...makePlan('validate', [], inFileOrder([...declaration.findings, ...findings])), checked },
    declaration,
  );
}
