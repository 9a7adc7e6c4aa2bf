import type { Partition } from './cluster.ts';

/** A count for each broker. A cluster has so few that searching a list beats a Map, and every topic has several tallies. */
export class Tally {
  private readonly ids: number[] = [];
  private readonly counts: number[] = [];

  of(broker: number): number {
    const index = this.ids.indexOf(broker);
    return index < 0 ? 0 : (this.counts[index] as number);
  }

  brokers(): readonly number[] {
    return this.ids;
  }

  add(broker: number, amount = 1): void {
    const index = this.ids.indexOf(broker);
    if (index >= 0) (this.counts[index] as number) += amount;
    else this.counts[this.ids.push(broker) - 1] = amount;
  }

  addAll(other: Tally, sign = 1): this {
    other.ids.forEach((broker, index) => {
      this.add(broker, sign * (other.counts[index] as number));
    });
    return this;
  }

  shift(from: number, to: number): void {
    this.add(from, -1);
    this.add(to);
  }
}

/** The replicas and the preferred leaders on each broker. */
export class Holdings {
  readonly replicas = new Tally();
  readonly leaders = new Tally();

  add(replicas: readonly number[], sign = 1): void {
    this.leaders.add(replicas[0] ?? -1, sign);
    for (let index = 0; index < replicas.length; index++) this.replicas.add(replicas[index] as number, sign);
  }

  addAll(other: Holdings, sign = 1): void {
    this.replicas.addAll(other.replicas, sign);
    this.leaders.addAll(other.leaders, sign);
  }
}

const counted = new WeakMap<readonly Partition[], Holdings>();

/** Counted once for each topic, however many steps of a plan ask. Callers must not add to it. */
export function holdingsOf(partitions: readonly Partition[]): Holdings {
  let holdings = counted.get(partitions);
  if (!holdings) {
    holdings = new Holdings();
    for (let index = 0; index < partitions.length; index++) holdings.add((partitions[index] as Partition).replicas);
    counted.set(partitions, holdings);
  }
  return holdings;
}
