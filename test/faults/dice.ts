import { createHash } from 'node:crypto';

/** Random choices that the seed alone decides. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number) {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.throws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  /** For throws whose number depends on timing, so that they do not shift later ones. */
  fork() {
    return new Dice(`${this.seed} ${this.throws++}`);
  }

  chance(percent: number) {
    return this.below(100) < percent;
  }

  pick<T>(items: readonly T[]) {
    return items[this.below(items.length)];
  }

  /** So many of the items, in any order. */
  draw<T>(count: number, items: readonly T[]) {
    const rest = [...items];
    return Array.from({ length: count }, () => rest.splice(this.below(rest.length), 1)[0]);
  }

  /** For some of the keys, one of their values. */
  some<T>(percent: number, choices: Record<string, readonly T[]>): Record<string, T> {
    return Object.fromEntries(
      Object.entries(choices).flatMap(([key, values]) => (this.chance(percent) ? [[key, this.pick(values)]] : [])),
    );
  }
}
