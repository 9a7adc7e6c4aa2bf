export const JAAS = 'sasl.jaas.config';

export interface Jaas {
  /** The login module's class, without its package. */
  readonly module: string;
  readonly options: ReadonlyMap<string, string>;
}

/** Its message is a clause that quotes none of the text, which holds a password. */
export class JaasError extends Error {}

const GAP = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
const MODULE = /([\w$.]+)\s+(?:required|requisite|sufficient|optional)\b/iy;
const OPTION = /([A-Za-z][\w$.-]*)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))(?=[\s;]|$)/y;
const END = /;?/y;
const ESCAPES: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** As Java's StreamTokenizer reads a quoted string. */
function unescaped(quoted: string): string {
  return quoted.replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))/g, (_, octal: string | undefined, character: string) =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[character] ?? character),
  );
}

/** Reads the value of `sasl.jaas.config`: `Class required name="value" …;`. */
export function parseJaas(text: string): Jaas {
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    GAP.lastIndex = position;
    position += GAP.exec(text)?.[0].length ?? 0;
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    position += match?.[0].length ?? 0;
    return match;
  };
  const className = take(MODULE)?.[1];
  if (!className) throw new JaasError('it does not start with a login module and the word "required"');
  const options = new Map<string, string>();
  for (let option = take(OPTION); option; option = take(OPTION)) {
    const [, name = '', double, single, bare] = option;
    options.set(name, bare ?? unescaped(double ?? single ?? ''));
  }
  const ended = take(END)?.[0];
  if (take(/$/y)) return { module: className.slice(className.lastIndexOf('.') + 1), options };
  if (ended) throw new JaasError('it goes on after the semicolon, and a client takes one login module');
  throw new JaasError(`option ${options.size + 1} is not written as name="value"`);
}
