const SAMPLE_SIZE = 16;
/** Up to this many cost too little to be worth a sample. */
const MOST_UNSAMPLED = 100;

/** A few items that are spread evenly, with the last among them. A short list is given back itself. */
export function sampleOf<T>(items: readonly T[]): readonly T[] {
  if (items.length <= MOST_UNSAMPLED) return items;
  const gap = Math.ceil(items.length / SAMPLE_SIZE);
  return items.filter((_, index) => (items.length - 1 - index) % gap === 0);
}
