import type { ParseContext, PartOf } from '../../core/kind.ts';
import type { Metadata } from '../../core/ownership.ts';
import type { Origin } from '../../core/source.ts';
import { listOf } from '../../core/words.ts';
import { readMetadata } from '../../files/metadata.ts';
import { child, entriesOf, given, isNull, type YamlEntry, type YamlNode } from '../../files/nodes.ts';
import { isHere, layersOf } from '../../files/per-cluster.ts';
import type { Reader } from '../../files/reader.ts';
import { COMPATIBILITY_LEVELS, parseLevel } from './levels.ts';
import { fullName, subjectNameProblem, topicOf } from './names.ts';
import { SchemaFiles } from './schema-file.ts';
import { type DeclaredReference, type DesiredSubject, SCHEMA_TYPES } from './state.ts';

const SUFFIXES = { schema: '-value', keySchema: '-key' };
const LONGEST_CHAIN = 100;

/** An entry of the files, with its layers weakest first. Each is a path, or the long form. */
interface Entry {
  readonly name: string;
  readonly origin: Origin;
  readonly layers: readonly YamlNode[];
  readonly topic?: Metadata & { readonly name: string };
}

function readReferences(node: YamlNode | undefined, referrer: string, reader: Reader): Map<string, DeclaredReference> {
  const references = new Map<string, DeclaredReference>();
  for (const { key, value } of entriesOf(node).values()) {
    const target = value.kind === 'map' ? given(value, 'subject') : value;
    if (!target || isNull(target)) {
      reader.report('schema', 'This reference names no subject', key, 'Write `NAME: SUBJECT`');
      continue;
    }
    const [name, subject] = [reader.name(key), reader.name(target)];
    const version = reader.integer(child(value, 'version'), '`version`', 1);
    if (name && subject) references.set(name, { subject: fullName(subject, referrer), version, origin: key });
  }
  return references;
}

function readSubject({ name, origin, layers, topic }: Entry, files: SchemaFiles, reader: Reader): DesiredSubject {
  const settings = new Map<string, YamlEntry>();
  for (const layer of layers) {
    if (layer.kind === 'scalar') settings.set('file', { key: layer, value: layer, merged: false });
    for (const [key, entry] of entriesOf(layer)) settings.set(key, entry);
  }
  const setting = (key: string): YamlNode | undefined => {
    const value = settings.get(key)?.value;
    return value && !isNull(value) ? value : undefined;
  };
  const choice = <T>(key: string, parse: (text: string) => T | undefined, all: readonly string[]): T | undefined => {
    const text = reader.text(setting(key));
    if (text === undefined) return undefined;
    const message = `\`${key}\` must be ${listOf(all, all.length, 'or')}`;
    return parse(text) ?? reader.report('schema', message, setting(key) as YamlNode);
  };
  const metadata = layers.reduce(
    (base, layer) => readMetadata(layer, reader, base),
    readMetadata(undefined, reader, topic),
  );
  const parseDeleted = (text: string): string | undefined => /^(?:true|false|permanent)$/.exec(text.toLowerCase())?.[0];
  const deleted = choice('deleted', parseDeleted, ['true', 'false', 'permanent']) ?? 'false';
  const subject = { ...metadata, name, origin, layers, partOf: topicOf(name), permanent: deleted === 'permanent' };
  if (deleted !== 'false') return { ...subject, deleted: true, references: new Map() };

  const level = choice('compatibility', parseLevel, COMPATIBILITY_LEVELS);
  const type = choice('type', (text) => SCHEMA_TYPES.find((each) => each === text.toLowerCase()), SCHEMA_TYPES);
  const node = setting('file');
  if (!node) reader.report('schema', `Subject ${name} has no \`file\``, origin, 'Name its schema, such as order.avsc');
  const path = reader.name(node);
  const file = node && path !== undefined ? files.open(path, node, type) : undefined;
  return {
    ...subject,
    deleted: false,
    schema: node && file && { value: file, origin: node },
    compatibility: level && { value: level, origin: settings.get('compatibility')?.key as Origin },
    references: readReferences(setting('references'), name, reader),
  };
}

/** The subjects in an order in which each follows those whose latest version it refers to. */
function inOrder(subjects: ReadonlyMap<string, DesiredSubject>, reader: Reader): Map<string, DesiredSubject> {
  const ordered = new Map<string, DesiredSubject>();
  const place = (subject: DesiredSubject, chain: readonly string[]): void => {
    if (ordered.has(subject.name)) return;
    for (const { subject: name, version, origin } of subject.references.values()) {
      const target = version === undefined ? subjects.get(name) : undefined;
      if (!target) continue;
      if (chain.includes(name))
        reader.report('schema-reference', `These references form a circle: ${[...chain, name].join(' -> ')}`, origin);
      else if (chain.length >= LONGEST_CHAIN)
        reader.report('limit', `References lead through more than the limit of ${LONGEST_CHAIN} subjects`, origin);
      else place(target, [...chain, name]);
    }
    ordered.set(subject.name, subject);
  };
  for (const subject of subjects.values()) place(subject, [subject.name]);
  return ordered;
}

export function parseSubjects({ documents, here, reader, earlier }: ParseContext): PartOf<'subject', 'desired'> {
  const files = new SchemaFiles(reader);
  const subjects = new Map<string, DesiredSubject>();
  const subjectsElsewhere = new Map<string, Origin>(
    [...earlier.topicsElsewhere].flatMap(([topic, origin]) =>
      Object.values(SUFFIXES).map((suffix): [string, Origin] => [topic + suffix, origin]),
    ),
  );
  // What is meant for another cluster may use variables that this one lacks.
  const silent = reader.quiet();
  const add = (entry: Entry): void => {
    const { name, origin } = entry;
    const [first, problem] = [subjects.get(name), subjectNameProblem(name)];
    if (problem) reader.report('invalid-name', `This cannot be the name of a subject: ${problem}`, origin);
    else if (first) reader.duplicate(`Subject ${name}`, first.origin, origin);
    else subjects.set(name, readSubject(entry, files, reader));
  };

  for (const document of documents) {
    for (const { key, value: node } of entriesOf(child(document, 'topics')).values()) {
      const topic = earlier.topics.get(silent.text(key) ?? '');
      if (topic?.origin !== key || !here.has(document)) continue;
      for (const [field, suffix] of Object.entries(SUFFIXES)) {
        const entries = layersOf(node, reader).flatMap((layer) => entriesOf(layer).get(field) ?? []);
        const [name, last] = [topic.name + suffix, entries.at(-1)];
        const layers = entries.map(({ value }) => value).filter((value) => !isNull(value));
        if (last && !isNull(last.value)) add({ name, origin: last.key, layers, topic });
        else if (last && layers.length > 0) subjectsElsewhere.set(name, last.key);
        else if (last) reader.report('schema', `\`${field}\` is empty`, last.key, 'Name a file, or remove it');
      }
    }
    for (const { key, value: node } of entriesOf(child(document, 'subjects')).values()) {
      const applies = here.has(document) && isHere(node, reader);
      const name = (applies ? reader : silent).name(key);
      if (name === undefined) continue;
      if (applies) add({ name: fullName(name), origin: key, layers: layersOf(node, reader) });
      else subjectsElsewhere.set(fullName(name), key);
    }
  }
  for (const name of subjects.keys()) subjectsElsewhere.delete(name);
  return { subjects: inOrder(subjects, reader), subjectsElsewhere };
}
