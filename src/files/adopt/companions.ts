import { lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Declaration } from '../declaration.ts';
import type { YamlDocument } from '../edit/location.ts';
import { type FileText, patchBetween } from '../edit/patch.ts';
import { shownPath } from '../paths.ts';
import { saveFile } from '../save-file.ts';
import { TextFile } from '../source-file.ts';
import type { SourceText } from '../sources.ts';

const nameOf = (path: string): string => shownPath('', path);
const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** New texts for files that the YAML files name, such as schemas. They stay in memory until they are saved. */
export class CompanionEdits {
  private readonly texts: Map<string, string>;
  private readonly paths: Declaration['paths'];
  /** Whether it holds more than the edits that it started from. */
  hasGrown = false;

  constructor({ paths }: Declaration, earlier?: CompanionEdits) {
    this.paths = paths;
    this.texts = new Map(earlier?.texts);
  }

  readonly open = (path: string): SourceText | undefined => {
    const text = this.texts.get(path);
    return text === undefined ? undefined : { name: nameOf(path), path, text };
  };

  rewrite(path: string, text: string): void {
    this.hasGrown ||= this.texts.get(path) !== text;
    this.texts.set(path, text);
  }

  /** `written` counts from the document's file. False if something has that name already. */
  create({ file }: YamlDocument, written: string, text: string): boolean {
    const path = resolve(dirname(this.paths.get(file.file) ?? ''), written);
    if (exists(path)) return false;
    this.rewrite(path, text);
    return true;
  }

  /** Gives the edits as a unified diff. */
  save(): string {
    const patches = Array.from(this.texts, ([path, text]) => {
      const holding = (content: string): FileText => ({ file: new TextFile(nameOf(path), content), text: content });
      const before = holding(exists(path) ? readFileSync(path, 'utf8') : '');
      mkdirSync(dirname(path), { recursive: true });
      saveFile(path, text);
      return patchBetween(before, holding(text));
    });
    return patches.join('');
  }
}
