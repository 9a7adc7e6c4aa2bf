import type { Globs } from '../../core/desired.ts';
import { fail, gapsIn, KplanError, unreadable } from '../../core/finding.ts';
import { assuming } from '../../core/known.ts';
import {
  type CatalogContext,
  type Catalogued,
  type Cells,
  type Listed,
  type Part,
  type ShowContext,
  type Showing,
  UNKNOWN,
} from '../../core/showing.ts';
import type { State } from '../../core/state.ts';
import { byText } from '../../core/words.ts';
import type { Compatibility } from './levels.ts';
import { fullName, topicOf } from './names.ts';
import { NO_REGISTRY } from './read.ts';
import { existing, latestOf, referenceText, type SchemaType, type Version } from './state.ts';
import { layoutOf } from './text.ts';

export interface ShownSubject {
  readonly name: string;
  readonly type: SchemaType;
  readonly version: number;
  readonly id: number | null;
  readonly compatibility: Compatibility | null;
  readonly references: readonly { readonly name: string; readonly subject: string; readonly version: number }[];
  /** Only where one subject is shown. */
  readonly schema?: string;
}

declare module '../../core/showing.ts' {
  interface Shown {
    readonly subject?: ShownSubject & About;
    readonly subjects?: readonly (ShownSubject & About)[];
  }
}

function shown(state: State, name: string, { type, version, id, references }: Version): ShownSubject {
  const compatibility = assuming(state.subjectLevels.get(name), null);
  return {
    name,
    type,
    version,
    id: id ?? null,
    compatibility,
    references: Array.from(references, ([key, one]) => ({ name: key, ...one })),
  };
}

function cellsOf({ type, version, compatibility, references }: ShownSubject): Cells {
  return {
    Type: type,
    Version: String(version),
    Compatibility: compatibility ?? UNKNOWN,
    References: references.map(referenceText).join(', '),
  };
}

async function describe(given: string, { read }: ShowContext): Promise<Part> {
  const name = fullName(given);
  const state = await read({ subjects: [{ name, level: true }] });
  const latest = latestOf(state, name);
  if (!latest.known) throw new KplanError([unreadable(`subject ${name}`, latest)]);
  if (!latest.value)
    fail('input', `The registry has no subject ${name}`, { hint: 'List them with "kplan show --subjects"' });
  const data = { ...shown(state, name, latest.value), schema: latest.value.text };
  const rows = layoutOf(latest.value)
    .split('\n')
    .map((line) => [line]);
  return {
    data,
    facts: { ...cellsOf(data), Id: String(data.id ?? UNKNOWN) },
    sections: [{ headings: ['Schema'], rows }],
    findings: gapsIn({ 'its compatibility': state.subjectLevels.get(name) }),
  };
}

async function list(globs: Globs | undefined, { read }: ShowContext): Promise<Listed> {
  const { subjectNames } = await read({ subjectsIn: [] });
  if (!subjectNames.known || !subjectNames.value)
    throw new KplanError([unreadable('the subjects', subjectNames.known ? NO_REGISTRY : subjectNames)]);
  const names = subjectNames.value.filter((name) => globs?.matches(name) ?? true).sort(byText);
  const state = await read({ subjects: names.map((name) => ({ name, level: true })) });
  const rows = names.flatMap((name) => {
    const latest = existing(state, name);
    const data = latest && shown(state, name, latest);
    return data ? { name, data, cells: cellsOf(data) } : [];
  });
  return {
    rows,
    findings: gapsIn(Object.fromEntries(names.map((name) => [`subject ${name}`, latestOf(state, name)]))),
  };
}

async function topicSubjects(topic: string, { read, reader }: ShowContext): Promise<Part> {
  if (!reader.registry) return { data: {} };
  const names = [`${topic}-key`, `${topic}-value`];
  const state = await read({ subjects: names.map((name) => ({ name, level: true })) });
  const findings = gapsIn({ 'its subjects': names.map((name) => latestOf(state, name)).find((one) => !one.known) });
  const subjects = names.flatMap((name) => {
    const latest = existing(state, name);
    return latest ? shown(state, name, latest) : [];
  });
  const rows = subjects.map((one) => [one.name, ...Object.values(cellsOf(one))]);
  const sections = subjects[0] && [{ headings: ['Subject', ...Object.keys(cellsOf(subjects[0]))], rows }];
  return { data: { subjects: findings.length > 0 ? null : subjects }, sections, findings };
}

function catalog({ desired }: CatalogContext): Catalogued {
  const facts = [...desired.subjects.values()].flatMap(({ name, schema, compatibility, references }) => {
    if (!schema) return [];
    const { type, file } = schema.value;
    const cells = {
      Type: type,
      File: file.name,
      Compatibility: compatibility?.value ?? '',
      References: Array.from(references.values(), ({ subject }) => subject).join(', '),
    };
    const topic = topicOf(name);
    const column = name.endsWith('-key') ? 'Key schema' : 'Schema';
    return [
      { noun: 'subject', name, listed: true as const, cells },
      ...(topic ? [{ noun: 'topic', name: topic, cells: { [column]: file.name } }] : []),
    ];
  });
  return { facts };
}

export const SUBJECT_SHOWING: Showing = {
  showable: { noun: 'subject', plural: 'subjects', describe, list },
  adds: { topic: topicSubjects },
  catalog,
};
