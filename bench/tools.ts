import { join, resolve } from 'node:path';
import { dump } from 'js-yaml';
import { type Files, ROOT } from '../test/support/files.ts';
import { byName, byPrincipal, type Topic, topicsIn } from './estate.ts';

export type Job = 'plan' | 'drift' | 'apply' | 'export';

/** One tool's way to do the jobs that are compared. It runs in a folder that holds its `files`. */
export interface Tool {
  name: string;
  version: string[];
  /** Declares the topics and their teams' ACLs. `existing` is for a tool that keeps a record of the cluster's topics. */
  files: (topics: Topic[], bootstrap: string, existing: Topic[]) => Files;
  commands: Partial<Record<Job, string[]>>;
  env?: (bootstrap: string) => Record<string, string>;
  driftStatus?: number;
  /** The topics that the output of a plan says would change. */
  changed: (output: string) => string[];
  /** Matches the output of a plan that would change an ACL. A tool that plans no ACLs has none. */
  aclChange?: RegExp;
  /** A release of kplan, and so no peer. */
  ours?: boolean;
}

const command = (folder: string, name: string) => [process.execPath, join(folder, `bin/${name}.js`)];

export const KPLAN = command(ROOT, 'kplan');
export const KAPPLY = command(ROOT, 'kapply');

export const yaml = (document: unknown) => dump(document, { noRefs: true, lineWidth: -1, quoteStyle: 'double' });

export const declare = (topics: Topic[]) => ({ topics: byName(topics, ({ name: _, ...settings }) => settings) });

export const topicsOnLines = (pattern: RegExp) => (output: string) =>
  topicsIn(
    output
      .split('\n')
      .filter((line) => pattern.test(line))
      .join('\n'),
  );

const principalsOf = (topics: Topic[]) =>
  Object.fromEntries(
    byPrincipal(topics, (grants, principal) => [
      principal,
      {
        acls: grants.map(({ operation, type, prefix }) => ({ allow: [operation], [type.toLowerCase()]: `${prefix}*` })),
      },
    ]),
  );

/** The build in `folder`. */
function release(name: string, folder: string): Tool {
  const plan = command(folder, 'kplan');
  return {
    name,
    ours: true,
    version: [...plan, '--version'],
    files: (topics) => ({ 'kafka.yaml': yaml({ ...declare(topics), principals: principalsOf(topics) }) }),
    commands: {
      plan,
      drift: [...plan, 'drift'],
      apply: [...command(folder, 'kapply'), '--auto-approve'],
      export: [...plan, 'import', '--topics', '*'],
    },
    env: (bootstrap) => ({ KAFKA_BOOTSTRAP_SERVERS: bootstrap }),
    driftStatus: 2,
    changed: topicsOnLines(/^\s*[~+-] topic /),
    aclChange: /^\s*[~+-] .*User:team/m,
  };
}

export const kplan = release('kplan', ROOT);

const earlier = process.env.KPLAN_BENCH_RELEASE;
export const yardstick = earlier ? release('last release', resolve(earlier)) : undefined;
