import type { Check } from '../../core/check.ts';
import type { Code } from '../../core/codes.ts';
import type { Manage, SecretRef } from '../../core/desired.ts';
import { FieldFamily } from '../../core/fields.ts';
import { error, warning } from '../../core/finding.ts';
import type { FieldWording, Wording } from '../../core/kind.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import { at, locate, sourceOf, type Written } from '../../core/source.ts';
import { byText } from '../../core/words.ts';
import { isSecretConfig } from '../../files/secret-keys.ts';
import { withoutListener } from './broker-keys.ts';
import type { ConfigType, DescribedConfig, DynamicConfig } from './read.ts';
import { isThrottleConfig } from './topic-keys.ts';
import { canonicalValue, formatConfigValue, sameValue } from './values.ts';

type TypeOf = (key: string) => ConfigType | undefined;

export interface ConfigRules {
  readonly manage: Manage;
  readonly typeOf?: TypeOf;
  readonly rotates?: (key: string) => boolean;
}

/** The error for a value that is not written as the broker's description of its key demands. It never shows the value. */
export function secretFault(
  key: string,
  { value, origin }: Written<string | SecretRef>,
  described: DescribedConfig,
): Finding | undefined {
  const entry = described.get(withoutListener(key));
  const fault = (code: Code, message: string, hint: string): Finding =>
    error(code, message, { ...sourceOf(origin), excerpt: `${key}: ***`, hint });
  if (typeof value === 'string' && entry?.type === 'password') {
    const hint = 'Write "${env:NAME}" or "${file:PATH}", and change the secret if it was ever committed';
    return fault('secret', `The broker calls ${key} sensitive, so it cannot be written in the file`, hint);
  }
  // A value behind a reference is never judged, so only a secret may be given that way.
  if (typeof value === 'string' || !entry || entry.sensitive || isSecretConfig(key)) return undefined;
  const hint = 'Write its value, or use ${name} and pass it with --var name=value';
  return fault('variable', `${key} is not a secret, so it takes no \${env:…} or \${file:…}`, hint);
}

/** The keys to set and to remove so that a live config equals the declared one. */
export function diffConfig(
  declared: ReadonlyMap<string, Written<string | SecretRef>>,
  live: DynamicConfig,
  { manage, typeOf, rotates }: ConfigRules,
): Field[] {
  const fields: Field[] = [];
  const spelled = (key: string, text: string): string => canonicalValue(key, text, typeOf?.(key));
  const isHidden = (key: string): boolean => isSecretConfig(key) || typeOf?.(withoutListener(key)) === 'password';
  for (const [key, { value, origin }] of declared) {
    const current = live.get(key);
    if (current === value || manage.ignoreConfig?.matches(key)) continue;
    // `secretFault` refuses such a value, and no field may show it.
    if (typeof value === 'string' && isHidden(key)) continue;
    const path = CONFIG.path(key);
    if (typeof value !== 'string') {
      if (current !== undefined && !rotates?.(key)) continue;
      fields.push({
        path,
        before: current === undefined ? null : SENSITIVE,
        after: SENSITIVE,
        secret: value.secret,
        ...sourceOf(origin),
      });
    } else if (current === undefined) {
      fields.push({ path, before: null, after: spelled(key, value), source: locate(origin) });
    } else if (current !== null && !sameValue(key, current, value, typeOf?.(key))) {
      fields.push({ path, before: spelled(key, current), after: spelled(key, value), source: locate(origin) });
    }
  }
  for (const [key, current] of live) {
    if (current === null || declared.has(key) || isThrottleConfig(key) || manage.ignoreConfig?.matches(key)) continue;
    // A secret that a broker fails to hide is left alone, like those that it hides.
    if (!isHidden(key)) fields.push({ path: CONFIG.path(key), before: spelled(key, current), after: null });
  }
  return fields.sort((left, right) => byText(left.path, right.path));
}

/** A declared config as the journal keeps it: by field path, and of a secret only that it is set. */
export function recordedConfig(
  declared: ReadonlyMap<string, Written<string | SecretRef>>,
  manage: Manage,
): Record<string, string> {
  return Object.fromEntries(diffConfig(declared, new Map(), { manage }).map(({ path, after }) => [path, after ?? '']));
}

/** A live config by field path, each value spelled as the field that it equals spells it. */
export function viewConfig(live: DynamicConfig, fields: readonly Field[], typeOf?: TypeOf): Map<string, string> {
  const view = new Map<string, string>();
  for (const [key, { path, before, after }] of CONFIG.among(fields)) {
    const current = live.get(key);
    if (current === undefined) continue;
    // Of a hidden value, only that it is set can be seen.
    const equal = [after, before].find(
      (value) => value !== null && (current === null || sameValue(key, current, value, typeOf?.(key))),
    );
    view.set(path, equal ?? (isSecretConfig(key) ? null : current) ?? SENSITIVE);
  }
  return view;
}

/** Shows the value in force on the side where a field is unset. */
export function withInherited(field: Field, before: (key: string) => string | undefined, after: typeof before): Field {
  if (!CONFIG.has(field) || field.secret) return field;
  const lookUp = field.before === null ? before : field.after === null ? after : undefined;
  return lookUp ? { ...field, inherited: lookUp(keyOf(field.path)) } : field;
}

export const CONFIG: FieldFamily<'config'> = new FieldFamily('config');
export type ConfigPath = `config.${string}`;
/** Stands for a value that Kafka hides. */
export const SENSITIVE = '(sensitive)';

/** A config as it is once these fields are applied to it. */
export function withFields<Value>(
  config: ReadonlyMap<string, Value>,
  fields: readonly Field[],
): Map<string, Value | string> {
  const result = new Map<string, Value | string>(config);
  for (const [key, { after }] of CONFIG.among(fields)) {
    if (after === null) result.delete(key);
    else result.set(key, after);
  }
  return result;
}

export interface ConfigEdit {
  readonly change: Change;
  readonly key: string;
  readonly field: Field;
}

export function configEdits(changes: readonly Change[]): ConfigEdit[] {
  return changes.flatMap((change) =>
    Array.from(CONFIG.among(change.fields), ([key, field]) => ({ change, key, field })),
  );
}

const keyOf = (path: string): string => CONFIG.keyOf(path) ?? path;

/** A field goes by its key, and its value is in the units that files use. */
export const KEY_WORDING: FieldWording = {
  field: keyOf,
  value: (path, value) => formatConfigValue(keyOf(path), value),
};

/** The wording of a kind whose fields are keys, and whose resources go by a noun and a name. */
export function keyedWording(noun: string): Wording {
  return {
    ...KEY_WORDING,
    title: (name) => `${noun} ${name}`,
    isSame: (path, left, right) => sameValue(keyOf(path), left, right),
  };
}

export const IGNORE_ADVICE = 'If the service ignores, rewrites or adds this key, list it under manage.ignoreConfig';

export function adviceOnConfig({ fields }: Change): string {
  return fields.some(CONFIG.has) ? `. ${IGNORE_ADVICE}` : '';
}

export const checkIgnoredConfig: Check = ({ desired }) => {
  const ignored = desired?.manage.ignoreConfig;
  if (!ignored) return [];
  const found = new Map<string, Finding>();
  for (const owner of [
    ...desired.topics.values(),
    ...desired.brokers.values(),
    ...desired.groups.values(),
    desired.brokerDefaults,
  ]) {
    for (const [key, { origin }] of owner?.config ?? []) {
      if (found.has(key) || !ignored.matches(key)) continue;
      const hint = 'Remove the key here, or take it out of manage.ignoreConfig';
      found.set(
        key,
        warning('ignored-config', `${key} is declared and also ignored, so it is never sent or compared`, {
          hint,
          ...at(origin),
        }),
      );
    }
  }
  return [...found.values()];
};
