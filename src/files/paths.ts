import { relative, sep } from 'node:path';

/** A path as people, git and editors read it: from this folder, and with forward slashes on every system. */
export function shownPath(from: string, path: string): string {
  return relative(from, path).replaceAll(sep, '/');
}
