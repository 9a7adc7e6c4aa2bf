import type { Cluster } from '../model/cluster.ts';
import { fail } from '../model/finding.ts';
import type { SharedFlags } from './flags.ts';
import { onCluster, openProject, readPathsIfAny } from './session.ts';

/** For a command whose result is no plan, so that the other formats have nothing to draw from. */
export function requireTextOrJson(command: string, { format }: SharedFlags): void {
  if (format !== 'text' && format !== 'json') {
    fail('usage', `kplan ${command} has no ${format} format`, { hint: 'Use --format text or --format json' });
  }
}

/** Connects for a command that takes only its login from the files. Given an address and no cluster, it reads none. */
export async function onLiveCluster<T>(
  flags: SharedFlags,
  use: (cluster: Cluster, name?: string) => Promise<T>,
): Promise<T> {
  const project = await openProject(flags.bootstrapServer && !flags.cluster ? [] : await readPathsIfAny([]), flags);
  return onCluster(project, flags, (cluster) => use(cluster, project.cluster));
}
