import { createReadStream, existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fail } from '../core/finding.ts';
import { byText } from '../core/words.ts';
import { MAX_FILE_BYTES, tooLarge } from './limits.ts';
import { shownPath } from './paths.ts';

export interface SourceText {
  /** As shown: relative to the working folder, with forward slashes. */
  readonly name: string;
  readonly path: string;
  /** The file or folder that was asked for and led here, as an absolute path. */
  readonly from?: string;
  /** With its byte order mark, if it has one, so that it can be written back unchanged. */
  readonly text: string;
  /** Gives a file that this one names, such as a schema, where it is not to be read from the disk. */
  readonly companions?: (path: string) => SourceText | undefined;
}

export interface SourceOptions {
  readonly cwd: string;
  readonly stdin?: () => Promise<Uint8Array>;
}

/** The first of these that exists is read when no path is given. */
export const DEFAULT_PATHS: readonly string[] = ['kafka.yaml', 'kafka', 'kafka.yml'];
const STDIN_NAME = '<stdin>';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'it does not exist',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ELOOP: 'its links form a loop',
};

/** Why a file could not be read, as a clause. */
export function reasonOf(cause: unknown): string {
  const { code } = cause as NodeJS.ErrnoException;
  if (code === undefined) throw cause;
  return REASONS[code] ?? `the system reports ${code}`;
}

/** Whether a folder's file of this name, or relative path, is read. Hidden files and folders are not. */
export function isYamlFile(name: string): boolean {
  return /\.ya?ml$/i.test(name) && !/(?:^|\/)\.(?!\.?\/)/.test(name);
}

export function decodeSource(name: string, path: string, bytes: Uint8Array): SourceText {
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(name);
  try {
    return { name, path, text: utf8.decode(bytes) };
  } catch {
    return fail('syntax', `${name} is not UTF-8 text`, { hint: 'Save it as UTF-8, not UTF-16 or a legacy code page' });
  }
}

/** Gathers files, each once however many paths and links lead to it. */
class SourceCollector {
  readonly sources: SourceText[] = [];
  private readonly cwd: string;
  private readonly seen = new Set<string>();

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  async add(path: string, from = path): Promise<void> {
    const name = shownPath(this.cwd, path) || '.';
    try {
      const stats = statSync(path, { bigint: true });
      const identity = `${stats.dev}:${stats.ino || realpathSync(path)}`;
      if (this.seen.has(identity)) return;
      this.seen.add(identity);
      if (stats.isDirectory()) return await this.addFolder(path, from);
      if (stats.size > MAX_FILE_BYTES) throw tooLarge(name);
      // A pipe has no size to check, so it is read only up to the limit.
      const bytes = stats.isFile()
        ? readFileSync(path)
        : Buffer.concat(await createReadStream(path, { end: MAX_FILE_BYTES }).toArray());
      this.sources.push({ ...decodeSource(name, path, bytes), from });
    } catch (cause) {
      fail('input', `Cannot read ${name}: ${reasonOf(cause)}`, { hint: 'Check the path and its permissions' });
    }
  }

  // Glob libraries pass over folders that they cannot read, which would make those topics look undeclared.
  private async addFolder(folder: string, from: string): Promise<void> {
    const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
    for (const entry of entries.sort((left, right) => byText(left.name, right.name))) {
      const path = join(folder, entry.name);
      const linksToFolder = entry.isSymbolicLink() && (!existsSync(path) || statSync(path).isDirectory());
      if (isYamlFile(entry.name) || entry.isDirectory() || linksToFolder) await this.add(path, from);
    }
  }
}

export function holdsYaml(folder: string): boolean {
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true;
  return isFolder && readdirSync(folder, { recursive: true, encoding: 'utf8' }).some(isYamlFile);
}

function defaultPath(cwd: string): string {
  // To read either alone would leave the other's edits unapplied, and make its resources look undeclared.
  if (existsSync(resolve(cwd, 'kafka.yaml')) && holdsYaml(resolve(cwd, 'kafka'))) {
    fail('input', 'There is both a kafka.yaml and a kafka/ folder with YAML files here', {
      hint: 'Move kafka.yaml into the folder, or name the paths to read',
    });
  }
  return (
    DEFAULT_PATHS.find((path) => existsSync(resolve(cwd, path))) ??
    fail('input', 'There is no kafka.yaml and no kafka/ folder here', {
      hint: 'Name the files to read, or start one with `kplan init` or `kplan import > kafka.yaml`',
    })
  );
}

/** Reads files, folders and `-`. Whatever cannot be read is an error, never an empty declaration. */
export async function readSources(paths: readonly string[], { cwd, stdin }: SourceOptions): Promise<SourceText[]> {
  const collector = new SourceCollector(cwd);
  const wanted = [...new Set(paths.length > 0 ? paths : [defaultPath(cwd)])];
  for (const path of wanted) {
    if (path === '')
      fail('input', 'A path is empty', { hint: 'If it comes from a shell variable, check that it is set' });
    if (path !== '-') await collector.add(resolve(cwd, path));
    else if (stdin) collector.sources.push(decodeSource(STDIN_NAME, resolve(cwd, STDIN_NAME), await stdin()));
    else fail('input', 'Standard input cannot be read here', { hint: 'Name a file or a folder instead of -' });
  }
  if (collector.sources.length === 0) {
    fail('input', `There is no .yaml or .yml file in ${wanted.join(', ')}`, { hint: 'Check the path' });
  }
  return collector.sources;
}
