import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fail } from '../core/finding.ts';
import { listOf } from '../core/words.ts';
import { failToWrite } from '../files/save-file.ts';

function refuseExisting(paths: readonly string[]): void {
  const existing = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (existing.length === 0) return;
  fail('output', `${listOf(existing)} would be overwritten, so nothing was written`, {
    hint: 'Choose another folder, or move those files away',
  });
}

/** Adds all of these files to a folder, or none. It replaces nothing, and no file is ever there in part. */
export function writeFolder(folder: string, files: ReadonlyMap<string, string>): void {
  // Drafts are hidden, so that kplan passes over any that a killed run leaves behind.
  const entries = [...files].map(([name, text], index) => ({
    path: join(folder, name),
    draft: join(folder, `.kplan-${process.pid}-${index}.tmp`),
    text,
  }));
  const made: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
    refuseExisting(entries.map(({ path }) => path));
    for (const { draft, text } of entries) {
      made.push(draft);
      writeFileSync(draft, text, { flag: 'wx' });
    }
    for (const { draft, path } of entries) {
      mkdirSync(dirname(path), { recursive: true });
      // Renaming would replace a file that has appeared meanwhile, so the name is claimed first.
      writeFileSync(path, '', { flag: 'wx' });
      made.push(path);
      renameSync(draft, path);
    }
  } catch (cause) {
    for (const path of made) rmSync(path, { force: true });
    failToWrite(folder, cause);
  }
}
