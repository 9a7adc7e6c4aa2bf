import { spawnSync } from 'node:child_process';

/** What git printed, or undefined where it failed, is not installed or has no repository. */
export function tryGit(...args: string[]): string | undefined {
  const { status, stdout } = spawnSync('git', args, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
