// Where the files of a run come from, as the journal records it.
import { execFile } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { declaredIn } from '../core/journal/declared.ts';
import type { Git, RecordedResource } from '../core/journal/record.ts';
import type { AppliedFiles } from '../core/plan.ts';
import { byText } from '../core/words.ts';
import type { Environment } from '../files/secrets.ts';
import { KINDS } from '../resources/index.ts';
import type { Project } from './project.ts';

/** Enough to know an older commit by, where a shallow clone of it lacks the newer one. */
const ANCESTORS = 50;
const SHORT_ID = 12;
/** How many clones of clones are followed to their source. */
const LOCAL_REMOTES = 4;
const REMOTE =
  /^(?:[a-z][\w+]*:\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?\/|(?:[^/@]*@)?([^/:]{2,}):\/?)([^?#]*?)(?:\.git)?\/*(?:[?#].*)?$/i;

/** What git printed, or undefined where it failed, is not installed or has no repository. */
function git(cwd: string, ...args: string[]): Promise<string | undefined> {
  return new Promise((done) => {
    execFile('git', ['--no-optional-locks', '--literal-pathspecs', ...args], { cwd }, (failure, output) =>
      done(failure ? undefined : output.trim()),
    );
  });
}

/** Host and path, which are the same over SSH and HTTPS, and hold no login. */
export function remoteName(url: string): string | undefined {
  const [, host, sshHost, path] = url.startsWith('file:') ? [] : (REMOTE.exec(url) ?? []);
  return path === undefined ? undefined : `${host ?? sshHost}/${path}`.toLowerCase();
}

/** The same in every clone: the remote, or without one the first commit. */
async function repositoryAt(root: string, depth = 0): Promise<string> {
  const remotes = (await git(root, 'config', '--get-regexp', '^remote\\..*\\.url$'))?.split('\n') ?? [];
  const url = (remotes.find((line) => line.startsWith('remote.origin.url ')) ?? remotes[0])?.replace(/^\S+ /, '');
  if (url === undefined)
    return (await git(root, 'rev-list', '--first-parent', '--max-parents=0', 'HEAD', '--')) ?? root;
  const source = resolve(root, url.replace(/^file:\/\//, ''));
  return remoteName(url) ?? (existsSync(source) && depth < LOCAL_REMOTES ? repositoryAt(source, depth + 1) : source);
}

async function commitAt(folder: string, paths: readonly string[] | undefined): Promise<Git | undefined> {
  const [log, status] = await Promise.all([
    git(folder, 'log', '--no-show-signature', `-${ANCESTORS + 1}`, '--format=%H%x00%ct%x00%an <%ae>', 'HEAD', '--'),
    paths && git(folder, 'status', '--porcelain', '--untracked-files=normal', '--', ...paths),
  ]);
  const [[commit, time, author] = [], ...older] = (log ?? '').split('\n').map((line) => line.split('\0'));
  if (!commit) return undefined;
  const ancestors = older.map(([id = '']) => id.slice(0, SHORT_ID));
  return { commit, author, time: Number(time), ancestors, dirty: status !== '' };
}

/**
 * One set of files can declare different resources on one cluster. A variable whose value is in no name only edits the
 * same ones, and may be a secret.
 */
function variantOf({ declaration, cluster, vars }: Project, declared: readonly RecordedResource[]): string | undefined {
  const values = Object.entries(vars)
    .filter(([, value]) => declared.some(({ name }) => name.includes(value)))
    .map(([name, value]) => `${name}=${value}`);
  return [...(declaration.clusters.length > 1 ? [cluster] : []), ...values.sort(byText)].join(' ') || undefined;
}

/** Only the folder is resolved, since a link to a file elsewhere still belongs to this repository. */
function realPath(path: string): string {
  return existsSync(dirname(path)) ? join(realpathSync(dirname(path)), basename(path)) : path;
}

export async function filesOf(project: Project): Promise<AppliedFiles> {
  const { sources } = project.declaration;
  const given = [...new Set(sources.map(({ from, path }) => from ?? path))].map(realPath).sort(byText);
  const [first = resolve('none')] = given;
  const folder = statSync(first, { throwIfNoEntry: false })?.isDirectory() ? first : dirname(first);
  const areFiles = sources.length > 0 && sources.every(({ from }) => from !== undefined);
  const finding = git(folder, 'rev-parse', '--show-toplevel');
  const [root, repository, commit, declared] = await Promise.all([
    finding,
    finding.then((found) => (found ? repositoryAt(found) : '')),
    commitAt(folder, areFiles ? given : undefined),
    declaredIn(KINDS, project.desired),
  ]);
  const paths = given.map((path) => (root ? relative(root, path) || '.' : path).replaceAll(sep, '/'));
  const scope = { repository, paths, variant: variantOf(project, declared) };
  return { scope, git: commit, declared, time: new Date().toISOString() };
}

/** The address of the CI run that this is, if it is one. */
export function runOf(env: Environment): string | undefined {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id } = env;
  if (server && repository && id) return `${server}/${repository}/actions/runs/${id}`;
  const url = env.CI_JOB_URL || env.BUILDKITE_BUILD_URL || env.CIRCLE_BUILD_URL || env.BUILD_URL;
  return url?.replace(/\/\/[^/]*@/, '//') || undefined;
}
