import type { FilePart, Importer, Inventory } from '../../core/inventory.ts';
import { assuming } from '../../core/known.ts';
import type { State } from '../../core/state.ts';
import { type Fields, sortedSection, type Value } from '../../files/write-yaml.ts';
import type { Compatibility } from './levels.ts';
import { nameFrom, subjectNameProblem } from './names.ts';
import { WHOLE_REGISTRY } from './read.ts';
import { EXTENSIONS, MAX_SCHEMA_BYTES } from './schema-file.ts';
import { existing, latestOf, type SchemaText, type Version } from './state.ts';
import { digestOf, layoutOf } from './text.ts';

export interface InventorySubject {
  /** Absent for a subject to delete. */
  readonly schema?: SchemaText;
  readonly references?: ReadonlyMap<string, { readonly subject: string; readonly version?: number }>;
  readonly compatibility?: Compatibility;
}

/** A name with capitals or odd characters gets a digest, so that no two share a file on any system. */
export function fileFor(name: string, { type }: SchemaText, only?: string): string {
  const full = only === undefined ? name : `${name}.${only}`;
  const plain = full
    .replace(/[^\w.-]+/g, '_')
    .replace(/^[.-]/, '_')
    .slice(0, 100);
  return `schemas/${plain}${plain.toLowerCase() === full ? '' : `.${digestOf(full).slice(-6)}`}${EXTENSIONS[type]}`;
}

/** A registry gives JSON on one line. */
export function fileText(schema: SchemaText): string {
  const isLaidOut = schema.type === 'protobuf' || schema.text.trim().includes('\n');
  const laidOut = isLaidOut ? schema.text : layoutOf({ type: 'json', text: schema.text });
  return `${(Buffer.byteLength(laidOut) < MAX_SCHEMA_BYTES ? laidOut : schema.text).trimEnd()}\n`;
}

/** A reference to a subject's latest version follows that subject. One to an older version stays there. */
export function liveReferences(state: State, { references }: Version): NonNullable<InventorySubject['references']> {
  return new Map(
    Array.from(references, ([name, { subject, version }]) => [
      name,
      { subject, version: existing(state, subject)?.version === version || version < 0 ? undefined : version },
    ]),
  );
}

export function referencesValue(
  referrer: string,
  references: InventorySubject['references'] = new Map(),
): Value | undefined {
  return sortedSection(references, ({ subject, version }) => {
    const name = nameFrom(referrer, subject);
    return version === undefined ? name : { subject: name, version };
  });
}

export function describe({ state, inventory, readable, omit }: Importer): void {
  const usual = assuming(state.subjectLevels.get(WHOLE_REGISTRY), null);
  for (const name of readable('the subjects', state.subjectNames) ?? []) {
    const schema = readable(`subject ${name}`, latestOf(state, name));
    if (!schema) continue;
    const level = assuming(state.subjectLevels.get(name), null);
    if (subjectNameProblem(name) || Buffer.byteLength(schema.text) >= MAX_SCHEMA_BYTES)
      omit('Subjects with a name that kplan refuses, or with a schema over 1 MiB, are left out', name);
    else
      inventory.subjects.set(name, {
        schema,
        references: liveReferences(state, schema),
        compatibility: level && level !== usual ? level : undefined,
      });
  }
}

/** Clusters that have the same schema share its file, which is named after the first of them unless all do. */
export function write({ subjects, only }: Inventory, all: readonly Inventory[]): FilePart {
  const files = new Map<string, string>();
  const entryOf = ({ schema, references, compatibility }: InventorySubject, name: string): Fields => {
    if (!schema) return { deleted: true };
    const having = all.filter((each) => each.subjects.get(name)?.schema);
    const alike = having.filter((each) => each.subjects.get(name)?.schema?.text === schema.text);
    const file = fileFor(name, schema, alike.length === having.length ? undefined : alike[0]?.only);
    files.set(file, fileText(schema));
    return { file, compatibility, references: referencesValue(name, references) };
  };
  return { file: 'subjects', only, sections: { subjects: sortedSection(subjects, entryOf) }, companions: files };
}
