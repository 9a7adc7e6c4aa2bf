// `kplan log` for people. Whoever can write to the journal's topic chose every word of an entry.
import type { LogEntry } from '../core/journal/log.ts';
import type { RecordedConsent } from '../core/journal/record.ts';
import type { Change } from '../core/plan.ts';
import type { Log } from '../project/log.ts';
import { KINDS } from '../resources/index.ts';
import { fieldLines } from './fields.ts';
import { findingLines } from './findings.ts';
import { codeSpan, fenced } from './markdown.ts';
import { indent, type Paint, plain } from './paint.ts';
import { printable, printableLine } from './printable.ts';
import { diffText } from './text-diff.ts';
import { changeTitle, sign } from './titles.ts';

const SHORT_ID = 12;
const NOTHING = 'No apply was found in the journal.';

const timeOf = ({ time }: LogEntry): string => `${time.slice(0, 19).replace('T', ' ')} UTC`;

function outcomeOf({ finished, changes }: LogEntry): string {
  if (finished === undefined) return ' (still running, or killed)';
  return changes.every(({ status }) => status === 'applied') ? '' : ' (failed)';
}

function factsOf({ principal, git, scope, run }: LogEntry): [label: string, text: string][] {
  const files = [scope.repository, scope.paths.join(', '), scope.variant && `(${scope.variant})`];
  const facts = {
    Login: principal,
    Commit: git && git.commit.slice(0, SHORT_ID) + (git.dirty ? ', with edits that were not committed' : ''),
    Author: git?.author,
    Files: files.filter(Boolean).join(' '),
    Run: run,
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [[`${label}:`, text]] : []));
}

/** A newer kplan may have recorded a kind or an action that this one lacks. */
function changeLines(recorded: LogEntry['changes'][number], paint: Paint): string[] {
  const { kind, name, action, sentence, fields, status, error } = recorded;
  const end = status && status !== 'applied' ? [paint('red', printableLine(`${status}: ${error}`))] : [];
  if (!KINDS.all.some((known) => known.name === kind) || !['create', 'update', 'delete'].includes(action)) {
    const rows = fields.map(({ path, before, after }) => printableLine(`${path}  ${before} -> ${after}`));
    return [printableLine(`${action} ${kind} ${name}`), ...indent([...rows, ...end], 4)];
  }
  const change = {
    ...recorded,
    fields: fields.map((field) => ({ ...field, secret: field.secret ? '' : undefined })),
  } as Change;
  const rows = sentence === undefined ? fieldLines(change, false, { paint, unfold: true, diffText }) : [];
  const title = `${sign(change.action, false, paint)} ${paint('bold', printable(changeTitle(change)))}`;
  return [title, ...indent([...rows, ...end], 4)];
}

function allowedLine({ subject, reason }: RecordedConsent, paint: Paint): string {
  return paint('yellow', printable(`Allowed ${subject}${reason ? `, because: ${reason}` : ''}`));
}

function bodyOf({ changes, spent }: LogEntry, paint: Paint): string[] {
  if (changes.length === 0) return ['The files had changed, and the cluster already matched them.'];
  const allowed = new Set(spent.map((each) => allowedLine(each, paint)));
  return [...changes.flatMap((change) => changeLines(change, paint)), ...allowed];
}

function renderLog({ cluster, applies, findings }: Log, paint: Paint): string {
  const entries = applies.map((entry) => [
    paint('yellow', `apply ${timeOf(entry)}`) + paint('red', outcomeOf(entry)),
    ...factsOf(entry).map(([label, text]) => `${label.padEnd(8)}${printable(text)}`),
    '',
    ...indent(bodyOf(entry, paint), 2),
  ]);
  const remarks = findings.map((finding) => findingLines(finding, false, paint));
  const blocks = [...(entries.length > 0 || cluster.id === null ? entries : [[NOTHING]]), ...remarks];
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function renderLogMarkdown({ cluster, applies, findings }: Log): string {
  const entries = applies.flatMap((entry) => [
    `### ${timeOf(entry)}${outcomeOf(entry)}`,
    factsOf(entry)
      .map(([label, text]) => `- ${label} ${codeSpan(text)}`)
      .join('\n'),
    fenced([bodyOf(entry, plain).join('\n')]),
  ]);
  const remarks = findings.map((finding) => fenced([findingLines(finding, false, plain).join('\n')]));
  return `${[...(entries.length > 0 || cluster.id === null ? entries : [NOTHING]), ...remarks].join('\n\n')}\n`;
}

/** Several logs follow each other, each under its cluster's name. */
function joined(logs: readonly Log[], heading: (name: string) => string, body: (log: Log) => string): string {
  return logs.map((log) => (logs.length > 1 ? `${heading(log.cluster.name ?? '')}\n\n` : '') + body(log)).join('\n');
}

export function renderLogs(logs: readonly Log[], paint: Paint): string {
  const heading = (name: string): string => paint('bold', `Cluster ${printable(name)}`);
  return joined(logs, heading, (log) => renderLog(log, paint));
}

export function renderLogsMarkdown(logs: readonly Log[]): string {
  return joined(logs, (name) => `## Cluster ${codeSpan(name)}`, renderLogMarkdown);
}
