import type { Code } from './codes.ts';
import type { Known, Unknown } from './known.ts';
import type { Finding } from './plan.ts';

type Rest = Omit<Finding, 'code' | 'level' | 'message'>;

export function error(code: Code, message: string, rest: Rest = {}): Finding {
  return { code, level: 'error', message, ...rest };
}

export function warning(code: Code, message: string, rest: Rest = {}): Finding {
  return { code, level: 'warning', message, ...rest };
}

export function note(code: Code, message: string, rest: Rest = {}): Finding {
  return { code, level: 'note', message, ...rest };
}

export const LOSS_CODES = [
  'data-loss',
  'in-use',
  'key-order',
  'availability',
  'refused-writes',
  'access-loss',
  'access-widened',
  'lockout',
  'overwrites-drift',
  'rollback',
  'schema-break',
  'schema-guard',
  'schema-loss',
  'pipeline-stop',
  'replay',
  'skip',
] as const;
export type LossCode = (typeof LOSS_CODES)[number];

declare module './codes.ts' {
  interface Codes {
    loss: LossCode;
  }
}

/** A finding on its way to the gate. `formerToken` is how release 0.1.0 spelled its token, which files may still hold. */
export type Loss = Finding & { readonly formerToken?: string };

/** Keeps a token one plain word in YAML and in a shell. */
export function tokenWord(text: string): string {
  return text.replace(/[^\w.:=,+-]/gu, (character) =>
    Array.from(new TextEncoder().encode(character), (byte) => `%${byte.toString(16).padStart(2, '0')}`).join(''),
  );
}

/** A loss that needs consent. `detail` pins the exact change; the gate adds the cluster and the date to the token. */
export function blocked(code: LossCode, resource: string, detail: string, message: string, rest: Rest = {}): Finding {
  return { code, level: 'blocked', resource, message, token: tokenWord(`${code}:${resource}:${detail}`), ...rest };
}

/** The finding with one more line, which it keeps when it is folded with others. */
export function withDetail(finding: Finding, line: string | undefined): Finding {
  if (!line) return finding;
  const { details = [], gist } = finding;
  return { ...finding, details: [...details, line], ...(gist && { gist: [...gist, line] }) };
}

/** The error for something that a plan must read and could not. */
export function unreadable(what: string, gap: Unknown, rest: Rest = {}): Finding {
  const code = gap.why === 'unauthorized' || gap.why === 'unsupported' ? gap.why : 'connection';
  return error(code, `Cannot read ${what}: ${gap.detail}`, rest);
}

/** The detail of a loss that is reported only because this could not be read. */
export function assumesTheWorst({ detail }: Unknown): string {
  return `This assumes the worst: ${detail}`;
}

/** The way around a server that is down, for the rest of a plan. */
export function targetHint({ why }: Unknown): string | undefined {
  return why === 'no-answer' ? 'Until it is back, name other resources with --target to plan or apply them' : undefined;
}

/** A failure that the user can act on. It is shown as its findings, never as a stack trace. */
export class KplanError extends Error {
  readonly findings: Finding[];

  constructor(findings: Finding[]) {
    super(findings.map((finding) => finding.message).join('\n'));
    this.name = 'KplanError';
    this.findings = findings;
  }
}

export function fail(code: Code, message: string, rest: Rest = {}): never {
  throw new KplanError([error(code, message, rest)]);
}

/** For what a report goes on without. */
export function unseen(what: string, gap: Unknown, rest?: Partial<Finding>): Finding {
  return { ...unreadable(what, gap, rest), level: 'warning' };
}

/** A warning for each of these that could not be read. */
export function gapsIn(reads: Readonly<Record<string, Known<unknown> | undefined>>): Finding[] {
  return Object.entries(reads).flatMap(([what, read]) => (read && !read.known ? [unseen(what, read)] : []));
}

/** What is wrong, before it is known where and under which code. */
export type Fault = Pick<Finding, 'message' | 'hint'>;

/** What to tell the user of anything that was thrown. */
export function findingsOf(cause: unknown): Finding[] {
  if (cause instanceof KplanError) return cause.findings;
  const hint = 'This is a fault in kplan. Please report it with the output of --verbose';
  return [error('internal', cause instanceof Error ? cause.message : String(cause), { hint })];
}
