import { type LazyServer, lazyServer } from '../backends/http/index.ts';
import type { Product } from '../backends/http/server.ts';
import type { HttpLogin, HttpSettings } from '../backends/http/settings.ts';
import { answerTimeoutMs } from '../backends/timing.ts';
import type { Cluster } from '../core/backend.ts';
import { clusterEntry, readerFor } from '../files/declaration.ts';
import { given, type YamlEntry, type YamlNode } from '../files/nodes.ts';
import { httpEntries, httpSettings } from './connection-settings.ts';
import type { ConnectionOptions, Project } from './project.ts';

export interface HttpOptions {
  /** Takes the place of the cluster's `registry`. */
  readonly registry?: HttpLogin;
  /** Each takes the place of the entry with its name under the cluster's `connect`. */
  readonly connect?: Readonly<Record<string, HttpLogin>>;
}

interface HttpServers {
  readonly servers: Pick<Cluster, 'registry' | 'registryWriter' | 'connect' | 'connectWriters'>;
  close(): void;
}

/** Whether the cluster's `registry` says that it is shared, or another entry has the same address. */
function sharesRegistry({ declaration, cluster, vars }: Project): boolean {
  const registryOf = (name: string | undefined): YamlNode | undefined =>
    given(clusterEntry(declaration, name)?.value, 'registry');
  // References are compared as written, since another cluster's secrets are not at hand.
  const urlOf = (name: string | undefined): string | undefined =>
    readerFor(declaration, { cluster: name, vars })
      .text(given(registryOf(name), 'url'), (reference) => reference)
      ?.replace(/\/+$/, '')
      .toLowerCase();
  const own = registryOf(cluster);
  if (!own) return false;
  if (given(own, 'kafkaClusterId')) return true;
  const url = urlOf(cluster);
  return declaration.clusters.some((other) => other !== cluster && urlOf(other) === url);
}

/** The registry and the Connect clusters of the project's cluster, none of them opened yet. */
export function httpServersOf(project: Project, options: ConnectionOptions, clusterId: string): HttpServers {
  const { declaration, cluster, vars } = project;
  const { env, log } = options;
  const entries = httpEntries(clusterEntry(declaration, cluster)?.value);
  const serverOf = (product: Product, label: string, source: HttpLogin | YamlEntry, isShared?: boolean): LazyServer => {
    const settings = (): HttpSettings =>
      'value' in source ? httpSettings(source, declaration, { cluster, vars, env }) : source;
    const timeoutMs = answerTimeoutMs(options.timeoutMs);
    return lazyServer(settings, { product, label, clusterId, env, log, timeoutMs }, isShared);
  };
  const registrySource = options.registry ?? entries.registry;
  const isShared = options.registry?.kafkaClusterId !== undefined || sharesRegistry(project);
  const registry = registrySource && serverOf('registry', 'the registry', registrySource, isShared);
  const sources = new Map<string, HttpLogin | YamlEntry>(entries.connect.map((entry) => [entry.key.text, entry]));
  for (const [name, login] of Object.entries(options.connect ?? {})) sources.set(name, login);
  const workers = Array.from(sources, ([name, source]) => ({
    name,
    ...serverOf('connect', `the Connect cluster ${name}`, source),
  }));
  return {
    servers: {
      registry: registry?.reader,
      registryWriter: registry?.writer,
      connect: new Map(workers.map(({ name, reader }) => [name, reader])),
      connectWriters: new Map(workers.map(({ name, writer }) => [name, writer])),
    },
    close(): void {
      for (const server of [registry, ...workers]) server?.close();
    },
  };
}
