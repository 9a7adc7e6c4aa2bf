import { warning } from '../core/finding.ts';
import { refuses } from '../core/plan.ts';
import { describeSource } from '../core/source.ts';
import { type Declaration, parseDeclaration } from '../files/declaration.ts';
import { sourcesAtRef } from '../project/git-sources.ts';
import { type Project, projectOf } from '../project/project.ts';
import type { Older } from '../project/run.ts';

/** The older files as the same cluster saw them. Their faults must not block the edit that mends them. */
export async function olderProject(declaration: Declaration, { cluster, vars }: Project): Promise<Older> {
  const knewCluster = cluster === undefined ? declaration.clusters.length <= 1 : declaration.clusters.includes(cluster);
  const relevant = knewCluster || declaration.clusters.length === 0 ? declaration : parseDeclaration([]);
  const older = await projectOf(relevant, { cluster: knewCluster ? cluster : undefined, vars });
  const fault = older.findings.find(refuses);
  if (!fault) return { ...older, findings: [] };
  const details = [`${fault.source ? `${describeSource(fault.source)}: ` : ''}${fault.message}`];
  return {
    ...older,
    hasErrors: true,
    findings: [warning('base', 'The older files have errors, so only their sound parts were compared', { details })],
  };
}

/** Reads and parses the files at a git ref once, for any number of clusters. */
export function olderAtRef(ref: string, paths: readonly string[]): (project: Project) => Promise<Older> {
  const declaration = parseDeclaration(sourcesAtRef(ref, paths));
  const hint =
    'That is right for new files. If they were moved, move them in a commit of their own, and compare with that';
  const absent = warning('base', `None of these files existed at ${ref}, so every change counts as this edit`, {
    hint,
  });
  return async (project) => {
    const older = await olderProject(declaration, project);
    return declaration.sources.length > 0 ? older : { ...older, findings: [absent] };
  };
}
