// What is wrong with the text of a schema, and where.
import protobuf from 'protobufjs';
import { isObject, jsonOf } from '../../backends/http/shape.ts';
import { fromAscii, parseAvro } from './avro.ts';
import type { SchemaText } from './state.ts';

const JSON_TYPES = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'];
const JSON_KEYWORDS = [
  '$schema',
  '$ref',
  'type',
  'properties',
  'oneOf',
  'anyOf',
  'allOf',
  'enum',
  'const',
  'definitions',
  '$defs',
];
const LONGEST_MESSAGE = 200;

export interface TextFault {
  readonly offset: number;
  readonly problem: string;
}

/** Whether more text could make JSON of this. */
function isStartOfJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (cause) {
    const { message } = cause as Error;
    return message.startsWith('Unexpected end') || Number(/JSON at position (\d+)/.exec(message)?.[1]) >= text.length;
  }
}

/** The parser's own message would quote the file, and often has no position, so the place is found by halving. */
function jsonFault(text: string): TextFault {
  let [sound, broken] = [0, text.length + 1];
  while (broken - sound > 1) {
    const middle = (sound + broken) >> 1;
    if (isStartOfJson(text.slice(0, middle))) sound = middle;
    else broken = middle;
  }
  if (sound < text.length) return { offset: sound, problem: 'its JSON is broken here' };
  return { offset: text.trimEnd().length, problem: 'its JSON ends too early, or is nested too deeply' };
}

/** Any JSON would pass for a JSON Schema. A plan shows the text, so a file of credentials must not. */
function looksLikeJsonSchema(json: unknown): boolean {
  if (!isObject(json)) return typeof json === 'boolean';
  const keys = Object.keys(json);
  const hasSoundType = [json.type ?? []].flat().every((type) => JSON_TYPES.includes(type as string));
  return hasSoundType && (keys.length === 0 || keys.some((key) => JSON_KEYWORDS.includes(key)));
}

function protobufFault(text: string): TextFault | undefined {
  try {
    protobuf.parse(text, { keepCase: true });
    return undefined;
  } catch (cause) {
    const [, problem = '', line = 1] = /^(.*?)(?: \(line (\d+)\))?$/s.exec((cause as Error).message) ?? [];
    const offset = text.split('\n', Number(line) - 1).reduce((start, { length }) => start + length + 1, 0);
    return { offset, problem: problem.slice(0, LONGEST_MESSAGE) };
  }
}

function avroFault(text: string, referred: readonly string[]): TextFault | undefined {
  try {
    parseAvro([...referred, text]);
    return undefined;
  } catch (cause) {
    const message = fromAscii((cause as Error).message);
    // avsc ends its message with the name at fault.
    const name = /(\w[\w-]*)"?$/.exec(message.slice(-LONGEST_MESSAGE))?.[1];
    const offset = name ? offsetOfField(text, [name]) || text.indexOf(`${name}"`) : 0;
    return { offset: Math.max(0, offset), problem: message.slice(0, LONGEST_MESSAGE) };
  }
}

/** `referred` has the texts that an Avro schema refers to. Without them, only its JSON is checked. */
export function faultIn({ type, text }: SchemaText, referred: readonly string[] | undefined): TextFault | undefined {
  if (text.trim() === '') return { offset: 0, problem: 'it is empty' };
  if (type === 'protobuf') return protobufFault(text);
  const json = jsonOf(text);
  if (json === undefined) return jsonFault(text);
  if (type === 'avro') return referred && avroFault(text, referred);
  const problem = 'it has no `type` of JSON Schema. If it is Avro, name it .avsc, or give the subject `type: avro`';
  return looksLikeJsonSchema(json) ? undefined : { offset: 0, problem };
}

/** Where an Avro field is written, or else the nearest field above it. */
export function offsetOfField(text: string, path: readonly string[]): number {
  return path.reduce(
    (from, name) => from + Math.max(0, text.slice(from).search(new RegExp(String.raw`"name"\s*:\s*"${name}"`))),
    0,
  );
}
