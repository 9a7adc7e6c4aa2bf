// What a reassignment does to a partition's replicas, and operations on lists of broker ids.

import type { Partition } from '../../../backends/kafka/metadata.ts';
import { groupBy } from '../../../core/group-by.ts';
import { type Reassignment, targetOf } from '../state.ts';

/** The replicas that a partition had before this reassignment, and has again if it is cancelled. */
export function originOf({ replicas, adding }: Reassignment): number[] {
  return without(replicas, adding);
}

/** Cancelling drops the new replicas, so it is unsafe once a new one is in sync and an old one is not. */
export function mayCancel(move: Reassignment, { isr }: Partition): boolean {
  return hasAll(isr, originOf(move)) || !move.adding.some((id) => isr.includes(id));
}

/**
 * How to give a moving partition another target. Kafka compares a target with the old and new replicas together, and
 * where that leaves nothing to add, or nothing to remove, it keeps the earlier list. Such a move never ends, or ends
 * without a replica of its target.
 */
export function howToRetarget(
  move: Reassignment,
  now: Partition,
  target: readonly number[],
): 'overwrite' | 'cancel-first' | 'impossible' {
  if (sameBrokers(targetOf(move), target)) return 'overwrite';
  if (mayCancel(move, now)) return 'cancel-first';
  const addsTooMuch = hasAll(move.replicas, target) && !hasAll(target, move.adding);
  const removesTooMuch = hasAll(target, move.replicas) && move.removing.length > 0;
  return addsTooMuch || removesTooMuch ? 'impossible' : 'overwrite';
}

export function sameReplicas(left: readonly number[], right: readonly number[]): boolean {
  return left.length === right.length && left.every((broker, index) => broker === right[index]);
}

export function hasAll(brokers: readonly number[], wanted: readonly number[]): boolean {
  return wanted.every((broker) => brokers.includes(broker));
}

/** In any order. */
export function sameBrokers(left: readonly number[], right: readonly number[]): boolean {
  return left.length === right.length && hasAll(left, right);
}

export function without(brokers: readonly number[], others: readonly number[]): number[] {
  return brokers.filter((broker) => !others.includes(broker));
}

export function byTopic<Item extends { readonly topic: string }>(items: Iterable<Item>): Map<string, Item[]> {
  return groupBy(items, ({ topic }) => topic);
}

/** The partitions once these reassignments end: at their targets, unless `endOf` says otherwise. */
export function afterReassignments(
  partitions: readonly Partition[],
  moving: readonly Reassignment[] = [],
  endOf: (move: Reassignment) => readonly number[] = targetOf,
): readonly Partition[] {
  if (moving.length === 0) return partitions;
  const ends = new Map(moving.map((move) => [move.partition, endOf(move)]));
  return partitions.map((partition, index) => ({ ...partition, replicas: ends.get(index) ?? partition.replicas }));
}
