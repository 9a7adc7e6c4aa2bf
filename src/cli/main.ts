// The `kplan` and `kapply` commands: their flags, prompts, output and exit codes. project/ does the work.

import { fstatSync, writeFileSync } from 'node:fs';
import { type Command, CommanderError } from 'commander';
import { error, findingsOf, KplanError } from '../core/finding.ts';
import { type Finding, makePlan, type Plan } from '../core/plan.ts';
import { capitalized } from '../core/words.ts';
import { FORMATS } from '../render/index.ts';
import { printPlan, say } from './output.ts';

const REPORTS: readonly Plan['command'][] = ['validate', 'diff', 'drift', 'audit'];

function explain(cause: unknown, program: Command): Finding[] {
  if (cause instanceof CommanderError) {
    const [first = '', ...rest] = cause.message.replace(/^error: /, '').split('\n');
    const hint =
      rest.join(' ').replace(/^\(|\)$/g, '') || `Run "${program.name()} --help" to see the commands and flags`;
    return [error('usage', capitalized(first).replace(/\.$/, ''), { hint })];
  }
  const isFault = cause instanceof Error && !(cause instanceof KplanError);
  if (isFault && program.opts().verbose) for (const line of cause.stack?.split('\n') ?? []) say(line);
  return findingsOf(cause);
}

/** The flags may be what failed, so the format is taken from the words as typed. */
async function report(cause: unknown, program: Command, words: readonly string[]): Promise<void> {
  const typed = words.flatMap((word, index) =>
    word === '--format' ? words[index + 1] : word.startsWith('--format=') ? word.slice(9) : [],
  );
  const format = FORMATS.find((name) => name === typed.at(-1)) ?? 'text';
  const applying = words.includes('--dry-run') ? 'dry-run' : 'apply';
  const command = program.name() === 'kapply' ? applying : (REPORTS.find((name) => name === program.args[0]) ?? 'plan');
  const flags = { format, color: !words.includes('--no-color') };
  await printPlan(
    makePlan(command, [], explain(cause, program)),
    flags,
    format === 'text' ? process.stderr : process.stdout,
  );
}

/** A reader that has gone, as `head` does, is no failure, and must not stop an apply halfway. */
function surviveClosedOutput(): void {
  process.stderr.on('error', () => {});
  let told = false;
  process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || told) return;
    told = true;
    say(`Cannot write the result: ${message}`);
    endWith(1);
  });
}

/** Node.js takes a write that a full disk cut short for a whole one. */
function noticeFullDisk(): void {
  const { stdout } = process;
  if (!fstatSync(stdout.fd).isFile()) return;
  stdout._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(stdout.fd, chunk);
    } catch (cause) {
      done(cause as Error);
      return;
    }
    done();
  };
}

/** The status to exit with, whatever the command goes on to return. */
export function endWith(status: number): void {
  process.once('exit', () => {
    process.exitCode = status;
  });
}

export function exitWith(status: number): void {
  process.exitCode = status;
}

/** Runs a program. Whatever goes wrong is printed as findings, in the format that was asked for. */
export async function main(program: Command): Promise<void> {
  surviveClosedOutput();
  noticeFullDisk();
  const words = process.argv.slice(2);
  try {
    await program.parseAsync(words, { from: 'user' });
  } catch (cause) {
    const isHelp = cause instanceof CommanderError && (cause.exitCode === 0 || cause.code === 'commander.help');
    exitWith(isHelp ? cause.exitCode : 1);
    if (!isHelp) await report(cause, program, words);
  }
}
