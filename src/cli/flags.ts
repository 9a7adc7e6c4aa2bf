import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { fail } from '../core/finding.ts';
import { suggest } from '../core/suggest.ts';
import { parseBytes, parseDuration } from '../core/units.ts';
import { patternsOf } from '../files/declaration.ts';
import { FORMATS, type Format } from '../render/index.ts';

export interface SharedFlags {
  readonly bootstrapServer?: string[];
  readonly commandConfig?: string;
  /** Names and globs. */
  readonly cluster?: string[];
  readonly var?: Record<string, string>;
  /** Milliseconds. */
  readonly timeout?: number;
  readonly format: Format;
  readonly color: boolean;
  readonly unfold?: boolean;
  readonly verbose?: boolean;
  /** False with --no-lock or --no-journal. */
  readonly lock?: boolean;
  readonly journal?: boolean;
}

export interface PlanFlags extends SharedFlags {
  readonly allow?: string[];
  readonly target?: string[];
  readonly rebalance?: boolean;
  readonly rotate?: string[];
  readonly base?: string;
  readonly keepDrift?: boolean;
  /** Bytes a second. */
  readonly throttle?: number;
}

/** A blank value is most often a variable that was not set. */
export function notBlank(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be blank.');
  return value;
}

/** For a flag that may be repeated. */
export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, notBlank(value).trim()];
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write name=value.');
  return { ...earlier, [text.slice(0, split).trim()]: text.slice(split + 1) };
}

function timeout(text: string, _earlier?: number, least = Number.MIN_VALUE): number {
  const milliseconds = Number(parseDuration(/^[\d.]+$/.test(text) ? `${text}s` : text));
  if (!(milliseconds >= least)) throw new InvalidArgumentError('Write seconds, or a time such as 500ms, 30s or 10m.');
  return milliseconds;
}

/** Like a time-out, but it may be 0. */
export function waitingTime(text: string): number {
  return timeout(text, undefined, 0);
}

function rate(text: string): number {
  const bytes = text.toLowerCase() === 'unlimited' ? Infinity : Number(parseBytes(text.replace(/\/s$/, '')));
  if (!(bytes > 0)) throw new InvalidArgumentError('Write bytes a second, such as 50MiB, or unlimited.');
  return bytes;
}

export function addSharedFlags(command: Command): Command {
  return command
    .option('-b, --bootstrap-server <host:port>', "the cluster's address; several are separated by commas", repeatable)
    .option('--command-config <file>', 'a Java, librdkafka or kcat properties file with the login')
    .addOption(
      new Option('-c, --cluster <name>', 'which entries under `clusters` to use: a name or a glob; repeatable')
        .env('KPLAN_CLUSTER')
        .argParser((name: string, earlier: string[] = []) => [...earlier, name]),
    )
    .option('--var <name=value>', 'a value for ${name}; repeatable', variable)
    .option('--timeout <time>', 'how long to wait for an answer, a read-back or a replica move, such as 90s', timeout)
    .addOption(new Option('--format <format>', 'how to print the result').choices(FORMATS).default('text'))
    .option('--no-journal', 'neither read nor write the journal')
    .option('--unfold', 'show each resource and each warning by itself')
    .option('--no-color', 'print no colours')
    .option('--verbose', 'log each request to stderr');
}

export function targetOption(): Option {
  return new Option(
    '--target <glob>',
    'only the names that match, or label:KEY=VALUE, or owner:NAME; repeatable',
  ).argParser(repeatable);
}

/** Planning is kplan's default command, so a mistyped one arrives there as a path. */
function refuseMistypedCommand({ parent, args: [word] }: Command): void {
  if (!parent || word === undefined || !/^[a-z]+$/i.test(word) || existsSync(word)) return;
  const meant = suggest(word, ['apply', ...parent.commands.map((command) => command.name())]);
  if (!meant) return;
  const hint =
    meant === 'apply' ? 'Changes are made by a command of their own: kapply' : `Did you mean kplan ${meant}?`;
  fail('usage', `"${word}" is neither a command nor a path`, { hint });
}

export function addPlanFlags(command: Command): Command {
  return command
    .hook('preAction', refuseMistypedCommand)
    .option(
      '--allow <token>',
      'allow a loss: a token that a plan printed, code:resource or a code; repeatable',
      repeatable,
    )
    .addOption(targetOption())
    .option('--rebalance', 'even out replicas and preferred leaders')
    .option('--rotate <name>', "send a principal's password or a broker's secret again; repeatable", repeatable)
    .option('--base <ref>', 'tell this edit from drift, by comparing with the files at a git ref')
    .option('--keep-drift', 'report what was changed by hand and leave it alone; needs the journal or --base')
    .option('--throttle <rate>', 'bytes a second for replica moves, or unlimited (default: 50MiB)', rate);
}

export function choosesCluster({ cluster }: SharedFlags): boolean {
  return patternsOf(cluster).length > 0;
}

export const PATHS_HELP = 'files, folders or - for stdin (default: kafka.yaml, else kafka/)';
