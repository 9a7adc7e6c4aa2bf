import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { fail } from '../core/finding.ts';
import { reasonOf } from './sources.ts';

/** Replaces a file in one step, so that a full disk or a crash leaves no half of it. */
export function saveFile(path: string, text: string): void {
  let draft: string | undefined;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A device or a pipe is written to, never replaced.
    if (existing && !existing.isFile()) {
      writeFileSync(path, text);
      return;
    }
    const target = existing ? realpathSync(path) : path;
    draft = `${target}.${process.pid}.tmp`;
    writeFileSync(draft, text, { mode: existing?.mode });
    // The umask may have narrowed it.
    if (existing) chmodSync(draft, existing.mode);
    renameSync(draft, target);
  } catch (cause) {
    if (draft) rmSync(draft, { force: true });
    const reason = (cause as Error).message.replace(/^\w+: |, \w+( '.*)?$/g, '');
    fail('output', `Cannot write ${path}: ${reason}`, {
      hint: 'Check that its folder exists, can be written to and has room',
    });
  }
}

export function failToWrite(folder: string, cause: unknown): never {
  const reason = (cause as NodeJS.ErrnoException).code === 'EEXIST' ? 'a file is in the way' : reasonOf(cause);
  fail('output', `Cannot write to ${folder}: ${reason}`, { hint: 'Name a folder that can be written to and has room' });
}
