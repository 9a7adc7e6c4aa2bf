import { error, KplanError } from '../model/finding.ts';

export const MAX_FILE_BYTES = 32 * 1024 * 1024;
export const MAX_DEPTH = 64;

/** How many values a file's aliases may stand for, given how many it spells out. */
export function aliasBudget(ownValues: number): number {
  return Math.min(10_000 + 100 * ownValues, 2_000_000);
}

export function tooLarge(name: string): KplanError {
  const message = `${name} is larger than the limit of ${MAX_FILE_BYTES / 1024 / 1024} MiB`;
  return new KplanError([error('limit', message, { hint: 'Split it into several files in one folder' })]);
}
