import { existsSync } from 'node:fs';
import { DEFAULT_PATHS } from '../files/sources.ts';
import type { Project } from '../project/project.ts';
import { choosesCluster, type SharedFlags } from './flags.ts';
import { openProjects, readPaths } from './session.ts';

/** For a command that takes only its logins from the files. Given an address and no cluster, it reads none. */
export async function openLogins(flags: SharedFlags): Promise<Project[]> {
  const paths = DEFAULT_PATHS.filter((path) => existsSync(path)).slice(0, 1);
  const readsFiles = paths.length > 0 && (!flags.bootstrapServer || choosesCluster(flags));
  return openProjects(readsFiles ? await readPaths(paths) : [], flags);
}
