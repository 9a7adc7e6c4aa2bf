import { faultsOf } from './engine/plan.ts';
import { connect } from './kafka/connect.ts';
import {
  chooseCluster,
  connectionSettings,
  type Declaration,
  type Environment,
  parseDeclaration,
  resolve,
  type SourceText,
} from './manifest/index.ts';
import type { Cluster } from './model/cluster.ts';
import type { Desired } from './model/desired.ts';
import { fail, KplanError } from './model/finding.ts';
import { type Finding, makePlan, type Plan, refuses } from './model/plan.ts';
import { at, type Origin, sourceOf } from './model/source.ts';
import { listOf } from './model/words.ts';

export interface Selection {
  /** An entry under `clusters`. It must be given when there are several. */
  readonly cluster?: string;
  readonly vars?: Readonly<Record<string, string>>;
}

/** The files, and what they declare for one cluster. */
export interface Project {
  readonly declaration: Declaration;
  readonly cluster: string | undefined;
  readonly vars: Record<string, string>;
  readonly desired: Desired;
  /** What is wrong in the files. With an error among them, `desired` holds only the sound parts. */
  readonly findings: Finding[];
}

export interface ConnectionOptions {
  /** `host:port`, or several. It wins over the cluster's entry and KAFKA_BOOTSTRAP_SERVERS. */
  readonly bootstrap?: string | readonly string[];
  /** A Java, librdkafka or kcat properties file. */
  readonly commandConfig?: string;
  readonly timeoutMs?: number;
  /** Where `${env:…}` and KAFKA_BOOTSTRAP_SERVERS are read. */
  readonly env: Environment;
  readonly log?: (line: string) => void;
}

function choose(declaration: Declaration, requested: string | undefined): string | undefined {
  try {
    return chooseCluster(declaration, requested);
  } catch (cause) {
    // A broken file may be why the cluster is missing.
    throw declaration.findings.some(refuses) ? new KplanError(declaration.findings) : cause;
  }
}

export async function projectOf(declaration: Declaration, selection: Selection): Promise<Project> {
  const cluster = choose(declaration, selection.cluster);
  const vars = { ...selection.vars };
  const { desired, findings } = await resolve(declaration, { cluster, vars });
  return { declaration, cluster, vars, desired, findings: [...declaration.findings, ...findings] };
}

export function loadProject(sources: readonly SourceText[], selection: Selection): Promise<Project> {
  return projectOf(parseDeclaration(sources), selection);
}

/** Connects to the project's cluster, and refuses one with another id than its entry names. Closes it after `use`. */
export async function withCluster<T>(
  project: Project,
  options: ConnectionOptions,
  use: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { env, commandConfig, timeoutMs, log } = options;
  const given = [options.bootstrap ?? []].flat();
  const bootstrap = given.length > 0 ? given : undefined;
  const settings = connectionSettings(project.declaration, {
    cluster: project.cluster,
    vars: project.vars,
    env,
    bootstrap,
  });
  // The fault may be a misspelt `tls`, and a password must not then travel in the clear.
  if (project.findings.some(refuses) && !settings.tls && (settings.sasl || settings.properties))
    throw new KplanError(project.findings);
  const fallbackBootstrap = env.KAFKA_BOOTSTRAP_SERVERS ? [env.KAFKA_BOOTSTRAP_SERVERS] : undefined;
  const cluster = await connect({ settings, commandConfig, bootstrap, fallbackBootstrap, timeoutMs, env, log });
  try {
    const expected = project.desired.cluster?.id;
    const info = expected && (await cluster.info());
    if (info && info.id !== expected.value) {
      const hint = 'Check the address and --cluster. If the cluster was rebuilt, update its id here';
      fail('wrong-cluster', `${info.address} is cluster ${info.id}, not ${project.cluster} (${expected.value})`, {
        hint,
        ...at(expected.origin),
      });
    }
    return await use(cluster);
  } finally {
    cluster.close();
  }
}

/** Gives each finding that has a position its source line. */
export function withExcerpts(plan: Plan, declaration: Declaration): Plan {
  const files = new Map(declaration.files.map((yaml) => [yaml.file.name, yaml]));
  const findings = plan.findings.map((finding) => {
    const { source, excerpt } = finding;
    const yaml = source && excerpt === undefined ? files.get(source.file) : undefined;
    if (!source || !yaml) return finding;
    let [low, high] = [0, yaml.text.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (yaml.file.locate(middle).line < source.line) low = middle + 1;
      else high = middle;
    }
    return { ...finding, excerpt: yaml.file.excerpt(low) };
  });
  return { ...plan, findings };
}

/** Throws every error of files that have one, with those that the cluster adds if it can be reached. */
export async function refuseIfFaulty(project: Project, options?: ConnectionOptions): Promise<void> {
  if (!project.findings.some(refuses)) return;
  const { desired, declaration } = project;
  const now = Date.now();
  const live =
    options &&
    (await withCluster(project, options, (cluster) => faultsOf(desired, now, cluster)).catch(() => undefined));
  const further = (live ?? (await faultsOf(desired, now))).filter(({ level }) => level === 'error');
  throw new KplanError(withExcerpts(makePlan('plan', [], [...project.findings, ...further]), declaration).findings);
}

/** Every check that needs no cluster, as each cluster would see the files. A fault that they share is reported once. */
export async function validateDeclaration(declaration: Declaration, selection: Selection): Promise<Plan> {
  const clusters = selection.cluster ? [choose(declaration, selection.cluster)] : declaration.clusters;
  const found = new Map<string, { finding: Finding; on: string[] }>();
  const topics = new Set<Origin>();
  for (const cluster of clusters.length > 0 ? clusters : [undefined]) {
    const { desired, findings } = await resolve(declaration, { cluster, vars: { ...selection.vars } });
    for (const { origin } of desired.topics.values()) topics.add(origin);
    for (const finding of [...findings, ...(await faultsOf(desired, Date.now()))]) {
      // A name with a variable in it differs from cluster to cluster, and is still the same topic.
      const topic = finding.kind === 'topic' ? desired.topics.get(finding.resource ?? '') : undefined;
      const which = topic
        ? [finding.message.replaceAll(topic.name, ''), sourceOf(topic.origin)]
        : [finding.message, finding.resource];
      const key = JSON.stringify([finding.code, finding.level, which, finding.source]);
      if (!found.get(key)?.on.push(cluster ?? '')) found.set(key, { finding, on: [cluster ?? ''] });
    }
  }
  const findings = [...found.values()].map(({ finding, on }) =>
    on.length >= clusters.length
      ? finding
      : { ...finding, details: [...(finding.details ?? []), `on cluster ${listOf(on, 9)}`] },
  );
  const checked = {
    topics: topics.size,
    files: declaration.sources.length,
    clusters: clusters.flatMap((name) => name ?? []),
  };
  return withExcerpts({ ...makePlan('validate', [], [...declaration.findings, ...findings]), checked }, declaration);
}
