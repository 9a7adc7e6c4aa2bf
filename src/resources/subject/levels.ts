export const COMPATIBILITY_LEVELS = [
  'none',
  'backward',
  'backward-transitive',
  'forward',
  'forward-transitive',
  'full',
  'full-transitive',
] as const;
export type Compatibility = (typeof COMPATIBILITY_LEVELS)[number];

/** Under `backward` a new schema reads old records, and under `forward` an old schema reads new ones. */
export type Direction = 'backward' | 'forward';

/** Takes the registry's spelling too, such as FULL_TRANSITIVE. */
export function parseLevel(text: string): Compatibility | undefined {
  return COMPATIBILITY_LEVELS.find((level) => level === text.toLowerCase().replace('_', '-'));
}

export function registryLevel(level: Compatibility): string {
  return level.toUpperCase().replace('-', '_');
}

export function isTransitive(level: Compatibility): boolean {
  return level.endsWith('-transitive');
}

export function directionsOf(level: Compatibility): Direction[] {
  return (['backward', 'forward'] as const).filter((each) => level.startsWith(each) || level.startsWith('full'));
}

export function checksEveryDirectionOf(level: Compatibility, other: Compatibility): boolean {
  return directionsOf(other).every((direction) => directionsOf(level).includes(direction));
}

/** Whether the new level passes a schema that the old one refuses. */
export function loosens(before: Compatibility, after: Compatibility): boolean {
  return !checksEveryDirectionOf(after, before) || (isTransitive(before) && !isTransitive(after));
}

/** The loosest level that refuses all that either of these does. */
export function strictestOf(one: Compatibility, other: Compatibility): Compatibility {
  return COMPATIBILITY_LEVELS.find((level) => !loosens(one, level) && !loosens(other, level)) as Compatibility;
}
