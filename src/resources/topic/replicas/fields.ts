import { FieldFamily } from '../../../core/fields.ts';
import type { FieldPath } from '../../../core/kind.ts';
import type { Change, Field } from '../../../core/plan.ts';
import { locate, type Written } from '../../../core/source.ts';

/** A parsed `replicas.N` field. Its `before` is null for a partition that is being created. */
export interface Placed {
  readonly field: Field;
  readonly partition: number;
  readonly replicas: readonly number[];
}

export function brokerIds(list: string | null): number[] {
  return list ? list.split(',').map(Number) : [];
}

export function placedBy(change: Change): readonly Placed[] {
  return change.fields.filter(REPLICAS.has).map((field) => ({
    field,
    partition: Number(REPLICAS.keyOf(field.path)),
    replicas: brokerIds(field.after),
  }));
}

export const REPLICAS: FieldFamily<'replicas'> = new FieldFamily('replicas');

/** The field for a declared count, if the live one differs. */
export function numberField(
  path: FieldPath,
  before: number | undefined,
  declared: Written<number> | undefined,
): Field[] {
  if (!declared || declared.value === before) return [];
  return [{ path, before: before?.toString() ?? null, after: String(declared.value), source: locate(declared.origin) }];
}
