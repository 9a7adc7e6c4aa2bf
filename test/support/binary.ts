import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { expect } from 'vitest';
import { type RunOptions, start, tempFolder } from './commands.ts';
import { ROOT } from './files.ts';
import { copyWorkingTree, USER_ENV } from './installing.ts';

/** What kplan and the sandbox call, and what Maven's script does. Node.js is not among them. */
const PROGRAMS = 'git java mvn ps sh uname dirname basename ls expr tr sed readlink which'.split(' ');

async function build() {
  const cwd = copyWorkingTree();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const { status, stderr } = await start('npm', ['run', 'binary'], { cwd, env: USER_ENV }).result;
  expect(status, stderr).toBe(0);
  return cwd;
}

/** The single executable, on a PATH without Node.js. It is built in a copy, unless KPLAN_TEST_BUILT names a checkout that has it. */
export async function executable() {
  const checkout = resolve(process.env.KPLAN_TEST_BUILT ?? (await build()));
  const folder = join(checkout, `release/kplan-${process.platform}-${process.arch}`);
  const tools = tempFolder();
  const found = execFileSync('sh', ['-c', 'for name; do command -v "$name" || true; done', 'sh', ...PROGRAMS]);
  for (const path of `${found}`.split('\n').filter(Boolean)) symlinkSync(path, join(tools, path.replace(/.*\//, '')));
  const PATH = [folder, tools].join(delimiter);
  const run = ([name, ...args]: string[], options: RunOptions = {}) =>
    start(name, args, { ...options, env: { PATH, ...options.env } }).result;
  const succeed = async (words: string[], options?: RunOptions) => {
    const result = await run(words, options);
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result;
  };
  return { checkout, folder, run, succeed };
}

export type Executable = Awaited<ReturnType<typeof executable>>;
