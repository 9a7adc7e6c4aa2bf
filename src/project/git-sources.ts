import { spawnSync } from 'node:child_process';
import { extname, posix, relative, resolve } from 'node:path';
import { fail } from '../core/finding.ts';
import { valueAt } from '../core/group-by.ts';
import { shownPath } from '../files/paths.ts';
import { DEFAULT_PATHS, decodeSource, isYamlFile, type SourceText } from '../files/sources.ts';
import { tryGit } from './try-git.ts';

const MAX_OUTPUT_BYTES = 1 << 30;

function git(cwd: string, args: readonly string[], input?: string): Buffer {
  const { status, stdout, stderr, error } = spawnSync('git', ['--literal-pathspecs', ...args], {
    cwd,
    input,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  if (status === 0) return stdout;
  return fail('git', `git could not read the older files: ${error?.message ?? stderr.toString().trim()}`, {
    hint: 'Check that every path lies inside the repository',
  });
}

/** The commit that a ref names. A ref is never taken as an option of git. */
export function commitOf(ref: string, cwd = '.'): string | undefined {
  return ref.trim() === ''
    ? undefined
    : tryGit('-C', cwd, 'rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`);
}

function missingRef(ref: string, cwd: string): never {
  const shallow = tryGit('-C', cwd, 'rev-parse', '--is-shallow-repository');
  if (shallow === undefined) {
    fail('git', `"${ref}" cannot be read: this is no git repository, or git is not installed`, {
      hint: 'Run kplan inside a clone of the files',
    });
  }
  const branch = /^origin\/([\w./-]+)$/.exec(ref)?.[1];
  const fetch = branch ? `git fetch --depth=1 origin ${branch}:refs/remotes/origin/${branch}` : 'git fetch --unshallow';
  return shallow === 'true'
    ? fail('git', `This shallow clone does not have "${ref}"`, {
        hint: `Run "${fetch}", or check out with fetch-depth: 0 (GitHub) or GIT_DEPTH: 0 (GitLab)`,
      })
    : fail('git', `git knows no commit "${ref}"`, {
        hint: `Check its spelling, or run "${branch ? fetch.replace(' --depth=1', '') : 'git fetch'}"`,
      });
}

/** The files that a path stands for at a commit, relative to the working folder. */
function filesAt(commit: string, path: string, cwd: string): string[] {
  const start = shownPath(cwd, resolve(cwd, path));
  const names = git(cwd, ['ls-tree', '-r', '-z', '--name-only', commit, '--', start || '.'])
    .toString()
    .split('\0');
  return names.filter(
    (name) => name !== '' && !name.includes('\n') && (name === start || isYamlFile(relative(start, name))),
  );
}

/** The content of each of these at a commit; nothing for one that is no file. */
function blobsAt(commit: string, names: readonly string[], cwd: string): Map<string, Buffer | undefined> {
  const batch = git(
    cwd,
    ['cat-file', '--batch', '--follow-symlinks'],
    names.map((name) => `${commit}:./${name}\n`).join(''),
  );
  let offset = 0;
  return new Map(
    names.map((name) => {
      const start = batch.indexOf('\n', offset) + 1;
      const [, isBlob, size] = /^\w+ (?:(blob) |\w+ )?(\d+)\n$/.exec(batch.toString('latin1', offset, start)) ?? [];
      offset = size === undefined ? start : start + Number(size) + 1;
      return [name, isBlob ? batch.subarray(start, offset - 1) : undefined];
    }),
  );
}

/** Files of one kind lie together, so the first that is asked for brings the others of its folder along. */
function companionsAt(ref: string, commit: string, cwd: string): (path: string) => SourceText {
  const folders = new Map<string, Map<string, Buffer | undefined>>();
  return (path) => {
    const name = shownPath(cwd, path);
    const folder = `${posix.dirname(name)}/`;
    const isAlike = (one: string): boolean => extname(one) === extname(name) && !one.includes('\n');
    const blobs = valueAt(folders, folder + extname(name), () => {
      const beside = git(cwd, ['ls-tree', '-z', '--name-only', commit, '--', folder]).toString().split('\0');
      return blobsAt(commit, beside.filter(isAlike), cwd);
    });
    // A folder that is a link lists nothing.
    const bytes = blobs.get(name) ?? blobsAt(commit, [name].filter(isAlike), cwd).get(name);
    return decodeSource(`${ref}:${name}`, path, bytes ?? fail('git', `${name} is not a file at "${ref}"`));
  };
}

/** What the same paths held at a git ref. A path that did not exist then holds nothing. */
export function sourcesAtRef(ref: string, paths: readonly string[], cwd = '.'): SourceText[] {
  if (paths.includes('-'))
    fail('usage', 'Standard input has no older version in git', { hint: 'Name the files or folders instead' });
  // This is how git, GitHub and GitLab name the commit before a branch's first.
  if (/^0{40,}$/.test(ref)) return [];
  const commit = commitOf(ref, cwd) ?? missingRef(ref, cwd);
  const listed = (paths.length > 0 ? paths : DEFAULT_PATHS).map((path) => filesAt(commit, path, cwd));
  const names = [...new Set(paths.length > 0 ? listed.flat() : listed.find((files) => files.length > 0))];
  const companions = companionsAt(ref, commit, cwd);
  return Array.from(blobsAt(commit, names, cwd), ([name, bytes]) => {
    if (!bytes)
      fail('git', `${name} is not a file at "${ref}"`, { hint: 'A link must lead to a file inside the repository' });
    return { ...decodeSource(`${ref}:${name}`, resolve(cwd, name), bytes), companions };
  });
}
