import { dirname, isAbsolute, relative, resolve } from 'node:path';
import type { Code } from '../core/codes.ts';
import type { SecretRef } from '../core/desired.ts';
import { error } from '../core/finding.ts';
import type { Finding } from '../core/plan.ts';
import { at, describeOrigin, type Origin, type SourceFile, type Written } from '../core/source.ts';
import { limitedSuggest, type suggest } from '../core/suggest.ts';
import { digits } from '../core/words.ts';
import { MAX_FILLED_TOTAL, MAX_FILLED_VALUE } from './limits.ts';
import { MASK } from './mask.ts';
import { isBlank, itemsOf, type YamlNode } from './nodes.ts';
import { SECRET_REFERENCE } from './secrets.ts';
import type { SourceText } from './sources.ts';

/** An escape, a variable, or a secret reference, which may itself hold a few variables. */
const PLACEHOLDER = /\$\$\{|\$\{((?:[^{}]*\$\{[\w.-]+\}){0,8}[^{}]*)\}?/g;
const VARIABLE_NAME = /^[\w.-]+$/;
const LITERAL_HINT = 'Write ${name} for a variable, or $${ for a literal ${';
const LARGEST_INT = 2 ** 31 - 1;

export interface ReaderContext {
  readonly cluster?: string;
  readonly clusters: readonly string[];
  /** No file is broken, so a cluster or profile that is missing really is. */
  readonly complete: boolean;
  readonly vars: ReadonlyMap<string, string>;
  /** Each file's absolute path. */
  readonly paths: ReadonlyMap<SourceFile, string>;
  readonly companions?: SourceText['companions'];
}

/**
 * Reads nodes that passed the schema, as one cluster sees them. Each method fills in variables, and gives undefined
 * for an absent node or after it has reported a fault.
 */
export class Reader {
  readonly findings: Finding[] = [];
  readonly context: ReaderContext;
  /** The absolute path of each other file that these name, such as a secret's. */
  readonly namedPaths: Written<string>[] = [];
  /** Each secret that these name, as `env:NAME`, or `file:` and an absolute path. */
  readonly namedSecrets: Written<string>[] = [];
  /** The declared name that was probably meant. */
  readonly nearest: typeof suggest = limitedSuggest();
  private readonly reported = new Set<string>();
  /** Each is reported at its first use only. */
  private readonly unset = new Set<string>();

  /** The reader that keeps the counts below, and reports a limit, for those made from it. */
  private readonly root: Reader;
  private filled = 0;

  constructor(context: ReaderContext, root?: Reader) {
    this.context = context;
    this.root = root ?? this;
  }

  /** The same variables, with faults kept apart. */
  quiet(): Reader {
    return new Reader(this.context, this.root);
  }

  /** The variable's own fault has been reported, so its uses need no word. */
  giveUpOn(variable: string): void {
    this.unset.add(variable);
  }

  /** A fault in a profile or an anchor is reported once, however many topics use it. */
  report(code: Code, message: string, origin: Origin, hint?: string): undefined {
    const identity = `${origin.file.name}:${origin.offset}:${message}`;
    if (this.reported.has(identity)) return;
    this.reported.add(identity);
    this.findings.push(error(code, message, { ...at(origin), ...(hint ? { hint } : {}) }));
  }

  duplicate(what: string, first: Origin, second: Origin, hint = 'Keep one of them'): undefined {
    const place = describeOrigin(first);
    return this.report('duplicate', `${what} is declared twice; the first is at ${place}`, second, hint);
  }

  /** Secret references are refused, unless `secrets` is there to read them. */
  text(node: YamlNode | undefined, secrets?: (reference: string) => string): string | undefined {
    if (node?.kind !== 'scalar') return node && this.report('schema', 'This must be a single value', node);
    return node.text.includes('${') ? this.fill(node.text, node, secrets) : node.text;
  }

  /** Text that may not be empty. */
  name(node: YamlNode | undefined): string | undefined {
    const text = this.text(node);
    if (!node || text === undefined || text.trim() !== '') return text;
    return this.report('schema', 'A name or pattern cannot be blank', node, 'Fill it in or remove it');
  }

  /** A list of names, or a lone one. */
  names(node: YamlNode | undefined): Written<string>[] {
    return itemsOf(node).flatMap((origin) => {
      const value = this.name(origin);
      return value === undefined ? [] : [{ value, origin }];
    });
  }

  integer(node: YamlNode | undefined, what: string, least: number, most = LARGEST_INT): number | undefined {
    const text = this.text(node);
    if (!node || text === undefined) return undefined;
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    const found = isBlank(node) ? 'but it is empty' : `not ${text}`;
    return this.report('schema', `${what} must be a whole number from ${least} to ${most}, ${found}`, node);
  }

  flag(node: YamlNode | undefined): boolean | undefined {
    const text = this.text(node)?.toLowerCase();
    if (!node || text === undefined) return undefined;
    if (text === 'true' || text === 'false') return text === 'true';
    return this.report('schema', 'This must be true or false', node);
  }

  /** A reference, unread, with a file's path made absolute. Anything else is refused without being quoted. */
  secret(node: YamlNode, what: string): SecretRef | undefined {
    const [, kind, target] = (node.kind === 'scalar' && SECRET_REFERENCE.exec(node.text)) || [];
    if (kind === undefined || target === undefined) {
      const hint = 'Write "${env:NAME}" or "${file:PATH}", and change the secret if it was ever committed';
      return this.report('secret', `${what} is a secret, so it cannot be written in the file`, node, hint);
    }
    const secret = this.reference(kind, target, node);
    return secret === undefined ? undefined : { secret };
  }

  /** The first variable in this value that is set to nothing. */
  emptyVariable(node: YamlNode): string | undefined {
    const names = node.kind === 'scalar' ? Array.from(node.text.matchAll(PLACEHOLDER), (match) => match[1]) : [];
    return names.find((name) => name !== undefined && this.context.vars.get(name)?.trim() === '');
  }

  /** Resolves a path against the folder of the file that names it. */
  path(path: string, origin: Origin): string {
    const value = resolve(dirname(this.context.paths.get(origin.file) ?? ''), path);
    this.namedPaths.push({ value, origin });
    return value;
  }

  private reference(kind: string, target: string, origin: Origin): string | undefined {
    const filled = this.fill(target, origin);
    if (filled === undefined) return undefined;
    const path = kind === 'file' && this.path(filled, origin);
    this.namedSecrets.push({ value: `${kind}:${path || filled}`, origin });
    // From the working folder, so that a saved plan finds the file in another checkout too.
    const place = path && !isAbsolute(filled) ? relative('', path) : filled;
    return `\${${kind}:${place}}`;
  }

  private fill(text: string, origin: Origin, secrets?: (reference: string) => string): string | undefined {
    let sound = true;
    let added = 0;
    const filled = text.replace(PLACEHOLDER, (whole, name: string | undefined) => {
      const value = name === undefined ? '${' : this.lookUp(whole, name, origin, secrets);
      sound &&= value !== undefined;
      if (sound && value && name !== undefined && this.context.vars.has(name)) {
        added += value.length;
        sound = this.root.hasRoom(value.length, added, origin);
      }
      return sound ? (value ?? '') : '';
    });
    return sound ? filled : undefined;
  }

  private hasRoom(length: number, inValue: number, origin: Origin): boolean {
    if (this.filled > MAX_FILLED_TOTAL) return false;
    this.filled += length;
    if (inValue <= MAX_FILLED_VALUE && this.filled <= MAX_FILLED_TOTAL) return true;
    const [where, limit] =
      inValue > MAX_FILLED_VALUE ? ['this value', MAX_FILLED_VALUE] : ['the files', MAX_FILLED_TOTAL];
    const message = `Variables put more than the limit of ${digits(limit)} characters into ${where}`;
    this.report('limit', message, origin, 'Look for variables that repeat each other many times');
    return false;
  }

  private lookUp(
    whole: string,
    name: string,
    origin: Origin,
    secrets?: (reference: string) => string,
  ): string | undefined {
    const { vars, cluster } = this.context;
    const value = whole.endsWith('}') ? vars.get(name) : undefined;
    if (value !== undefined) return value;
    const [, kind, target] = SECRET_REFERENCE.exec(whole) ?? [];
    if (kind !== undefined && target !== undefined) {
      if (secrets) {
        const reference = this.reference(kind, target, origin);
        return reference && secrets(reference);
      }
      const message = `\${${kind}:…} works only in connection settings and where a secret belongs`;
      return this.report('variable', message, origin, 'Use ${name} here, and pass it with --var name=value');
    }
    if (!whole.endsWith('}') || !VARIABLE_NAME.test(name)) {
      return this.report('variable', 'This ${ does not start a variable', origin, LITERAL_HINT);
    }
    if (this.unset.has(name)) return undefined;
    this.unset.add(name);
    // In a password, what looks like a name may be part of the secret.
    const line = origin.file.excerpt(origin.offset);
    if (!line?.includes(whole) && (secrets || line?.endsWith(MASK))) {
      return this.report('variable', 'A variable in this value is not set', origin, LITERAL_HINT);
    }
    const near = this.nearest(name, vars.keys());
    const where = cluster === undefined ? 'Pass' : "Set it under the cluster's `vars`, or pass";
    const hint = near ? `Did you mean \${${near}}?` : `${where} --var ${name}=VALUE`;
    return this.report('variable', `The variable ${name} is not set`, origin, hint);
  }
}
