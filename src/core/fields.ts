import type { FieldPath, FieldWording } from './kind.ts';
import type { Change, Field, Finding, Source } from './plan.ts';
import { remembering } from './remember.ts';

export function fieldAt(change: Change | undefined, path: FieldPath): Field | undefined {
  return change?.fields.find((field) => field.path === path);
}

/** Fields whose paths are one word, a dot and a key, such as `config.retention.ms`. */
export class FieldFamily<Word extends string> {
  private readonly prefix: `${Word}.`;
  private readonly paths = remembering((key): `${Word}.${string}` => `${this.prefix}${key}`);
  private readonly keys = remembering((path) => path.slice(this.prefix.length));

  constructor(word: Word) {
    this.prefix = `${word}.`;
  }

  path(key: string | number): `${Word}.${string}` {
    return this.paths(String(key));
  }

  /** Undefined for a path of another family. */
  keyOf(path: string): string | undefined {
    return path.startsWith(this.prefix) ? this.keys(path) : undefined;
  }

  readonly has = ({ path }: Field): boolean => Boolean(this.keyOf(path));

  /** The fields of this family, by key. */
  among(fields: readonly Field[]): Map<string, Field> {
    const byKey = new Map<string, Field>();
    for (const field of fields) {
      const key = this.keyOf(field.path);
      if (key !== undefined) byKey.set(key, field);
    }
    return byKey;
  }
}

/** Tells a resource, or a change of it, from those of every kind. */
export function changeKey({ kind, name }: { readonly kind?: string; readonly name?: string }): string {
  return `${kind} ${name}`;
}

/** The `changeKey` of the resource that a finding is about. */
export function findingKey({ kind, resource }: Finding): string {
  return changeKey({ kind, name: resource });
}

/** Spread into a finding that belongs to a change, to point it at the field's line. */
export function about(change: Change, field?: Field): { kind: Change['kind']; resource: string; source?: Source } {
  return { kind: change.kind, resource: change.name, source: field?.source ?? change.source };
}

/** A field's name and some values of it, as a sentence spells them. */
export function inWords({ field, value }: FieldWording, path: string, ...values: (string | null)[]): string[] {
  return [field(path), ...values.map((each) => (each === null ? 'unset' : value(path, each)))];
}
