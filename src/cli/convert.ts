import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import type { Paths } from '../convert/conversion.ts';
import { type Converted, convert } from '../convert/index.ts';
import { fail, KplanError } from '../core/finding.ts';
import { refuses } from '../core/plan.ts';
import { at, type Origin, type SourceFile } from '../core/source.ts';
import { parseDeclaration } from '../files/declaration.ts';
import type { YamlFile } from '../files/nodes.ts';
import { shownPath } from '../files/paths.ts';
import { readYaml } from '../files/read-yaml.ts';
import { decodeSource, isYamlFile, reasonOf, type SourceText } from '../files/sources.ts';
import { validateDeclaration } from '../project/validate.ts';
import { dropWhatNeedsFolder } from '../project/write-inventory.ts';
import { KINDS } from '../resources/index.ts';
import { type DeliveryFlags, deliver, outputFiles } from './deliver.ts';
import { requireFormat } from './output.ts';
import { readPaths } from './session.ts';

/** The other tool's files, each parsed once. */
class Inputs implements Paths {
  private readonly byPath = new Map<string, YamlFile>();
  private readonly destination: string;

  constructor(destination: string) {
    this.destination = destination;
  }

  add({ name, path, text }: SourceText): YamlFile {
    const file = readYaml(name, text);
    this.byPath.set(path, file);
    return file;
  }

  open(written: string, namedAt: Origin): YamlFile {
    const path = resolve(dirname(namedAt.file.name), written);
    const name = shownPath('.', path);
    const refuse = (reason: string): never =>
      fail('input', `Cannot read ${name}: ${reason}`, {
        ...at(namedAt),
        hint: 'The path counts from the file that names it',
      });
    try {
      if (!statSync(path).isFile()) refuse('it is not a file');
      return this.byPath.get(path) ?? this.add(decodeSource(name, path, readFileSync(path)));
    } catch (cause) {
      return refuse(reasonOf(cause));
    }
  }

  relocate(path: string, from: SourceFile): string {
    return isAbsolute(path) ? path : shownPath(this.destination, resolve(dirname(from.name), path));
  }
}

/** Nothing is written that `kplan validate` would refuse. Its errors point at the other tool's files where they can. */
async function refuseIfInvalid(files: ReadonlyMap<string, string>, converted: Converted): Promise<void> {
  const all = new Map(
    Array.from(files, ([name, text]) => [resolve(name), { name: `<converted ${name}>`, path: resolve(name), text }]),
  );
  const companions = (path: string): SourceText | undefined => all.get(path);
  const sources = [...all.values()]
    .filter(({ path }) => isYamlFile(basename(path)))
    .map((source) => ({ ...source, companions }));
  const { findings } = await validateDeclaration(parseDeclaration(sources), {});
  const errors = findings.filter(refuses).map((finding) => ({
    ...finding,
    ...at(converted.originOf(`${finding.kind} ${finding.resource}`)),
  }));
  if (errors.length > 0) throw new KplanError(errors);
}

export async function convertCommand(paths: string[], flags: DeliveryFlags & { from?: string }): Promise<number> {
  requireFormat('convert', flags);
  const inputs = new Inputs(flags.out ?? '.');
  const converted = convert(
    (await readPaths(paths)).map((source) => inputs.add(source)),
    inputs,
    flags.from,
  );
  await Promise.all(KINDS.all.map(({ importing }) => importing.load?.()));
  const dropped = flags.out === undefined ? dropWhatNeedsFolder(converted.inventories, 'not-converted') : [];
  const files = outputFiles(converted.inventories, flags);
  await refuseIfInvalid(files, converted);
  deliver(
    'convert',
    files,
    { inventories: converted.inventories, findings: [...converted.findings, ...dropped] },
    flags,
  );
  return 0;
}
