// The registry's API, as Confluent defines it.
import type { ReadRoute, Refusal, WriteRoute } from '../../backends/http/route.ts';
import { type Shape, shape, type ValueOf } from '../../backends/http/shape.ts';
import { type Compatibility, parseLevel } from './levels.ts';
import { fullName, nameFrom } from './names.ts';
import { SCHEMA_TYPES, type Schema, type SchemaType, type Version } from './state.ts';

const { text, integer, optional, orNull, list, object, anything } = shape;

const NO_SUBJECT = 40401;
const NO_VERSION = 40402;
const NO_SCHEMA = 40403;
const ALREADY_DELETED = 40404;
const NO_OWN_LEVEL = 40408;

function standsFor<const T>(value: T, ...codes: number[]): (refusal: Refusal) => T | undefined {
  return ({ code }) => (code !== undefined && codes.includes(code) ? value : undefined);
}

const typeOf = (name: string | null | undefined): SchemaType | undefined =>
  SCHEMA_TYPES.find((type) => type === (name ?? 'avro').toLowerCase());

const VERSION = object({
  subject: text,
  version: integer,
  id: optional(integer),
  schema: text,
  schemaType: optional((value): value is string => text(value) && typeOf(value) !== undefined),
  references: optional(list(object({ name: text, subject: text, version: integer }))),
  metadata: anything,
  ruleSet: anything,
});
export type WireVersion = ValueOf<typeof VERSION>;

const LEVEL = object({ compatibilityLevel: (value): value is string => text(value) && !!parseLevel(value) });
const CHECK = object({ is_compatible: shape.flag, messages: optional(list(text)) });
export type WireCheck = ValueOf<typeof CHECK>;

export function versionOf(name: string, wire: WireVersion): Version {
  const references = (wire.references ?? []).map(
    (one) => [one.name, { subject: fullName(one.subject, name), version: one.version }] as const,
  );
  return {
    version: wire.version,
    id: wire.id ?? undefined,
    type: typeOf(wire.schemaType) as SchemaType,
    text: wire.schema,
    references: new Map(references),
    contract: { metadata: wire.metadata ?? undefined, ruleSet: wire.ruleSet ?? undefined },
  };
}

export function levelOf({ compatibilityLevel }: ValueOf<typeof LEVEL>): Compatibility {
  return parseLevel(compatibilityLevel) as Compatibility;
}

export function bodyOf(referrer: string, { type, text: schema, references }: Schema): object {
  return {
    schema,
    schemaType: type.toUpperCase(),
    references: Array.from(references, ([name, { subject, version }]) => ({
      name,
      subject: nameFrom(referrer, subject),
      version,
    })),
  };
}

function reads<T>(
  method: 'GET' | 'POST',
  path: string,
  reply: Shape<T>,
  recover?: ReadRoute<T>['recover'],
): ReadRoute<T> {
  return { method, path, reply, recover };
}

/** Apicurio answers so for a subject that does not exist, with which any schema is compatible. */
const firstSchema = standsFor({ is_compatible: true, messages: null }, NO_SUBJECT);
const asCheck = (refusal: Refusal): WireCheck | null | undefined =>
  firstSchema(refusal) ?? (refusal.status === 422 ? null : undefined);

export const SUBJECTS: ReadRoute<string[]> = reads('GET', '/subjects', list(text));
export const SCHEMAS: ReadRoute<WireVersion[]> = reads('GET', '/schemas', list(VERSION));
export const VERSIONS: ReadRoute<number[]> = reads(
  'GET',
  '/subjects/{subject}/versions',
  list(integer),
  standsFor([], NO_SUBJECT),
);
export const ONE_VERSION: ReadRoute<WireVersion | null> = reads(
  'GET',
  '/subjects/{subject}/versions/{version}',
  orNull(VERSION),
  standsFor(null, NO_SUBJECT, NO_VERSION),
);
export const LOOKUP: ReadRoute<WireVersion | null> = reads('POST', '/subjects/{subject}', orNull(VERSION), (refusal) =>
  refusal.status === 422 ? null : standsFor(null, NO_SUBJECT, NO_SCHEMA)(refusal),
);
export const REFERRING_IDS: ReadRoute<number[]> = reads(
  'GET',
  '/subjects/{subject}/versions/{version}/referencedby',
  list(integer),
  standsFor([], NO_SUBJECT, NO_VERSION),
);
export const USES_OF_ID: ReadRoute<{ subject: string }[]> = reads(
  'GET',
  '/schemas/ids/{id}/versions',
  list(object({ subject: text })),
  standsFor([], NO_SCHEMA),
);
export const GLOBAL_LEVEL: ReadRoute<ValueOf<typeof LEVEL>> = reads('GET', '/config', LEVEL);
export const SUBJECT_LEVEL: ReadRoute<ValueOf<typeof LEVEL> | null> = reads(
  'GET',
  '/config/{subject}',
  orNull(LEVEL),
  standsFor(null, NO_SUBJECT, NO_OWN_LEVEL),
);
export const MODE: ReadRoute<{ mode: string }> = reads('GET', '/mode/{subject}', object({ mode: text }));
/** A check gives null for a schema that the registry cannot parse, unless it is `verbose`. */
export const CHECK_ALL: ReadRoute<WireCheck | null> = reads(
  'POST',
  '/compatibility/subjects/{subject}/versions',
  orNull(CHECK),
  asCheck,
);
export const CHECK_ONE: ReadRoute<WireCheck | null> = { ...CHECK_ALL, path: `${CHECK_ALL.path}/{version}` };

export const REGISTER: WriteRoute<unknown> = {
  method: 'POST',
  path: '/subjects/{subject}/versions',
  reply: anything,
  writes: 'idempotent',
};
export const SET_LEVEL: WriteRoute<unknown> = {
  method: 'PUT',
  path: '/config/{subject}',
  reply: anything,
  writes: 'idempotent',
};
export const DROP_SETTINGS: WriteRoute<unknown> = { ...SET_LEVEL, method: 'DELETE' };
export const DELETE_SUBJECT: WriteRoute<unknown> = {
  method: 'DELETE',
  path: '/subjects/{subject}',
  reply: anything,
  writes: 'idempotent',
  recover: standsFor(null, NO_SUBJECT, ALREADY_DELETED),
};
