// The brokers describe the topics while their settings are still being resolved. Where the brokers have cores of their
// own, that takes a sixth off a no-change plan of 10,000 topics.

import type { DiffOptions } from '../core/kind.ts';
import { refuses } from '../core/plan.ts';
import { mergeNeeds } from '../core/state.ts';
import type { Declaration } from '../files/declaration.ts';
import { KINDS } from '../resources/index.ts';
import {
  type Connected,
  type ConnectionOptions,
  chooseAll,
  connectTo,
  type Project,
  type Selection,
} from './project.ts';
import type { Outline } from './resolve.ts';
import { optionsFor, projectsOf } from './several.ts';

/**
 * Gives `use` a project for each chosen cluster. Each connects as soon as its entry and the fences are found sound, and
 * starts to read what the files name. Every connection is closed after `use`, whether or not it was taken up.
 */
export async function withHeadStart<T>(
  declaration: Declaration,
  selection: Selection,
  given: ConnectionOptions,
  diffing: DiffOptions,
  use: (projects: Project[]) => Promise<T>,
): Promise<T> {
  if (declaration.findings.some(refuses)) return use(await projectsOf(declaration, selection));
  const chosen = chooseAll(declaration, selection.cluster).map((cluster) => ({ declaration, cluster }));
  const options = optionsFor(chosen, given);
  const connections = new Map<string | undefined, Promise<Connected>>();
  let isResolved = false;

  const start = async ({ context, desired }: Outline): Promise<Connected> => {
    const { cluster: name } = context.reader.context;
    const vars = { ...selection.vars };
    const connected = await connectTo({ declaration, cluster: name, vars, desired, findings: [] }, options);
    // With the files resolved, the plan's own read is next, and asks for everything in one batch.
    if (isResolved) return connected;
    const needs = KINDS.all.flatMap(({ planning }) => planning?.needsByName?.(context, desired, diffing) ?? []);
    const readAhead = KINDS.readAhead(connected.cluster, mergeNeeds(needs));
    return { ...connected, cluster: { ...connected.cluster, readAhead } };
  };

  try {
    const projects = await projectsOf(declaration, selection, (outline) => {
      const connection = start(outline);
      // The run that takes it up reports its failure.
      connection.catch(() => {});
      connections.set(outline.context.reader.context.cluster, connection);
    });
    isResolved = true;
    return await use(projects.map((project) => ({ ...project, connection: connections.get(project.cluster) })));
  } finally {
    for (const connection of connections.values()) connection.then(({ cluster }) => cluster.close()).catch(() => {});
  }
}
