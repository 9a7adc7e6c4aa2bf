// A connector that was made by hand can hold a secret under any key. This tells which live values are not known to be safe.

import { SENSITIVE } from '../config/index.ts';
import type { Connector, ConnectorConfig, DesiredConnector } from './connector.ts';
import { hasPlaceholder, isWithheld } from './secrets.ts';

/** Connect's own keys, and those that name topics. Their passwords are told by their names. */
const CONNECT_KEY =
  /^(?:name|connector\.|tasks\.|topics?(?:\.|$)|kafka\.topic$|errors\.|transforms|predicates|(?:key|value|header)\.converter|(?:consumer|producer|admin)\.override\.|config\.action\.|exactly\.once\.|transaction\.boundary|offsets\.storage\.|kplan\.)/;
/** A name that is not surely a secret's, and so is no reason to refuse a file. */
const LOGIN_LIKE = /(?:^|[._-])(?:auth|authorization|key|pass|pin|dsn|signature|cookie|headers?|webhook)$/i;
/** These name topics and groups, which often hold an id. */
const NAMING_KEY = /(?:^|\.)(?:name|topics?|topics\.regex|topic\.prefix|group\.id)$|^kplan\./;
/** Nothing, a flag, a number or a Java class. */
const PLAIN = /^(?:[^\p{L}\p{N}]*|true|false|-?\d{1,15}(?:\.\d+)?|(?:[a-z]\w*\.){2,}[A-Z][\w$]*)$/u;

/** Whether it holds a UUID, or a long run that keeps changing between letters and digits, as generated keys do. */
function looksGenerated(value: string): boolean {
  if (/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.test(value)) return true;
  return (value.match(/[a-z\d]{16,}/gi) ?? []).some((run) => (run.match(/[a-z]\d|\d[a-z]/gi) ?? []).length >= 2);
}

/** `pluginKeys` are those that the connector's plugin defines, and would mark if they were passwords. */
export function isDoubtful(key: string, value: string, pluginKeys: ReadonlySet<string> | undefined): boolean {
  const literal = value.replace(/\$\{[^{}]*\}/g, '').trim();
  if (PLAIN.test(literal) && !(LOGIN_LIKE.test(key) && /^\d{4,}$/.test(literal))) return false;
  if (!CONNECT_KEY.test(key) && (!pluginKeys?.has(key) || LOGIN_LIKE.test(key))) return true;
  return !NAMING_KEY.test(key) && looksGenerated(literal);
}

/** The config to show or to write into files. `vouched` has the keys that the files declare under `config`. */
export function shownConfig({ config, doubtful }: Connector, vouched?: DesiredConnector['config']): ConnectorConfig {
  const isHidden = (key: string, value: string): boolean => {
    const declared = vouched?.get(key)?.value;
    return declared === undefined ? doubtful?.has(key) === true : hasPlaceholder(declared) && !hasPlaceholder(value);
  };
  return new Map(
    Array.from(config, ([key, value]) => [key, !isWithheld(value) && isHidden(key, value) ? SENSITIVE : value]),
  );
}
