import { compileFunction } from 'node:vm';
import { Cursor, MalformedError, type Read } from './cursor.ts';
import { CODES } from './errors.ts';
import { type Message, type Node, nodeOf, type Struct, type ValueOf, zeroOf } from './layout.ts';
import { ApiVersions } from './session.ts';

/**
 * Writes the JavaScript that reads one layout from a cursor `c`. That is several times as fast as walking the layout for
 * each value. Only kplan's own layouts go into the code, never anything that a broker sent.
 */
class ReaderSource {
  private readonly flexible: boolean;
  private readonly functions: string[] = [];

  constructor(flexible: boolean) {
    this.flexible = flexible;
  }

  compile(root: Node): Read {
    const value = this.read(root);
    return compileFunction(`'use strict'; ${this.functions.join('\n')} return (c) => { let n; return ${value}; };`)();
  }

  /** Each struct and array gets a function of its own, since small ones are optimised soonest. Gives its name. */
  private define(body: string): string {
    const name = `part${this.functions.length}`;
    this.functions.push(`function ${name}(c, length) { let n; ${body} }`);
    return name;
  }

  /** An expression that leaves the length in `n`: -1 for null. */
  private length(node: Node): string {
    const raw = this.flexible ? 'c.varint() - 1' : node.type === 'string' ? 'c.int16()' : 'c.int32()';
    return `(n = c.length(${raw}, ${node.nullable || !node.used ? -1 : 0}, '${node.name}'))`;
  }

  private tags(found = ''): string {
    return this.flexible ? `c.tags(${found});` : '';
  }

  private skip(node: Node): string {
    if (node.width) return `c.take(${node.width});`;
    if (node.type === 'struct') return `if (${node.nullable ? 'c.int8() >= 0' : true}) { ${this.skipRest(node, 0)} }`;
    const [element] = node.children;
    if (!element) return `if (${this.length(node)} > 0) c.take(n);`;
    return `for (let left = ${this.length(node)}; left > 0; left--) { ${this.skip(element)} }`;
  }

  private skipRest({ children }: Node, first: number): string {
    const fields = children.slice(first).map((field) => this.skip(field));
    return `${fields.join(' ')} ${this.tags()}`;
  }

  /** An expression for the value. */
  private read(node: Node): string {
    if (node.width) return `c.${node.type}()`;
    if (node.type === 'struct') return `${node.nullable ? 'c.int8() < 0 ? null : ' : ''}${this.struct(node)}(c)`;
    return `${this.length(node)} < 0 ? null : ${this.content(node)}`;
  }

  private content({ type, children: [element], sieve }: Node): string {
    if (!element) return type === 'string' ? 'c.string(n)' : 'c.slice(n)';
    if (element.type === 'int32') return 'c.int32s(n)';
    const value = this.read(element);
    const all = this.define(`
      const elements = new Array(length);
      for (let index = 0; index < length; index++) elements[index] = ${value};
      return elements;`);
    if (!sieve) return `${all}(c, n)`;
    const deciding = element.children.findIndex(({ name }) => name === sieve.field);
    const before = element.children.slice(0, deciding).map((field) => this.skip(field));
    const matches = this.define(`
      const matches = [];
      for (let index = 0; index < length; index++) {
        const start = c.position;
        ${before.join(' ')}
        if (c.peek() === ${sieve.value}) { c.position = start; matches.push(${value}); }
        else { ${this.skipRest(element, deciding)} }
      }
      return matches;`);
    return `c.siftOnce(n, ${matches}, ${all})`;
  }

  private struct({ children, absent }: Node): string {
    const isUsed = ({ used }: Node): boolean => used;
    const reads = children.map((field) =>
      field.used ? `const $${field.name} = ${this.read(field)};` : this.skip(field),
    );
    const present = children.filter(isUsed).map(({ name }) => `${name}: $${name}`);
    const zeros = absent.filter(isUsed).map((field) => `${field.name}: ${JSON.stringify(zeroOf(field))}`);
    const tagged = absent
      .filter(({ tag }) => tag !== undefined && this.flexible)
      .map((field) => `if (tag === ${field.tag}) value.${field.name} = ${this.read(field)};`);
    return this.define(`
      ${reads.join(' ')}
      const value = { ${[...present, ...zeros].join(', ')} };
      ${this.tags(tagged.length > 0 ? `(tag, c) => { ${tagged.join(' ')} }` : '')}
      return value;`);
  }
}

const readers = new Map<Node, Read>();

function readerOf(struct: Struct, version: number, flexible: boolean): Read {
  const node = nodeOf(struct, version);
  if (!readers.has(node)) readers.set(node, new ReaderSource(flexible).compile(node));
  return readers.get(node) as Read;
}

/** Reads what follows the correlation id. Anything but exactly one whole response is a MalformedError. */
export function decodeResponse<Response extends Struct>(
  message: Message<Struct, Response>,
  version: number,
  bytes: Buffer,
): ValueOf<Response> {
  // So that any client can read it, this one answer has no tags in its header, and refuses a version in version 0.
  const isHello = message.key === ApiVersions.key;
  const answered = isHello && bytes[1] === CODES.UNSUPPORTED_VERSION ? 0 : version;
  const flexible = answered >= message.flexibleFrom;
  const cursor = new Cursor(bytes);
  if (flexible && !isHello) cursor.tags();
  const response = readerOf(message.response, answered, flexible)(cursor);
  if (cursor.position < bytes.length) throw new MalformedError('it goes on past its end');
  return response as ValueOf<Response>;
}

/** Reads the start of a record that a client wrote, to which later versions only append. */
export function decodeStart<S extends Struct>(struct: S, bytes: Buffer): ValueOf<S> {
  return readerOf(struct, 0, false)(new Cursor(bytes)) as ValueOf<S>;
}
