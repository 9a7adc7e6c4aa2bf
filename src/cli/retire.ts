import { count, listOf } from '../core/words.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { sourcesAtRef } from '../project/git-sources.ts';
import { type Retirement, retire } from '../project/retire.ts';
import type { SharedFlags } from './flags.ts';
import { requireFormat } from './output.ts';
import { readPaths } from './session.ts';
import { printSummary } from './summary.ts';

function summary({ retired, files }: Retirement, base: string): string[] {
  if (retired.length === 0) return [`Nothing that was declared at ${base} is left to delete, so no file was changed.`];
  return [
    `Wrote ${count(retired.length, 'deletion')} in ${listOf(files)}:`,
    ...retired.map((each) => `  ${each.section}: ${each.name}${each.clusters ? `, on ${listOf(each.clusters)}` : ''}`),
    'Run kplan to see what they would cost.',
  ];
}

export async function retireCommand(paths: string[], flags: SharedFlags & { base: string }): Promise<void> {
  requireFormat('retire', flags);
  const older = sourcesAtRef(flags.base, paths);
  const result = await retire(parseDeclaration(await readPaths(paths)), older, {
    cluster: flags.cluster,
    vars: flags.var,
  });
  printSummary('retire', flags, result, summary(result, flags.base));
}
