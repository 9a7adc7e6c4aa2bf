import type { Code } from '../../core/codes.ts';
import { remembering } from '../../core/remember.ts';
import { formatBytes, formatDuration, parseBytes, parseDuration, parseInteger } from '../../core/units.ts';
import { listOf } from '../../core/words.ts';
import { INTEGER_BROKER_KEYS } from './broker-keys.ts';
import { GROUP_CONFIGS } from './group-keys.ts';
import type { ConfigType } from './read.ts';
import { type ConfigDefinition, TOPIC_CONFIGS, TOPIC_KEY_OF } from './topic-keys.ts';

export interface ConfigProblem {
  readonly code: Code;
  readonly message: string;
  readonly hint?: string;
  /** Makes it a warning: this server takes it, or some server does and none was asked. */
  readonly mayPass?: boolean;
}
export type Parsed = { readonly value: string } | ConfigProblem;

const INTEGER_BITS = { short: 16, int: 32, long: 64 } as const;
const PLAIN_NUMBER = /^[1-9]\d*$/;
const BYTE_KEY = /\.bytes$|\.bytes\.per\.second$|\.buffer\.size$|\.throttled\.rate$|_byte_rate$/;
const QUANTITIES = {
  time: {
    parse: parseDuration,
    format: formatDuration,
    hint: 'Write milliseconds, or a time such as 30s, 15m, 12h, 7d or 2w',
  },
  size: { parse: parseBytes, format: formatBytes, hint: 'Write bytes, or a size such as 512KiB, 2MiB, 1GiB or 10GB' },
  count: { parse: parseInteger, format: String, hint: 'Write digits only' },
};

/** Text that Kafka takes in one form only. */
const FORMS: ReadonlyMap<string, { pattern: RegExp; wanted: string }> = new Map([
  ['message.format.version', { pattern: /^[0-3]\.\d/, wanted: 'a release before 4.0, such as 2.8' }],
  [
    'max.connections.per.ip.overrides',
    { pattern: /^([^,]+:\s*\d+\s*(,|$))*$/, wanted: 'a list of host:count, such as 10.0.0.1:200' },
  ],
]);

function quantityOf(key: string): (typeof QUANTITIES)[keyof typeof QUANTITIES] {
  return key.endsWith('.ms') ? QUANTITIES.time : BYTE_KEY.test(key) ? QUANTITIES.size : QUANTITIES.count;
}

/** What is known of a key without asking a cluster. */
export function definitionOf(key: string): ConfigDefinition | undefined {
  return (
    TOPIC_CONFIGS.get(TOPIC_KEY_OF.get(key) ?? key) ??
    GROUP_CONFIGS.get(key) ??
    (INTEGER_BROKER_KEYS.has(key) ? { type: 'long' } : undefined)
  );
}

export function isVendorValue(key: string, value: string): boolean {
  return definitionOf(key)?.vendorValue === value;
}

function invalid(key: string, text: string, wanted: string, hint?: string): ConfigProblem {
  return { code: 'invalid-config', message: `${key} must be ${wanted}, not "${text}"`, hint };
}

function outOfRange(
  key: string,
  text: string,
  number: bigint | number,
  { min, max, also }: ConfigDefinition,
): ConfigProblem | undefined {
  if (Number(number) === also || (number >= (min ?? number) && number <= (max ?? number))) return undefined;
  const range = max === undefined ? `at least ${min}` : `between ${min} and ${max}`;
  return invalid(key, text, also === undefined ? range : `${also}, or ${range}`, 'Choose a value in that range');
}

function readQuantity(key: string, text: string): bigint | undefined {
  return text.toLowerCase() === 'unlimited' ? -1n : quantityOf(key).parse(text);
}

function parseWhole(key: string, text: string, bits: number, definition: ConfigDefinition): Parsed {
  const number = readQuantity(key, text);
  if (number === undefined) return invalid(key, text, 'a whole number', quantityOf(key).hint);
  if (isVendorValue(key, String(number))) return { value: String(number) };
  if (BigInt.asIntN(bits, number) !== number) {
    const limit = (1n << BigInt(bits - 1)) - 1n;
    return invalid(
      key,
      text,
      number < 0n ? `at least ${-limit - 1n}` : `at most ${limit}`,
      `Kafka keeps it in ${bits} bits`,
    );
  }
  return outOfRange(key, text, number, definition) ?? { value: String(number) };
}

/** As Java prints a double, which is how Kafka describes one. */
function javaDouble(number: number): string {
  const plain = number === 0 || (Math.abs(number) >= 1e-3 && Math.abs(number) < 1e7);
  const text = plain ? String(number) : number.toExponential().replace(/e\+?/, 'E');
  return text.includes('.') ? text : text.replace(/(?=E)|$/, '.0');
}

function parseDouble(key: string, text: string, definition: ConfigDefinition): Parsed {
  const number = /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  if (!Number.isFinite(number))
    return invalid(key, text, 'a number', 'Write a decimal number with a point, such as 0.5');
  return outOfRange(key, text, number, definition) ?? { value: javaDouble(number) };
}

function parseChoice(key: string, text: string, choices: readonly string[]): Parsed {
  const value = choices.find((choice) => choice.toLowerCase() === text.toLowerCase());
  return value ? { value } : invalid(key, text, listOf(choices, 9, 'or'), 'Choose one of those');
}

function parseList(key: string, text: string, choices: readonly string[] | undefined): Parsed {
  const items = text === '' ? [] : text.split(',').map((item) => item.trim());
  if (key.endsWith('.throttled.replicas') && text !== '*' && !items.every((item) => /^(\d+:\d+)?$/.test(item)))
    return invalid(key, text, '"*" or a list of partition:broker', 'Write, for example, "0:1,1:2"');
  if (!choices) return { value: items.join(',') };
  // A list of choices is a set: order and repeats mean nothing to Kafka.
  const chosen = new Set<string>();
  for (const item of items) {
    const parsed = parseChoice(key, item, choices);
    if (!('value' in parsed)) return parsed;
    chosen.add(parsed.value);
  }
  return { value: [...chosen].sort().join(',') };
}

/** The one spelling of a value, by the key's type. For a key that kplan does not know, `type` is the broker's. */
export function parseValue(key: string, written: string, type?: ConfigType): Parsed {
  const text = written.trim();
  const definition = definitionOf(key) ?? (type && { type });
  if (isVendorValue(key, text)) return { value: text };
  const form = FORMS.get(TOPIC_KEY_OF.get(key) ?? key);
  if (form && !form.pattern.test(text)) return invalid(key, text, form.wanted, 'Write it in that form');
  switch (definition?.type) {
    case 'short':
    case 'int':
    case 'long':
      return parseWhole(key, text, INTEGER_BITS[definition.type], definition);
    case 'double':
      return parseDouble(key, text, definition);
    case 'boolean':
      return parseChoice(key, text, ['true', 'false']);
    case 'list':
      return parseList(key, text, definition.oneOf);
    case undefined:
      return { value: String((quantityOf(key) === QUANTITIES.count ? undefined : readQuantity(key, text)) ?? text) };
    default:
      return definition?.oneOf ? parseChoice(key, text, definition.oneOf) : { value: text };
  }
}

function rememberingByKey(convert: (key: string, text: string) => string): typeof convert {
  const forKey = remembering((key) => remembering((text) => convert(key, text)));
  return (key, text) => forKey(key)(text);
}

function respell(key: string, text: string, type?: ConfigType): string {
  const parsed = parseValue(key, text, type);
  return 'value' in parsed ? parsed.value : text;
}

const respellUntyped = rememberingByKey(respell);

/** A live value in the spelling that `parseValue` gives. One that kplan cannot parse stays as it is. */
export function canonicalValue(key: string, text: string, type?: ConfigType): string {
  // Most values are such numbers, and many of them occur only once.
  if (PLAIN_NUMBER.test(text) && (definitionOf(key)?.type ?? type) !== 'double') return text;
  return type ? respell(key, text, type) : respellUntyped(key, text);
}

/** A vendor's key has no known type, so `TRUE` equals `true` and `0.50` equals `0.5` there too. */
export function sameValue(key: string, left: string, right: string, type?: ConfigType): boolean {
  if (left === right) return true;
  // Redpanda takes both of these, and describes both as `none`.
  if (key === 'compression.type' && [left, right].sort().join() === 'none,uncompressed') return true;
  const types: (ConfigType | undefined)[] = type || definitionOf(key) ? [type] : [undefined, 'boolean', 'list', 'long'];
  if (types.length > 1 && `${left}${right}`.includes('.')) types.push('double');
  return types.some((guess) => canonicalValue(key, left, guess) === canonicalValue(key, right, guess));
}

/** In the units that files use; parsing the result gives the value back. */
export const formatConfigValue: (key: string, value: string) => string = rememberingByKey((key, value) => {
  if (value === '-1' && /retention\.(ms|bytes)$/.test(key)) return 'unlimited';
  return /^[1-9]\d{0,18}$/.test(value) ? quantityOf(key).format(BigInt(value)) : value;
});
