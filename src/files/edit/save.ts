import { readFileSync, statSync } from 'node:fs';
import { fail } from '../../core/finding.ts';
import { type Declaration, parseDeclaration } from '../declaration.ts';
import { saveFile } from '../save-file.ts';
import type { SourceText } from '../sources.ts';
import type { Editor } from './index.ts';
import { patchBetween } from './patch.ts';

/** Standard input and pipes cannot be written back. */
export function isRewritable({ path }: SourceText): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}

/** Saves nothing if someone has edited one of the files since it was read. */
function saveAll(rewrites: readonly { source: SourceText; text: string }[]): void {
  for (const { source } of rewrites) {
    if (isRewritable(source) && readFileSync(source.path, 'utf8') === source.text) continue;
    fail('output', `${source.name} changed while kplan ran, so no file was written`, { hint: 'Run it again' });
  }
  for (const { source, text } of rewrites) saveFile(source.path, text);
}

/** The files with the editor's edits, which are not yet saved. */
export function edited({ sources }: Declaration, editor: Editor): Declaration {
  const texts = new Map([...editor.results()].map(([{ file }, text]) => [file.name, text]));
  return parseDeclaration(sources.map((source) => ({ ...source, text: texts.get(source.name) ?? source.text })));
}

export interface Saved {
  /** The files that were written. */
  readonly files: string[];
  /** The edits, as a unified diff. */
  readonly patch: string;
}

/** Writes the files that differ. Those that `now` has after the last of `old` are new. */
export function saveEdits(old: Declaration, now: Declaration): Saved {
  const rewrites = now.files.flatMap((after, index) => {
    const source = old.sources[index] ?? { ...(now.sources[index] as SourceText), text: '' };
    const before = old.files[index] ?? { ...after, text: '' };
    if (before.text === after.text) return [];
    const isNew = index >= old.sources.length;
    if (!isNew && !isRewritable(source))
      fail('output', `${source.name} is no file, so kplan cannot write to it`, { hint: 'Pass the path of a file' });
    return { source, isNew, text: after.text, patch: patchBetween(before, after) };
  });
  saveAll(rewrites.filter(({ isNew }) => !isNew));
  for (const { source, isNew, text } of rewrites) if (isNew) saveFile(source.path, text);
  return { files: rewrites.map(({ source }) => source.name), patch: rewrites.map(({ patch }) => patch).join('') };
}
