import { formatConfigValue } from './config-values.ts';
import type { Change, Field, Source } from './plan.ts';

export const CONFIG = 'config.';
export const REPLICAS = 'replicas.';
export const BROKER_DEFAULTS = 'brokerDefaults';
/** Stands for a value that Kafka hides. */
export const SENSITIVE = '(sensitive)';

export function fieldAt(change: Change | undefined, path: string): Field | undefined {
  return change?.fields.find((field) => field.path === path);
}

/** The fields below a prefix, by the rest of their path. */
export function fieldsUnder(prefix: string, fields: readonly Field[]): Map<string, Field> {
  const under = new Map<string, Field>();
  fields.forEach((field) => {
    if (field.path.startsWith(prefix)) under.set(field.path.slice(prefix.length), field);
  });
  return under;
}

/** A config as it is once these fields are applied to it. */
export function withFields<Value>(
  config: ReadonlyMap<string, Value>,
  fields: readonly Field[],
): Map<string, Value | string> {
  const result = new Map<string, Value | string>(config);
  for (const [key, { after }] of fieldsUnder(CONFIG, fields)) {
    if (after === null) result.delete(key);
    else result.set(key, after);
  }
  return result;
}

export function isBrokerChange(change: Change): boolean {
  return change.kind === 'broker' || change.kind === 'broker-defaults';
}

export function topicChanges(changes: readonly Change[]): Map<string, Change> {
  return new Map(changes.filter((change) => change.kind === 'topic').map((change) => [change.name, change]));
}

export function changeKey(change: Change): string {
  return `${change.kind} ${change.name}`;
}

/** Spread into a finding that belongs to a change, to point it at the field's line. */
export function about(change: Change, field?: Field): { kind: Change['kind']; resource: string; source?: Source } {
  return { kind: change.kind, resource: change.name, source: field?.source ?? change.source };
}

/** A field's name and some values of it, as a sentence spells them. */
export function inWords(path: string, ...values: (string | null)[]): string[] {
  const key = path.startsWith(CONFIG) ? path.slice(CONFIG.length) : path;
  return [key, ...values.map((value) => (value === null ? 'unset' : formatConfigValue(key, value)))];
}
