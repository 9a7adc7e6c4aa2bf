import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from './commands.ts';
import { CLEAN_ENV, ROOT } from './files.ts';

/** As in a user's shell, which has none of the settings that `npm test` hands down. */
export const USER_ENV = {
  ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/^npm_/.test(name) ? [[name, undefined]] : []))),
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
};

/** Packing and building replace dist/, which other tests run from. */
export function copyWorkingTree() {
  const copy = tempFolder();
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of execFileSync('git', list, { cwd: ROOT, env: CLEAN_ENV, encoding: 'utf8' }).split('\0')) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  }
  return copy;
}
