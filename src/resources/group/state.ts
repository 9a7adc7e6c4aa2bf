import type { Group } from '../../backends/kafka/groups/read.ts';
import { safeguardOf } from '../../core/desired.ts';
import type { Known } from '../../core/known.ts';
import type { Declared, Notes } from '../../core/ownership.ts';
import type { Written } from '../../core/source.ts';
import type { Config, GroupConfig } from '../config/index.ts';

export interface DesiredGroup extends Declared {
  readonly deleted: boolean;
  /** Absent where it is unmanaged. */
  readonly config?: ReadonlyMap<string, Written<string>>;
  /** By topic, a position: `earliest`, `latest`, or a time in ISO 8601. */
  readonly start: ReadonlyMap<string, Written<string>>;
  /** By topic, a position and a last day, as `resetText` spells them. */
  readonly reset: ReadonlyMap<string, Written<string>>;
}

export interface InventoryGroup extends Notes {
  readonly config?: Config;
  readonly deleted?: true;
}

/** The first and the next offset of each partition of a topic. */
export interface LogBounds {
  readonly earliest: readonly number[];
  readonly latest: readonly number[];
}

/** A topic whose log is needed, and a position in it. */
export interface BoundsQuery {
  readonly topic: string;
  readonly position?: string;
}

/** A name that is missing from one of these maps was not asked for. */
export interface GroupsState {
  /** Null for a group that does not exist. */
  readonly groups: ReadonlyMap<string, Known<Group | null>>;
  /** The ids that the brokers listed when `groups` were read. */
  readonly groupIds: readonly string[];
  readonly groupConfigs: ReadonlyMap<string, Known<GroupConfig>>;
  /** Known when `groupConfigs` holds every group that has a config. */
  readonly everyGroupConfig: Known<true>;
  /** Null for a topic that does not exist. */
  readonly logs: ReadonlyMap<string, Known<LogBounds | null>>;
  /** For each topic in `logs` that exists, even where a partition has no leader. */
  readonly partitionCounts: ReadonlyMap<string, number>;
  /** By `queryKey`, the offset in each partition that a position stands for. */
  readonly positions: ReadonlyMap<string, Known<readonly number[]>>;
  /** Where the state is drawn from a declaration, its groups. */
  readonly groupsAsDeclared?: ReadonlyMap<string, DesiredGroup>;
}

export const queryKey = ({ topic, position }: BoundsQuery): string => `${topic} ${position}`;

/** `lock` is the name that the files give the lock, if they do. */
export function groupNameProblem(name: string, lock?: string): string | undefined {
  if (name === lock || name === safeguardOf(undefined, 'lock')?.name) return 'it is the lock that every apply takes';
  if (name.trim() !== name || name === '') return 'its id is blank, or starts or ends with a space';
  return name.includes('*') ? 'a * is no wildcard here, so each group needs an entry' : undefined;
}
