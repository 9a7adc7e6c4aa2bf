// Judges Avro without a registry. avsc parses, and says which plain types read each other. The walk here adds what it
// does not tell: where a break is, and what happens to logical types.
import avsc, { type Type, type types } from 'avsc';
import { isObject, jsonOf } from '../../backends/http/shape.ts';
import { valueAt } from '../../core/group-by.ts';

/** Such as "timestamp-millis" or "decimal with scale 2". */
const MEANINGS = new WeakMap<Type, string>();
const WITH_DEFAULT = new WeakSet<types.Field>();

export interface AvroFault {
  /** The names of the fields that lead to it. */
  readonly path: readonly string[];
  readonly problem: string;
}

const kindOf = ({ typeName }: Type): string => typeName.replace(/:.*/, '').replace('error', 'record');
const branchesOf = (type: Type): Type[] =>
  kindOf(type) === 'union' ? (type as types.UnwrappedUnionType).types : [type];
const nameOf = (type: Type): string =>
  branchesOf(type)
    .map((branch) => branch.name ?? kindOf(branch))
    .join(' or ');
const lastPart = (name = ''): string => name.slice(name.lastIndexOf('.') + 1);

/** Java's Avro takes any letter in a name, and avsc only those of ASCII. */
const toAscii = (text: string): string =>
  text.replace(/(?!\w)[\p{L}\p{Nd}]/gu, (letter) => `_u${letter.codePointAt(0)}u_`);
export const fromAscii = (text: string): string =>
  text.replace(/_u(\d{3,6})u_/g, (_, code: string) => String.fromCodePoint(Number(code)));

function mayBeDefault(type: Type, value: unknown): boolean {
  const kind = kindOf(type);
  if (kind === 'array') return Array.isArray(value);
  if (kind === 'record' || kind === 'map') return isObject(value);
  if (kind === 'bytes' || kind === 'fixed') return typeof value === 'string';
  if (kind === 'long') return Number.isInteger(value);
  return type.isValid(value) || (/float|double/.test(kind) && /^(?:NaN|-?Infinity)$/.test(String(value)));
}

/**
 * Parses the last text, which may use the types of those before it, or throws. avsc drops logical types, and refuses
 * defaults that registries take, so both are kept beside its types. A registry may hold a default of the wrong type.
 */
export function parseAvro(texts: readonly string[], { checksDefaults = true } = {}): Type {
  const handled = new WeakSet<object>();
  const typeHook = (schema: unknown, options: object): Type | undefined => {
    if (!isObject(schema) || handled.has(schema)) return undefined;
    if (typeof schema.type !== 'string') throw new Error('a type that is an object needs a word as its "type"');
    const fields: unknown[] = Array.isArray(schema.fields) ? schema.fields : [];
    const bare = { ...schema };
    if (fields.length > 0) bare.fields = fields.map((field) => ({ ...(field as object), default: undefined }));
    handled.add(bare);
    const type = avsc.Type.forSchema(bare as never, options);
    const { logicalType, scale = 0 } = schema;
    if (typeof logicalType === 'string' && logicalType !== 'uuid')
      MEANINGS.set(type, logicalType === 'decimal' ? `decimal with scale ${scale}` : logicalType);
    for (const [index, field] of ((type as types.RecordType).fields ?? []).entries()) {
      const written = fields[index];
      if (!isObject(written) || !('default' in written)) continue;
      if (checksDefaults && !branchesOf(field.type).some((branch) => mayBeDefault(branch, written.default)))
        throw new Error(`the default is no ${nameOf(field.type)} in the field "${field.name}"`);
      WITH_DEFAULT.add(field);
    }
    return type;
  };
  const options = { registry: Object.create(null), typeHook, wrapUnions: true, noAnonymousTypes: true };
  const schemas = texts.map((text) => jsonOf(toAscii(JSON.stringify(jsonOf(text)) ?? '')));
  return schemas.map((schema) => avsc.Type.forSchema(schema as never, options as never)).at(-1) as Type;
}

function readsPlainly(reader: Type, writer: Type): boolean {
  const kind = kindOf(reader);
  if (kind === kindOf(writer) && /array|map/.test(kind)) return true;
  if (reader.name !== undefined || writer.name !== undefined) {
    const names = [reader.name, ...(reader.aliases ?? [])].map(lastPart);
    return kind === kindOf(writer) && names.includes(lastPart(writer.name));
  }
  try {
    return Boolean(reader.createResolver(writer));
  } catch {
    return false;
  }
}

/** The branch that reads the writer's values: one of the same type, or else the first that it can be promoted to. */
function branchFor(reader: Type, writer: Type): Type | undefined {
  const able = branchesOf(reader).filter((branch) => readsPlainly(branch, writer));
  return able.find((branch) => nameOf(branch) === nameOf(writer)) ?? able[0];
}

export interface Resolution {
  /** Why the reader cannot read all that the writer writes. */
  readonly unreadable: AvroFault[];
  /** Where it reads a value, and takes it for another. */
  readonly misread: { readonly path: readonly string[]; readonly written: string; readonly read: string }[];
}

/** Follows Avro's rules of schema resolution. */
export function resolveAvro(readerSchema: Type, writerSchema: Type): Resolution {
  const { unreadable, misread }: Resolution = { unreadable: [], misread: [] };
  const visited = new Map<Type, Set<Type>>();

  const visitRecord = (reader: types.RecordType, writer: types.RecordType, path: string[]): void => {
    for (const field of reader.fields) {
      const written = [field.name, ...field.aliases].map((name) => writer.field(name)).find((one) => one?.type);
      const below = [...path, fromAscii(field.name)];
      if (written) visit(field.type, written.type, below);
      else if (!WITH_DEFAULT.has(field))
        unreadable.push({ path: below, problem: 'they lack it, and it has no default' });
    }
  };

  const visitBranch = (reader: Type, writer: Type, path: string[]): void => {
    const [read, written] = [MEANINGS.get(reader), MEANINGS.get(writer)];
    // A plain number may have stood for a time all along. Plain bytes are no decimal. A meaning that is dropped
    // counts, or the next version could give the same values another.
    if (read !== written && (written || read?.startsWith('decimal')))
      misread.push({ path, read: read ?? nameOf(reader), written: written ?? nameOf(writer) });
    const kind = kindOf(reader);
    if (kind === 'record') visitRecord(reader as types.RecordType, writer as types.RecordType, path);
    if (kind === 'array') visit((reader as types.ArrayType).itemsType, (writer as types.ArrayType).itemsType, path);
    if (kind === 'map')
      visit((reader as types.MapType).valuesType as Type, (writer as types.MapType).valuesType as Type, path);
    if (kind === 'fixed' && (reader as types.FixedType).size !== (writer as types.FixedType).size)
      unreadable.push({ path, problem: `${reader.name} has another size` });
    if (kind !== 'enum' || (reader as { default?: string }).default !== undefined) return;
    const symbols = new Set((reader as types.EnumType).symbols);
    const lost = (writer as types.EnumType).symbols.filter((symbol) => !symbols.has(symbol));
    if (lost.length > 0) unreadable.push({ path, problem: `they may hold ${lost.join(', ')}, which the enum lacks` });
  };

  function visit(reader: Type, writer: Type, path: string[]): void {
    for (const written of branchesOf(writer)) {
      const branch = branchFor(reader, written);
      if (!branch) {
        unreadable.push({ path, problem: `${nameOf(written)} cannot be read as ${nameOf(reader)}` });
        continue;
      }
      // Only a record can hold itself.
      const seen = valueAt(visited, branch, () => new Set());
      if (seen.has(written)) continue;
      if (kindOf(branch) === 'record') seen.add(written);
      visitBranch(branch, written, path);
    }
  }

  visit(readerSchema, writerSchema, []);
  return { unreadable: unreadable.map(({ path, problem }) => ({ path, problem: fromAscii(problem) })), misread };
}
