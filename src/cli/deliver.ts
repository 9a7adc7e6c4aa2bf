import type { Inventory } from '../core/inventory.ts';
import type { Finding } from '../core/plan.ts';
import { count } from '../core/words.ts';
import { tallyResources } from '../project/import.ts';
import { emitFile, emitFolder } from '../project/write-inventory.ts';
import { findingLines, worstFirst } from '../render/findings.ts';
import { colored, plain } from '../render/paint.ts';
import type { SharedFlags } from './flags.ts';
import { printResult, say, usesColor } from './output.ts';
import { writeFolder } from './write-folder.ts';

export interface DeliveryFlags extends SharedFlags {
  readonly out?: string;
}

/** The file that goes to stdout, or those that go under `--out`. */
export function outputFiles(
  inventories: readonly Inventory[],
  { out }: DeliveryFlags,
  declared?: readonly string[],
): Map<string, string> {
  if (out === undefined) return new Map([['kafka.yaml', emitFile(inventories, declared)]]);
  return emitFolder(inventories, declared);
}

/** The YAML goes to stdout or to the folder, and what there is to say about it to stderr. */
export function deliver(
  command: 'import' | 'convert',
  files: ReadonlyMap<string, string>,
  { inventories, findings }: { inventories: readonly Inventory[]; findings: readonly Finding[] },
  flags: DeliveryFlags,
): void {
  const { out } = flags;
  if (out !== undefined) writeFolder(out, files);
  if (flags.format === 'json') {
    printResult(command, flags, { files: Object.fromEntries(files), findings });
    return;
  }
  if (out === undefined) process.stdout.write([...files.values()].join(''));
  const paint = usesColor(flags, process.stderr) ? colored : plain;
  process.stderr.write(
    worstFirst(findings)
      .map((finding) => `${findingLines(finding, false, paint).join('\n')}\n`)
      .join(''),
  );
  const where = out === undefined ? '' : ` into ${count(files.size, 'file')} in ${out}`;
  const from = command === 'import' && inventories.length > 1 ? ` from ${count(inventories.length, 'cluster')}` : '';
  say(`${command === 'import' ? 'Imported' : 'Converted'} ${tallyResources(inventories)}${from}${where}.`);
}
