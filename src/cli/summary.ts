import type { Finding } from '../core/plan.ts';
import { findingLines } from '../render/findings.ts';
import { plain } from '../render/paint.ts';
import { printableLine } from '../render/printable.ts';
import type { SharedFlags } from './flags.ts';
import { printResult } from './output.ts';

/** Prints the result of a command that writes files. As text, that is its findings and then these lines. */
export function printSummary(
  command: string,
  flags: SharedFlags,
  result: { readonly findings: readonly Finding[] },
  summary: readonly string[],
): void {
  const findings = result.findings.flatMap((finding) => [...findingLines(finding, false, plain), '']);
  printResult(command, flags, result, `${[...findings, ...summary.map(printableLine)].join('\n')}\n`);
}
