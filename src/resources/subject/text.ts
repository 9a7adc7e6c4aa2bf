// Schemas as text: what surely makes no difference to a registry, and how a person reads one best.
import { createHash } from 'node:crypto';
import { exactJsonOf, isObject, withExactNumbers } from '../../backends/http/shape.ts';
import type { SchemaText } from './state.ts';

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const STRING_OR_COMMENT = new RegExp(String.raw`${STRING}?|//.*|/\*[^]*?(?:\*/|$)`, 'g');
const PROTO_TOKEN = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\w.+-]+|\S/g;
const FIRST_KEYS = ['name', 'type', 'logicalType'];
const NAMED_TYPE = /^(?:record|error|enum|fixed)$/;
const PRIMITIVE = /^(?:null|boolean|int|long|float|double|bytes|string)$/;
/** Fields go at the empty word. */
const PROTO_GROUPS = ['syntax', 'edition', 'package', 'import', 'reserved', 'option', '', 'oneof', 'message', 'enum'];
const DEEPEST_PROTO = 50;
const WIDTH = 100;
const DIGEST = /^sha256-[\da-f]{12}$/;

type Json = Record<string, unknown>;

/** Java's Avro takes comments in its JSON, and a registry drops them. All else stays at its offset. */
export function withoutComments(text: string): string {
  return text.replace(STRING_OR_COMMENT, (token) => (token.startsWith('"') ? token : token.replace(/./g, ' ')));
}

function inOrder(object: Json): Json {
  const keys = [...FIRST_KEYS, ...Object.keys(object).sort()].filter((key) => object[key] !== undefined);
  return Object.fromEntries(keys.map((key) => [key, object[key]]));
}

/** One spelling of an Avro type. Unlike Avro's own canonical form, it keeps docs, defaults and custom properties. */
function plainAvro(type: unknown, namespace = ''): unknown {
  const inFull = (name: string, space: unknown): string => (name.includes('.') || !space ? name : `${space}.${name}`);
  if (typeof type === 'string') return PRIMITIVE.test(type) ? type : inFull(type, namespace);
  if (Array.isArray(type)) return type.map((branch) => plainAvro(branch, namespace));
  if (!isObject(type)) return type;
  if (Object.keys(type).length === 1 && PRIMITIVE.test(String(type.type))) return type.type;
  const plain = { ...type };
  if (typeof type.name === 'string' && NAMED_TYPE.test(String(type.type))) {
    const name = inFull(type.name, type.namespace ?? namespace);
    const inner = name.slice(0, Math.max(0, name.lastIndexOf('.')));
    const plainField = (field: unknown): unknown =>
      isObject(field)
        ? inOrder({
            ...field,
            type: plainAvro(field.type, inner),
            order: field.order === 'ascending' ? undefined : field.order,
          })
        : field;
    plain.name = name;
    plain.namespace = inner === '' && namespace !== '' ? '' : undefined;
    if (Array.isArray(type.aliases)) plain.aliases = type.aliases.map((alias) => inFull(String(alias), inner));
    if (Array.isArray(type.fields)) plain.fields = type.fields.map(plainField);
  }
  for (const key of ['items', 'values']) if (key in type) plain[key] = plainAvro(type[key], namespace);
  return inOrder(plain);
}

/** What fits on a line stays on one, except a list or a map of objects, so that each field has a line of its own. */
function jsonLines(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(
    ([key, inner]) => (isList ? '' : `${JSON.stringify(key)}: `) + jsonLines(inner, `${indent}  `),
  );
  const [open, close] = isList ? '[]' : '{}';
  const line = parts.join(', ');
  const holdsFields = parts.length > 0 && Object.values(value).every(isObject);
  if (!holdsFields && line.length < WIDTH && !line.includes('\n')) return open + line + close;
  return `${open}\n${indent}  ${parts.join(`,\n${indent}  `)}\n${indent}${close}`;
}

interface Statement {
  readonly text: string;
  readonly body: Statement[];
}

function protoStatements(text: string): Statement[] {
  const open: Statement[][] = [[]];
  let line = '';
  const finish = (): Statement => {
    const statement = { text: line, body: [] };
    open.at(-1)?.push(statement);
    line = '';
    return statement;
  };
  let last = '';
  for (const token of (text.match(PROTO_TOKEN) ?? []).filter((one) => !/^\/[/*]/.test(one))) {
    if (token === '}' && line !== '') finish();
    if (token === '}' && open.length > 1) open.pop();
    else line += line === '' || /^[;,<>)\]]$/.test(token) || /^[<([]$/.test(last) ? token : ` ${token}`;
    if (token === ';') finish();
    if (token === '{' && open.length < DEEPEST_PROTO) open.push(finish().body);
    last = token;
  }
  if (line !== '') finish();
  return open[0] ?? [];
}

/** Confluent's registry groups the statements of a block, and keeps the order within each group. */
function protoLines(statements: readonly Statement[], indent = ''): string[] {
  const rank = ({ text }: Statement): number => {
    const group = PROTO_GROUPS.indexOf(text.split(' ', 1)[0] as string);
    return group < 0 ? PROTO_GROUPS.indexOf('') : group;
  };
  return statements
    .toSorted((left, right) => rank(left) - rank(right))
    .flatMap(({ text, body }) => [
      indent + text,
      ...protoLines(body, `${indent}  `),
      ...(text.endsWith('{') ? [`${indent}}`] : []),
    ]);
}

function plainJson({ type, text }: SchemaText): unknown {
  return type === 'avro' ? plainAvro(exactJsonOf(text)) : exactJsonOf(text);
}

/** Two schemas with the same layout are the same schema. Of two others, only the registry can tell. */
export function layoutOf(schema: SchemaText): string {
  if (schema.type === 'protobuf') return protoLines(protoStatements(schema.text)).join('\n');
  const json = plainJson(schema);
  return json === undefined ? schema.text : withExactNumbers(jsonLines(json));
}

/** Whether the layouts are the same. JSON need not be laid out to tell. */
export function isPlainlySame({ type, text: live }: SchemaText, text: string): boolean {
  const plain = (one: string): string =>
    type === 'protobuf' ? layoutOf({ type, text: one }) : (JSON.stringify(plainJson({ type, text: one })) ?? one);
  return live === text || plain(live) === plain(text);
}

/** The layout of a text whose type is not at hand. Only Avro has `fields`. */
export function readable(text: string): string {
  const type = /^\s*["[{]/.test(text) ? (/"(?:fields|symbols)"\s*:\s*\[/.test(text) ? 'avro' : 'json') : 'protobuf';
  return DIGEST.test(text) ? text : layoutOf({ type, text });
}

export function digestOf(text: string): string {
  return `sha256-${createHash('sha256').update(text).digest('hex').slice(0, 12)}`;
}

/** Stands for a schema in the journal, and in a sentence. */
export function fingerprint(text: string): string {
  return DIGEST.test(text) ? text : digestOf(readable(text));
}
