// Workers return secrets in clear. This tells which values are secret, and which of a worker's words may be shown.

import type { SecretRef } from '../../core/desired.ts';
import { isSecretConfig, SECRET_ENDINGS } from '../../files/secret-keys.ts';
import { SENSITIVE } from '../config/index.ts';
import { listIn, NOTES } from './connector.ts';

/** Stands for a value that the worker itself withheld. */
export const MASKED = '(masked)';

export const isWithheld = (value: string | null): boolean => value === SENSITIVE || value === MASKED;

/** `${provider:…}`, which a config provider of the worker resolves. */
export const PROVIDED = /\$\{[^}:]*:[^}]*\}/g;
export const hasPlaceholder = (value: string): boolean => value.search(PROVIDED) >= 0;
/** Takes the place of a placeholder while the text around it is searched. */
const BLANK = '\uFFFC';
/** An HTTP header that carries a login, unless a placeholder is its value. */
const HEADER = String.raw`\b(?:x-[\w-]{0,40}(?:${SECRET_ENDINGS})|api-?key|private-token|authorization) ?:(?! ?(?:\w+ )?${BLANK}) ?\w`;
/** A password in a URL, or a setting such as `password=…` inside a longer text. */
const EMBEDDED = new RegExp(
  String.raw`:\/\/[^\s/:@]*:(?!${BLANK}@)[^\s/]+@|jdbc:oracle:\w+:[^\s/@]+\/(?!${BLANK}@)[^\s@]+@|\b(?:Bearer|Basic) [\w+/=.-]{8}|${HEADER}|(?:${SECRET_ENDINGS}|\bsig)["']?(?:=|"\s*:)\s*["']?[^\s"'&;,${BLANK}]`,
  'i',
);
const SHORTEST_PART = 6;
const LONGEST_QUOTE = 300;

export const isMasked = (value: string): boolean => /^(?:[*•]{3,}|\[hidden\])$/.test(value);

/** Whether the value itself holds a secret, and does not only refer to one. */
export function isLiteralSecret(key: string, value: string, passwordKeys?: ReadonlySet<string>): boolean {
  if (EMBEDDED.test(value.replace(PROVIDED, BLANK))) return true;
  if (hasPlaceholder(value) || /^(?:true|false|)$/i.test(value)) return false;
  return isSecretConfig(key) || passwordKeys?.has(key) === true;
}

/** A reference to an environment variable that is named after a connector and its key. */
export function variableFor(name: string, key: string): SecretRef {
  return {
    secret: `\${env:${`${name}_${key}`
      .toUpperCase()
      .replace(/[^A-Z0-9]+/g, '_')
      .replace(/^\d/, '_$&')}}`,
  };
}

/** A config as the worker has it. It must never reach a plan. */
export type RawConfig = ReadonlyMap<string, string>;

export function secretKeysIn(raw: RawConfig, passwordKeys?: ReadonlySet<string>): Set<string> {
  const literal = [...raw].filter(
    ([key, value]) => key !== NOTES.secretKeys && isLiteralSecret(key, value, passwordKeys),
  );
  return new Set([...listIn(raw.get(NOTES.secretKeys)), ...literal.map(([key]) => key)]);
}

/** Whether the worker may know a secret of this config that kplan does not. */
const hasUnknownSecret = (value: string): boolean => hasPlaceholder(value) || isMasked(value);

function mayQuoteSecret(text: string, raw: RawConfig, passwordKeys?: ReadonlySet<string>): boolean {
  const secrets = [...secretKeysIn(raw, passwordKeys)].flatMap((key) => raw.get(key) || []);
  // A plugin may take a value apart, escape it or change its case before it complains.
  const parts = secrets.flatMap((secret) => {
    const words = secret.split(/[^\p{L}\p{N}]+/u).filter(({ length }) => length >= SHORTEST_PART);
    const pieces = secret.split(/[\s"'=:;,@/&?]+/).filter(({ length }) => length >= SHORTEST_PART / 2);
    return [secret.trim(), String(new URLSearchParams({ '': secret })).slice(1), ...words, ...pieces];
  });
  const lower = text.toLowerCase();
  return EMBEDDED.test(text) || parts.some((part) => lower.includes(part.toLowerCase()));
}

/** The text on one line, unless it may quote a secret. With `aboutKey`, it is known to quote no other key's value. */
export function quotable(
  text: string,
  raw: RawConfig,
  passwordKeys?: ReadonlySet<string>,
  aboutKey?: string,
): string | undefined {
  const values = aboutKey === undefined ? [...raw.values()] : [raw.get(aboutKey) ?? ''];
  if (values.some(hasUnknownSecret) || mayQuoteSecret(text, raw, passwordKeys)) return undefined;
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
}

export const WITHHELD = 'its message is not shown, since it may quote a secret';

/** The root cause in a Java stack trace. */
export function causeIn(trace: string, raw: RawConfig, passwordKeys?: ReadonlySet<string>): string {
  const exceptions = [...trace.matchAll(/^(?:Caused by: )?(?:[\w$]+\.)+([\w$]*(?:Exception|Error))\b:?(.*)/gm)];
  const [, exception, message = ''] = exceptions.at(-1) ?? [];
  if (!exception) return 'a cause that kplan cannot read';
  const words = message.trim() && quotable(message, raw, passwordKeys);
  return words === undefined ? `${exception}; ${WITHHELD}` : [exception, words].filter(Boolean).join(': ');
}
