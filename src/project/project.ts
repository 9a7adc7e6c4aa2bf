// Joins the files, the kinds and a cluster into what the commands, the Action and the library do.

import type { ConnectionSettings } from '../backends/kafka/connection.ts';
import { connect } from '../backends/kafka/index.ts';
import type { Cluster } from '../core/backend.ts';
import { type Desired, type Safeguard, safeguardOf } from '../core/desired.ts';
import { fail, KplanError } from '../core/finding.ts';
import type { JournalSession } from '../core/journal/session.ts';
import { unknown } from '../core/known.ts';
import { type Finding, makePlan, type Plan, type Recheck, refuses } from '../core/plan.ts';
import { faultsOf } from '../core/planning/plan.ts';
import { byText, listOf } from '../core/words.ts';
import { chooseClusters, type Declaration } from '../files/declaration.ts';
import type { Environment } from '../files/secrets.ts';
import { KINDS } from '../resources/index.ts';
import { connectionSettings } from './connection-settings.ts';
import { type HttpOptions, httpServersOf } from './http-servers.ts';
import { provenName, refuseWrongCluster } from './identity.ts';
import { type OnOutline, resolve } from './resolve.ts';

export interface Selection {
  /** Entries under `clusters`, by name or glob. It must be given when there are several. */
  readonly cluster?: string | readonly string[];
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
  /** A connection that was begun while the files were resolved. It serves one run. */
  readonly connection?: Promise<Connected>;
}

/** The part of a project that says which cluster it is for. */
export interface Destination extends Pick<Project, 'declaration' | 'cluster' | 'vars' | 'findings'> {
  readonly desired: Pick<Desired, 'cluster'>;
}

export interface Connected {
  readonly cluster: Cluster;
  readonly settings: ConnectionSettings;
}

export interface ConnectionOptions extends HttpOptions {
  /** `host:port`, or several. It wins over the cluster's entry and KAFKA_BOOTSTRAP_SERVERS. */
  readonly bootstrap?: string | readonly string[];
  /** A Java, librdkafka or kcat properties file. */
  readonly commandConfig?: string;
  /** Never fall back on KAFKA_BOOTSTRAP_SERVERS. */
  readonly ownAddressOnly?: boolean;
  readonly timeoutMs?: number;
  /** Where `${env:…}` and KAFKA_BOOTSTRAP_SERVERS are read. */
  readonly env: Environment;
  readonly log?: (line: string) => void;
  /** False turns it off, whatever the files say. */
  readonly lock?: boolean;
  readonly journal?: boolean;
}

declare module '../core/backend.ts' {
  interface Cluster {
    /** Each is absent where it is turned off. */
    readonly safeguards?: {
      readonly lock?: Safeguard;
      readonly journal?: Safeguard & { session(): Promise<JournalSession> };
    };
  }
}

/** Nothing of the journal is loaded or asked for until it is needed. */
function safeguardsOf(
  cluster: Cluster,
  project: Project,
  options: ConnectionOptions,
  saved: Recheck | undefined,
): Pick<Cluster, 'safeguards' | 'recall'> {
  const [lock, journal] = (['lock', 'journal'] as const).map((which) =>
    options[which] === false ? undefined : safeguardOf(project.desired.cluster ?? saved, which),
  );
  if (!journal)
    return { safeguards: { lock }, recall: async () => unknown('unsupported', 'the journal is turned off') };
  let opened: Promise<JournalSession> | undefined;
  const session = (): Promise<JournalSession> => {
    opened ??= import('./safeguards.ts').then(({ openSession }) => openSession(cluster, journal.name, project, saved));
    return opened;
  };
  return { safeguards: { lock, journal: { ...journal, session } }, recall: async () => (await session()).recall() };
}

export function chooseAll(declaration: Declaration, requested: Selection['cluster']): (string | undefined)[] {
  try {
    return chooseClusters(declaration, requested);
  } catch (cause) {
    // A broken file may be why the cluster is missing.
    throw declaration.findings.some(refuses) ? new KplanError(declaration.findings) : cause;
  }
}

export function choose(declaration: Declaration, requested: Selection['cluster']): string | undefined {
  const chosen = chooseAll(declaration, requested);
  if (chosen.length === 1) return chosen[0];
  return fail('usage', `This takes one cluster, not ${listOf(chosen.map(String), 12)}`, { hint: 'Name one of them' });
}

export async function projectOf(
  declaration: Declaration,
  selection: Selection,
  onOutline?: OnOutline,
): Promise<Project> {
  const cluster = choose(declaration, selection.cluster);
  const vars = { ...selection.vars };
  const { desired, findings } = await resolve(declaration, { cluster, vars }, onOutline);
  return { declaration, cluster, vars, desired, findings: [...declaration.findings, ...findings] };
}

/** As `projectOf`, but it throws every error that the files have. */
export async function soundProject(declaration: Declaration, selection: Selection): Promise<Project> {
  const project = await projectOf(declaration, selection);
  await refuseIfFaulty(project);
  return project;
}

/** Connects to the project's cluster, and refuses one that the pinned ids show to be another. */
export async function connectTo(project: Destination, options: ConnectionOptions): Promise<Connected> {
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
  const fallbackBootstrap =
    env.KAFKA_BOOTSTRAP_SERVERS && !options.ownAddressOnly ? [env.KAFKA_BOOTSTRAP_SERVERS] : undefined;
  const cluster = await connect({ settings, commandConfig, bootstrap, fallbackBootstrap, timeoutMs, env, log });
  try {
    refuseWrongCluster(project, cluster.reached);
  } catch (cause) {
    cluster.close();
    throw cause;
  }
  return { cluster, settings };
}

/** Gives `use` the project's cluster with its other servers, lock and journal, and closes them afterwards. */
export async function withCluster<T>(
  project: Project,
  options: ConnectionOptions,
  use: (cluster: Cluster) => Promise<T>,
  /** Of a saved plan that is applied without its files. */
  saved?: Recheck,
): Promise<T> {
  const { cluster, settings } = await (project.connection ?? connectTo(project, options));
  const http = httpServersOf(project, options, cluster.reached.id);
  try {
    return await use({
      ...cluster,
      ...http.servers,
      ...safeguardsOf(cluster, project, options, saved),
      provenName: await provenName(project, cluster.reached, settings, options),
    });
  } finally {
    http.close();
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

/** Findings come pass by pass, and read best from the top of each file down. */
export function inFileOrder(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(({ source: left }, { source: right }) =>
    left && right
      ? byText(left.file, right.file) || left.line - right.line || left.column - right.column
      : Number(!left) - Number(!right),
  );
}

/** Throws every error of files that have one, with those that the cluster adds if it can be reached. */
export async function refuseIfFaulty(project: Project, options?: ConnectionOptions): Promise<void> {
  if (!project.findings.some(refuses)) return;
  const { desired, declaration } = project;
  const now = Date.now();
  // A team's file may be what names the address and the login.
  const isBreached = project.findings.some((finding) => finding.code === 'fence' && refuses(finding));
  const live =
    options &&
    !isBreached &&
    (await withCluster(project, options, (cluster) => faultsOf(KINDS, desired, now, cluster)).catch(() => undefined));
  const further = (live || (await faultsOf(KINDS, desired, now))).filter(({ level }) => level === 'error');
  throw new KplanError(
    withExcerpts(makePlan('plan', [], inFileOrder([...project.findings, ...further])), declaration).findings,
  );
}
