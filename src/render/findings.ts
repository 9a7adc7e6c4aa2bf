import type { Wording } from '../core/kind.ts';
import { type Finding, type Level, refuses, type Source } from '../core/plan.ts';
import { describeSource } from '../core/source.ts';
import { KINDS } from '../resources/index.ts';
import { indent, type Paint, type Style } from './paint.ts';
import { printable, printableLine } from './printable.ts';

/** Worst first. */
export const LEVELS: readonly Level[] = ['error', 'blocked', 'warning', 'note'];
const LOOKS: Record<Level, { mark: string; word: string; style: Style }> = {
  error: { mark: '!', word: 'Error', style: 'red' },
  blocked: { mark: '!', word: 'Blocked', style: 'magenta' },
  warning: { mark: '!', word: 'Warning', style: 'yellow' },
  note: { mark: 'i', word: 'Note', style: 'cyan' },
};
const EXCERPT_REACH = 80;

export function byLevel(left: Finding, right: Finding): number {
  return LEVELS.indexOf(left.level) - LEVELS.indexOf(right.level);
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(byLevel);
}

export function findingLabel(finding: Finding, paint: Paint): string {
  const { mark, word, style } = LOOKS[finding.level];
  return paint(style, `${mark} ${finding.allowed ? 'Allowed' : word} (${printable(finding.code)})`);
}

export function nounOf(kind: Finding['kind']): string {
  return kind === undefined ? 'resource' : (KINDS.of({ kind }).wording.noun ?? kind);
}

function namesItself({ openings, title }: Wording, resource: string, message: string): boolean {
  // A name with a separator is no word of the sentence, as `is` would be in "the topic is empty".
  if (/[._-]/.test(resource) && ` ${message} `.replace(/[,:;] /g, ' ').includes(` ${title(resource)} `)) return true;
  if (openings) return openings(resource).some((opening) => message.startsWith(opening));
  return message.split(/[\s"'`]+/).some((word) => word.replace(/[,:;]$/, '') === resource);
}

/** The message, led by the resource unless it names that itself. */
export function subjectAndMessage({ kind, resource, message }: Finding): string {
  if (resource === undefined || kind === undefined) return message;
  const { wording } = KINDS.of({ kind });
  return namesItself(wording, resource, message) ? message : `${wording.title(resource)}: ${message}`;
}

/** What the user can do about it, with its own token if asked. Not yet made printable. */
export function remedyLines(finding: Finding, withToken: boolean): string[] {
  const hint = finding.hint === undefined ? [] : finding.hint.split('\n');
  if (finding.reason !== undefined) hint.unshift(`The reason given is: ${finding.reason}`);
  if (!withToken || finding.level !== 'blocked' || finding.token === undefined) return hint;
  return [...hint, 'To go ahead, add this under `allow:` or pass it to --allow:', `  ${finding.token}`];
}

function excerptLines(source: Source, excerpt: string, paint: Paint): string[] {
  const column = source.column - 1;
  const [start, end] = [Math.max(0, column - EXCERPT_REACH), column + EXCERPT_REACH];
  const left = (start > 0 ? '...' : '') + printable(excerpt.slice(start, column));
  const line = (start > 0 ? '...' : '') + printable(excerpt.slice(start, end)) + (end < excerpt.length ? '...' : '');
  const gutter = String(source.line);
  return [
    `${paint('dim', `${gutter} |`)} ${line}`,
    `${paint('dim', `${' '.repeat(gutter.length)} |`)} ${' '.repeat(left.length)}${paint('red', '^')}`,
  ];
}

function placeLines(finding: Finding, underChange: boolean, paint: Paint): string[] {
  const { source, excerpt, level } = finding;
  if (!source || (underChange && level !== 'error')) return [];
  const place = paint('dim', `at ${printable(describeSource(source))}`);
  return excerpt !== undefined && refuses(finding) ? [place, ...excerptLines(source, excerpt, paint)] : [place];
}

/** `underChange` leaves out what the change above it already says. */
export function findingLines(finding: Finding, underChange: boolean, paint: Paint, withToken = false): string[] {
  const message = printable(underChange ? finding.message : subjectAndMessage(finding));
  const body = [
    ...(finding.details ?? []).map(printableLine),
    ...placeLines(finding, underChange, paint),
    ...remedyLines(finding, withToken).map(printableLine),
  ];
  return [`${findingLabel(finding, paint)}: ${message}`, ...indent(body, 2)];
}
