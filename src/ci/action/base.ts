import { fail } from '../../core/finding.ts';
import { tryGit } from '../../project/try-git.ts';
import type { Event, PullRequest } from './github.ts';
import type { Inputs } from './inputs.ts';

/** A pull request is checked out as a merge into its base branch, which may have moved since the event was made. */
function pullRequestBase(pull: PullRequest): string {
  const merged =
    process.env.GITHUB_EVENT_NAME === 'pull_request' && tryGit('rev-parse', 'HEAD') === process.env.GITHUB_SHA;
  // A shallow clone hides the parents from everything but the commit's own text.
  const parent = merged ? /^parent (\w+)$/m.exec(tryGit('cat-file', 'commit', 'HEAD') ?? '')?.[1] : undefined;
  return parent ?? pull.base.sha;
}

/** Fetches the commit if the clone lacks it, and says whether it is there now. */
function obtain(commit: string): boolean {
  const isThere = (): boolean => tryGit('cat-file', '-e', `${commit}^{commit}`) !== undefined;
  if (isThere()) return true;
  const depth = tryGit('rev-parse', '--is-shallow-repository') === 'true' ? ['--depth=1'] : [];
  tryGit('fetch', '--no-tags', ...depth, '--end-of-options', 'origin', commit);
  return isThere();
}

/** The commit before this edit. */
export function findBase(
  inputs: Inputs,
  { pull_request: pull, merge_group: queued, before }: Event,
): string | undefined {
  if (inputs.command === 'drift') return undefined;
  if (inputs.base !== undefined) return inputs.base;
  const base = pull ? pullRequestBase(pull) : queued?.base_sha;
  if (base !== undefined) {
    // If this fails, kplan says how to fetch the commit.
    obtain(base);
    return base;
  }
  if (inputs.command === 'diff') {
    fail('usage', 'Outside a pull request, diff has nothing to compare with', { hint: 'Set the input `base`' });
  }
  // It tells drift only until the journal has an apply of these files. A force-push may have left it behind.
  return inputs.keepDrift && before && (/^0+$/.test(before) || obtain(before)) ? before : undefined;
}
