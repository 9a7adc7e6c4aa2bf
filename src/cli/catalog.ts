import { join } from 'node:path';
import type { Estate } from '../core/catalog.ts';
import { KplanError } from '../core/finding.ts';
import { count } from '../core/words.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { survey, writeCatalog } from '../project/catalog/index.ts';
import { chooseAll, type Project, soundProject } from '../project/project.ts';
import { INDEX } from '../render/catalog/file-names.ts';
import { choosesCluster, type SharedFlags } from './flags.ts';
import { requireFormat } from './output.ts';
import { onCluster, readPaths } from './session.ts';
import { printSummary } from './summary.ts';

interface CatalogFlags extends SharedFlags {
  readonly out: string;
  readonly offline?: boolean;
}

/** `-c` also says whose view of the files is meant, so a cluster that is out of reach only leaves the figures out. */
async function surveyLive(project: Project, flags: CatalogFlags): Promise<Estate> {
  try {
    return await onCluster(project, flags, (cluster) => survey(project, cluster));
  } catch (cause) {
    if (!(cause instanceof KplanError) || flags.bootstrapServer) throw cause;
    if (cause.findings.some(({ code }) => code === 'wrong-cluster')) throw cause;
    const findings = cause.findings.map((finding) => ({
      ...finding,
      level: 'warning' as const,
      message: `Sizes and lag are left out. ${finding.message}`,
      hint: [finding.hint, 'With --offline, no cluster is asked'].filter(Boolean).join('\n'),
    }));
    return { ...(await survey(project)), findings };
  }
}

export async function catalogCommand(paths: string[], flags: CatalogFlags): Promise<number> {
  requireFormat('catalog', flags);
  const declaration = parseDeclaration(await readPaths(paths));
  const isChosen = choosesCluster(flags) || flags.bootstrapServer;
  const clusters =
    !isChosen && declaration.clusters.length > 1 ? declaration.clusters : chooseAll(declaration, flags.cluster);
  const isLive = !flags.offline && clusters.length === 1 && (isChosen || process.env.KAFKA_BOOTSTRAP_SERVERS);
  const estates: Estate[] = [];
  for (const cluster of clusters) {
    const project = await soundProject(declaration, { cluster, vars: flags.var });
    estates.push(await (isLive ? surveyLive(project, flags) : survey(project)));
  }
  const report = writeCatalog(flags.out, estates);
  const removed = report.removed.length > 0 ? `, and removed ${count(report.removed.length, 'stale page')}` : '';
  const summary = `Wrote ${count(report.pages.length, 'page')}${removed}. Start at ${join(flags.out, INDEX)}`;
  printSummary('catalog', flags, report, [summary]);
  return 0;
}
