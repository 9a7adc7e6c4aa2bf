import { randomUUID } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { SourceText } from '../manifest/index.ts';
import { fail } from '../model/finding.ts';

export interface Rewrite {
  readonly source: SourceText;
  readonly text: string;
}

/** Standard input and pipes cannot be written back. */
export function isRewritable({ path }: SourceText): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}

function onFile(name: string, act: () => void): void {
  try {
    act();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === undefined) throw cause;
    fail('output', `Cannot write ${name}: the system reports ${code}`, { hint: 'Check the file and its folder' });
  }
}

/** Each file is replaced in one step, through any link and with its mode, and only once all new texts are on disk. */
export function saveAll(rewrites: readonly Rewrite[]): void {
  const staged: { name: string; temporary: string; target: string }[] = [];
  try {
    for (const { source, text } of rewrites) {
      onFile(source.name, () => {
        const target = realpathSync(source.path);
        if (readFileSync(target, 'utf8') !== source.text) {
          fail('output', `${source.name} changed while kplan ran, so no file was written`, { hint: 'Run it again' });
        }
        accessSync(target, constants.W_OK);
        const temporary = join(dirname(target), `.kplan-${randomUUID()}`);
        staged.push({ name: source.name, temporary, target });
        writeFileSync(temporary, text, { mode: 0o600, flag: 'wx', flush: true });
        chmodSync(temporary, statSync(target).mode);
      });
    }
    for (const { name, temporary, target } of staged) onFile(name, () => renameSync(temporary, target));
  } finally {
    for (const { temporary } of staged) rmSync(temporary, { force: true });
  }
}
