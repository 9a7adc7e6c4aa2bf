import type { ConfigType } from '../model/cluster.ts';
import { isThrottleConfig } from '../model/config-topic.ts';
import { canonicalValue, sameValue } from '../model/config-values.ts';
import type { Manage, SecretRef } from '../model/desired.ts';
import { CONFIG, fieldsUnder, SENSITIVE } from '../model/fields.ts';
import type { Field } from '../model/plan.ts';
import { sourceOf, type Written } from '../model/source.ts';
import type { DynamicConfig } from '../model/state.ts';
import { byText } from '../model/words.ts';

type TypeOf = (key: string) => ConfigType | undefined;

export interface ConfigRules {
  readonly manage: Manage;
  readonly typeOf?: TypeOf;
  readonly rotates?: (key: string) => boolean;
}

/** The keys to set and to remove so that a live config equals the declared one. */
export function diffConfig(
  declared: ReadonlyMap<string, Written<string | SecretRef>>,
  live: DynamicConfig,
  { manage, typeOf, rotates }: ConfigRules,
): Field[] {
  const fields: Field[] = [];
  const spelled = (key: string, text: string): string => canonicalValue(key, text, typeOf?.(key));
  for (const [key, { value, origin }] of declared) {
    const current = live.get(key);
    if (current === value || manage.ignoreConfig?.matches(key)) continue;
    const path = CONFIG + key;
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
      fields.push({ path, before: null, after: spelled(key, value), ...sourceOf(origin) });
    } else if (current !== null && !sameValue(key, current, value, typeOf?.(key))) {
      fields.push({ path, before: spelled(key, current), after: spelled(key, value), ...sourceOf(origin) });
    }
  }
  for (const [key, current] of live) {
    if (current === null || declared.has(key) || isThrottleConfig(key) || manage.ignoreConfig?.matches(key)) continue;
    fields.push({ path: CONFIG + key, before: spelled(key, current), after: null });
  }
  return fields.sort((left, right) => byText(left.path, right.path));
}

/** A live config by field path, each value spelled as the field that it equals spells it. */
export function viewConfig(live: DynamicConfig, fields: readonly Field[], typeOf?: TypeOf): Map<string, string> {
  const view = new Map<string, string>();
  for (const [key, { path, before, after }] of fieldsUnder(CONFIG, fields)) {
    const current = live.get(key);
    if (current === undefined) continue;
    // Of a hidden value, only that it is set can be seen.
    const equal = [after, before].find(
      (value) => value !== null && (current === null || sameValue(key, current, value, typeOf?.(key))),
    );
    view.set(path, equal ?? current ?? SENSITIVE);
  }
  return view;
}

/** Shows the value in force on the side where a field is unset. */
export function withInherited(field: Field, before: (key: string) => string | undefined, after: typeof before): Field {
  if (!field.path.startsWith(CONFIG) || field.secret) return field;
  const lookUp = field.before === null ? before : field.after === null ? after : undefined;
  return lookUp ? { ...field, inherited: lookUp(field.path.slice(CONFIG.length)) } : field;
}
