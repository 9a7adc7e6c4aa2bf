// What the journal tells a plan. Every kind and check finds it in the state, as `past`.
import type { Known } from '../known.ts';
import type { AppliedFiles, Finding } from '../plan.ts';
import type { History } from './history.ts';
import type { LastApplied } from './last-applied.ts';

export interface Past {
  /** Of all repositories. */
  readonly history: History;
  /** The files that this run is from. */
  readonly files: AppliedFiles & { /** As a saved plan remembers them. */ readonly isSaved?: boolean };
  /** What was last applied from them, if anything was. */
  readonly last: LastApplied | undefined;
  /** What was applied since then from some of the same files, under other paths, variables or remotes. */
  readonly since: readonly LastApplied[];
  /** Where there is no `last`, the history that these files had before their folder or remote was renamed. */
  readonly predecessor?: LastApplied;
  readonly warnings: readonly Finding[];
}

/** Reads the journal as it is now. */
export type Recall = () => Promise<Known<Past>>;
