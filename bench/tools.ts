import { join } from 'node:path';
import { stringify } from 'yaml';
import { type Files, ROOT } from '../test/support/files.ts';
import { byName, type Topic, topicsIn } from './estate.ts';

export type Job = 'plan' | 'drift' | 'apply' | 'export';

/** One tool's way to do the jobs that are compared. It runs in a folder that holds its `files`. */
export interface Tool {
  name: string;
  version: string[];
  /** `existing` is what the cluster holds already, for a tool that keeps a record of that. */
  files: (topics: Topic[], bootstrap: string, existing: Topic[]) => Files;
  commands: Partial<Record<Job, string[]>>;
  env?: (bootstrap: string) => Record<string, string>;
  driftStatus?: number;
  /** The topics that the output of a plan says would change. */
  changed: (output: string) => string[];
}

export const KPLAN = [process.execPath, join(ROOT, 'bin/kplan.js')];
export const KAPPLY = [process.execPath, join(ROOT, 'bin/kapply.js')];

export const yaml = (document: unknown) => stringify(document, { aliasDuplicateObjects: false });

export const declare = (topics: Topic[]) => ({ topics: byName(topics, ({ name: _, ...settings }) => settings) });

export const topicsOnLines = (pattern: RegExp) => (output: string) =>
  topicsIn(
    output
      .split('\n')
      .filter((line) => pattern.test(line))
      .join('\n'),
  );

export const kplan: Tool = {
  name: 'kplan',
  version: [...KPLAN, '--version'],
  files: (topics) => ({ 'kafka.yaml': yaml(declare(topics)) }),
  commands: {
    plan: KPLAN,
    drift: [...KPLAN, 'drift'],
    apply: [...KAPPLY, '--auto-approve'],
    export: [...KPLAN, 'import'],
  },
  env: (bootstrap) => ({ KAFKA_BOOTSTRAP_SERVERS: bootstrap }),
  driftStatus: 2,
  changed: topicsOnLines(/^\s*[~+-] topic /),
};
