import { fail } from '../core/finding.ts';
import type { Plan } from '../core/plan.ts';
import { listOf } from '../core/words.ts';
import { type Format, json, render } from '../render/index.ts';
import { printable } from '../render/printable.ts';
import type { SharedFlags } from './flags.ts';

export type OutputFlags = Pick<SharedFlags, 'format' | 'color' | 'unfold'>;

export function usesColor(flags: Pick<SharedFlags, 'color'>, stream: NodeJS.WriteStream = process.stdout): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (!flags.color || NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb';
}

/** A line of progress or advice, which is no part of the result. */
export function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** For a command whose result is no plan, so that formats other than text, JSON and `further` have nothing to draw from. */
export function requireFormat(command: string, { format }: SharedFlags, ...further: Format[]): void {
  const formats: Format[] = ['text', 'json', ...further];
  if (formats.includes(format)) return;
  fail('usage', `kplan ${command} has no ${format} format`, { hint: `Use --format ${listOf(formats, 5, 'or')}` });
}

/** Prints such a command's result: as one JSON document, or else as `text`. */
export function printResult(command: string, { format }: SharedFlags, result: object, text = ''): void {
  process.stdout.write(format === 'json' ? json({ formatVersion: 1, command, ...result }) : text);
}

/** Prints one cluster's plan, or one report for the plans of several. */
export async function printPlan(
  plan: Plan | readonly Plan[],
  flags: OutputFlags,
  stream: NodeJS.WriteStream = process.stdout,
): Promise<void> {
  const { format, unfold } = flags;
  const annotates = format === 'github' || format === 'gitlab' || format === 'sarif';
  const root = annotates ? (await import('../project/try-git.ts')).tryGit('rev-parse', '--show-prefix') : undefined;
  stream.write(await render(plan, { format, color: usesColor(flags, stream), root, unfold }));
}
