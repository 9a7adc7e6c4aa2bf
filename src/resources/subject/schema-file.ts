// Reads the schema files that entries name. A plan shows their text to everyone, and whoever opens a pull request
// chooses the path, so only files that are plainly schemas of this repository are read.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, extname, isAbsolute, join, relative, sep } from 'node:path';
import { fail, KplanError } from '../../core/finding.ts';
import { valueAt } from '../../core/group-by.ts';
import type { Origin, SourceFile } from '../../core/source.ts';
import type { Reader } from '../../files/reader.ts';
import { TextFile } from '../../files/source-file.ts';
import { decodeSource, reasonOf, type SourceText } from '../../files/sources.ts';
import type { SchemaFile, SchemaType } from './state.ts';
import { withoutComments } from './text.ts';

export const MAX_SCHEMA_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 128 * MAX_SCHEMA_BYTES;

export const EXTENSIONS: Readonly<Record<SchemaType, string>> = { avro: '.avsc', json: '.json', protobuf: '.proto' };

function typeOfFile(path: string): SchemaType | undefined {
  return (Object.keys(EXTENSIONS) as SchemaType[]).find((type) => EXTENSIONS[type] === extname(path).toLowerCase());
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

function isOpenIn(root: string, path: string): boolean {
  const below = relative(root, path);
  return !isAbsolute(below) && !below.split(sep).some((part) => part.startsWith('.'));
}

function tooLarge(name: string): never {
  return fail('limit', `${name} is larger than the limit of 1 MiB for a schema`, {
    hint: 'Split it with `references`',
  });
}

export class SchemaFiles {
  private readonly reader: Reader;
  private readonly read = new Map<string, Omit<SchemaFile, 'type'>>();
  private readonly roots = new Map<SourceFile, string[]>();
  private total = 0;

  constructor(reader: Reader) {
    this.reader = reader;
  }

  /** Undefined after it has reported a fault. */
  open(written: string, origin: Origin, type = typeOfFile(written)): SchemaFile | undefined {
    const { reader } = this;
    if (!type || !typeOfFile(written))
      return reader.report('schema', 'The name of a schema file must end in .avsc, .json or .proto', origin);
    const path = reader.path(written, origin);
    try {
      const loaded = valueAt(this.read, path, () => this.load(path, origin));
      return { ...loaded, type, text: type === 'avro' ? withoutComments(loaded.text) : loaded.text };
    } catch (cause) {
      if (!(cause instanceof KplanError)) {
        const hint = 'The path counts from the file that names it';
        return reader.report('input', `Cannot read ${written}: ${reasonOf(cause)}`, origin, hint);
      }
      for (const { code, message, hint } of cause.findings) reader.report(code as 'input', message, origin, hint);
      return undefined;
    }
  }

  private load(path: string, origin: Origin): Omit<SchemaFile, 'type'> {
    const { name, text: raw } = this.reader.context.companions?.(path) ?? this.fromDisk(path, origin);
    if (raw.length > MAX_SCHEMA_BYTES) tooLarge(name);
    this.total += raw.length;
    if (this.total > MAX_TOTAL_BYTES) fail('limit', 'The schema files are larger than the limit of 128 MiB in all');
    // The same commit must give the same schema on every system.
    const text = raw.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    return { path, text, file: new TextFile(name, text) };
  }

  private fromDisk(path: string, { file }: Origin): SourceText {
    const folder = dirname(this.reader.context.paths.get(file) ?? '');
    const name = join(dirname(file.name), relative(folder, path)).replaceAll(sep, '/');
    const roots = valueAt(this.roots, file, () => {
      const real = realpathSync.native(folder);
      return [real, repositoryOf(real) ?? realpathSync.native('.')];
    });
    const real = realpathSync.native(path);
    if (!typeOfFile(real) || !roots.some((root) => isOpenIn(root, real))) {
      const hint = 'Keep schemas in the repository of these files, outside hidden folders';
      fail('input', `${name} is hidden, or leads out of the repository or to another kind of file`, { hint });
    }
    const stats = statSync(real);
    if (!stats.isFile()) fail('input', `Cannot read ${name}: it is not a file`);
    if (stats.size > MAX_SCHEMA_BYTES) tooLarge(name);
    return decodeSource(name, path, readFileSync(real));
  }
}
