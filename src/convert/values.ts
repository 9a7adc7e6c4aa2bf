import { fail } from '../core/finding.ts';
import type { Notes } from '../core/ownership.ts';
import { at, type Origin } from '../core/source.ts';
import { isLabelKey } from '../files/metadata.ts';
import { isSecretConfig } from '../files/secret-keys.ts';
import { type ConfigScope, parseConfigValue } from '../resources/config/index.ts';
import { CLIENT_QUOTA_KEYS } from '../resources/quota/index.ts';
import type { InputField } from './field.ts';
import type { ConvertReport } from './report.ts';

/** A config map's fields by key. Nested maps make dotted keys. */
export function configFields(config: InputField, prefix = ''): [string, InputField][] {
  return config.keys().flatMap((key): [string, InputField][] => {
    const field = config.get(key);
    return field.node?.kind === 'map' ? configFields(field, `${prefix}${key}.`) : [[prefix + key, field]];
  });
}

/** The value in Kafka's canonical form. A list is joined with commas. */
export function configValue(scope: ConfigScope, key: string, field: InputField, text?: string): string {
  const written = text ?? (field.node?.kind === 'list' ? field.texts().join(',') : (field.text() ?? ''));
  const parsed = parseConfigValue(scope, key, written);
  if ('value' in parsed) return parsed.value;
  const hint = written.includes('${') ? 'If this is a template, render it first' : parsed.hint;
  fail(parsed.code, parsed.message, { ...at(field.origin), hint });
}

export function withValues(fields: Iterable<[string, InputField]>, report: ConvertReport): [string, InputField][] {
  return [...fields].filter(([key, { present, origin }]) => {
    if (!present) report.leftOut(origin, `The config ${key} has no value, and was left out`);
    return present;
  });
}

export function topicConfig(
  fields: Iterable<[string, InputField]>,
  report: ConvertReport,
  scope: ConfigScope = 'topic',
): Map<string, string> {
  const config = new Map<string, string>();
  for (const [key, field] of withValues(fields, report)) {
    if (!isSecretConfig(key)) config.set(key, configValue(scope, key, field));
    else
      report.leftOut(
        field.origin,
        `The config ${key} holds a secret, and was left out`,
        'List it in manage.ignoreConfig',
      );
  }
  return config;
}

/** These steer the other tool, and say nothing of the resource. */
const TOOL_LABEL = /(?:^|\.)(?:strimzi|jikkou)\.io\//;

/** Keeps the labels, and takes the description and the owner from those or annotations such as `example.com/team`. */
export function notesFrom(labelMaps: readonly InputField[], annotationMaps: readonly InputField[] = []): Notes {
  const entriesIn = (maps: readonly InputField[]): { map: InputField; key: string }[] =>
    maps.flatMap((map) => map.keys().map((key) => ({ map, key })));
  const take = (word: string): string | undefined => {
    const note = entriesIn([...annotationMaps, ...labelMaps]).find(
      ({ key }) => key.toLowerCase().split('/').at(-1) === word,
    );
    return note?.map.get(note.key).asWritten()?.trim() || undefined;
  };
  const kept = entriesIn(labelMaps.toReversed()).filter(({ key }) => isLabelKey(key) && !TOOL_LABEL.test(key));
  const labels = new Map(kept.map(({ map, key }) => [key, map.get(key).asWritten() ?? '']));
  return {
    description: take('description'),
    owner: take('owner') ?? take('team'),
    labels: labels.size > 0 ? labels : undefined,
  };
}

/** Broker ids for each partition. */
export function assignmentFrom(field: InputField): number[][] {
  return field.items().map((replicas) => replicas.items().map((id) => id.integer(0) ?? id.fail('is missing')));
}

export function quotaValues(quotas: InputField): Map<string, number> {
  const values = new Map<string, number>();
  for (const key of CLIENT_QUOTA_KEYS) {
    const field = quotas.either(key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));
    if (!field.present) continue;
    const value = Number(field.text());
    values.set(key, value > 0 && Number.isFinite(value) ? value : field.fail('must be a number above zero'));
  }
  return values;
}

export function reportKeptOverrides(tool: string, origin: Origin, report: ConvertReport): void {
  report.ownsMore(
    origin,
    `Config overrides that are not in the files stay under ${tool}, but kplan removes them`,
    'Read the first plan. To keep what it would remove, run "kplan drift --adopt", or list the keys in manage.ignoreConfig',
  );
}
