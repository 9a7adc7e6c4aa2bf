import { existsSync } from 'node:fs';
import type { Cluster } from '../core/backend.ts';
import { PLAIN_DIFF } from '../core/kind.ts';
import type { Plan, Recheck } from '../core/plan.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { MAX_FILE_BYTES } from '../files/limits.ts';
import { DEFAULT_PATHS, readSources, type SourceText } from '../files/sources.ts';
import { withHeadStart } from '../project/head-start.ts';
import { type ConnectionOptions, type Project, soundProject, withCluster } from '../project/project.ts';
import type { PlanChoices } from '../project/run.ts';
import { plansOf, projectsOf } from '../project/several.ts';
import type { PlanFlags, SharedFlags } from './flags.ts';
import { say } from './output.ts';

async function stdin(): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_FILE_BYTES) break;
  }
  return Buffer.concat(chunks);
}

export function readPaths(paths: readonly string[]): Promise<SourceText[]> {
  return readSources(paths, { cwd: process.cwd(), stdin });
}

export function connectionOf(flags: SharedFlags): ConnectionOptions {
  const { bootstrapServer: bootstrap, commandConfig, timeout: timeoutMs, verbose, lock, journal } = flags;
  return { bootstrap, commandConfig, timeoutMs, lock, journal, env: process.env, log: verbose ? say : undefined };
}

/** Loads the files for one cluster, or throws all their errors. */
export function openProject(sources: readonly SourceText[], flags: SharedFlags): Promise<Project> {
  return soundProject(parseDeclaration(sources), { cluster: flags.cluster, vars: flags.var });
}

/** Loads the files for each chosen cluster. A cluster's own errors are left for its part of the run. */
export function openProjects(sources: readonly SourceText[], flags: SharedFlags): Promise<Project[]> {
  return projectsOf(parseDeclaration(sources), { cluster: flags.cluster, vars: flags.var });
}

/** For a command that needs no files, yet takes the login from them where they exist. */
export async function readPathsIfAny(paths: readonly string[]): Promise<SourceText[]> {
  return paths.length > 0 || DEFAULT_PATHS.some((path) => existsSync(path)) ? readPaths(paths) : [];
}

export function onCluster<T>(
  project: Project,
  flags: SharedFlags,
  use: (cluster: Cluster) => Promise<T>,
  saved?: Recheck,
): Promise<T> {
  return withCluster(project, connectionOf(flags), use, saved);
}

/** A plan or a report from each cluster, side by side. */
export function onClusters(
  command: Plan['command'],
  projects: readonly Project[],
  flags: SharedFlags,
  use: (cluster: Cluster, project: Project) => Promise<Plan>,
): Promise<Plan[]> {
  return plansOf(command, projects, connectionOf(flags), use);
}

/** As `openProjects` and then `onClusters`, but each cluster is already being read while the files are resolved. */
export function compareClusters(
  command: 'plan' | 'drift',
  sources: readonly SourceText[],
  flags: SharedFlags & Pick<PlanFlags, 'rebalance'>,
  use: (cluster: Cluster, project: Project) => Promise<Plan>,
): Promise<Plan[]> {
  const diffing = { ...PLAIN_DIFF, listUndeclared: command === 'drift', rebalance: flags.rebalance ?? false };
  const selection = { cluster: flags.cluster, vars: flags.var };
  return withHeadStart(parseDeclaration(sources), selection, connectionOf(flags), diffing, (projects) =>
    onClusters(command, projects, flags, use),
  );
}

/** What the flags ask of each cluster's plan. */
export async function choicesOf(
  flags: PlanFlags,
  paths: readonly string[],
): Promise<(project: Project) => Promise<PlanChoices>> {
  const { allow, target: targets, rebalance, rotate, keepDrift, throttle } = flags;
  const older = flags.base === undefined ? undefined : (await import('./older.ts')).olderAtRef(flags.base, paths);
  return async (project) => ({ allow, targets, rebalance, rotate, base: await older?.(project), keepDrift, throttle });
}
