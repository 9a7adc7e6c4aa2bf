import { formatConfigValue } from '../model/config-values.ts';
import type { Shift } from '../model/retention.ts';

function sides({ key, before, after }: Shift): string[] {
  return [before, after].map((value) => (value === undefined ? 'unknown' : formatConfigValue(key, value) || 'none'));
}

/** A token's detail, such as `retention.ms=30d..7d`. */
export function shiftDetail(shift: Shift): string {
  return `${shift.key}=${sides(shift).join('..')}`;
}

export function shiftWords(shift: Shift): string {
  return `${shift.key} ${sides(shift).join(' -> ')}`;
}
