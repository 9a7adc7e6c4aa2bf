// How kplan talks to Kafka. `connect` logs in (login/) and gives a cluster (cluster.ts), which reads through reader.ts
// and writes through write/. Both use `Brokers`, which keeps a `Link`, one connection, to each broker that is needed.
// protocol/ holds Kafka's messages as data. What is read and written is up to the resources.

import type { Cluster } from '../../core/backend.ts';
import { fail, KplanError } from '../../core/finding.ts';
import { sourceOf } from '../../core/source.ts';
import type { Environment } from '../../files/secrets.ts';
import { withReferences } from '../login/references.ts';
import { TRUST_HINT } from '../socket-failure.ts';
import { answerTimeoutMs, DEFAULT_TIMEOUT_MS } from '../timing.ts';
import { type Address, checkPrefixes, parseAddress, parseAddresses, showAddress } from './address.ts';
import { Brokers } from './brokers.ts';
import { clusterOf } from './cluster.ts';
import type { ConnectionSettings } from './connection.ts';
import type { LinkOptions } from './link.ts';
import type { Login } from './login/properties.ts';

export interface ConnectOptions {
  readonly settings: ConnectionSettings;
  /** A properties file that takes the place of `settings.properties`. */
  readonly commandConfig?: string;
  /** Wins over every other address. */
  readonly bootstrap?: readonly string[];
  /** Used when neither the settings nor the properties file give an address. */
  readonly fallbackBootstrap?: readonly string[];
  /** How long one answer may take, and how long a write is tried again. */
  readonly timeoutMs?: number;
  /** For AWS_REGION, SSL_CERT_FILE and the Kerberos library. */
  readonly env?: Environment;
  readonly log?: (line: string) => void;
}

/** Messages spell an address in one way, however its reference gave it. */
function concealed(text: string, { referenced }: ConnectionSettings): string {
  const asShown = referenced?.map((entry) => {
    const address = entry.setting === 'bootstrap' && parseAddress(entry.value);
    return address ? { ...entry, value: showAddress(address) } : entry;
  });
  return withReferences(text, asShown);
}

function chooseAddresses(options: ConnectOptions, login: Login, properties: string | undefined): Address[] {
  const { settings } = options;
  const uses = { tls: Boolean(login.tls), sasl: Boolean(login.sasl) };
  const inProperties = [`bootstrap.servers of ${properties}`, login.bootstrap ? [login.bootstrap] : []] as const;
  // What was written beside a login says how that login travels, whichever address wins.
  if (uses.sasl) {
    checkPrefixes(settings.replacedBootstrap ?? [], '`bootstrap`', uses);
    checkPrefixes(inProperties[1], inProperties[0], uses);
  }
  const conceal = (entry: string): string =>
    settings.referenced?.find(({ value }) => value === entry)?.reference ?? entry;
  for (const [from, lists = []] of [
    ['--bootstrap-server', options.bootstrap],
    ['`bootstrap`', settings.bootstrap],
    inProperties,
    ['KAFKA_BOOTSTRAP_SERVERS', options.fallbackBootstrap],
  ] as const) {
    const addresses = parseAddresses(lists, from, conceal);
    checkPrefixes(lists, from, uses);
    if (addresses.length > 0) return addresses;
  }
  return fail('connection', 'No cluster address was given', {
    hint: 'Pass --bootstrap-server HOST:PORT, set `bootstrap` under `clusters`, or set KAFKA_BOOTSTRAP_SERVERS',
  });
}

async function open(addresses: readonly Address[], options: LinkOptions): Promise<Cluster> {
  const brokers = new Brokers(addresses, options);
  try {
    await brokers.start();
  } catch (cause) {
    brokers.close();
    throw cause;
  }
  return clusterOf(brokers);
}

async function logIn(options: ConnectOptions): Promise<Cluster> {
  const { settings, env = {} } = options;
  const log = options.log && ((line: string): void => options.log?.(concealed(line, settings)));
  const properties = options.commandConfig ?? settings.properties;
  const login: Login =
    properties === undefined
      ? { tls: settings.tls === true ? {} : settings.tls || undefined, sasl: settings.sasl }
      : await (await import('./login/properties.ts')).readLogin(properties, settings);
  const timeoutMs = answerTimeoutMs(options.timeoutMs);
  // An address that is dead should be known within seconds, yet a longer time-out must help on a slow network.
  const connectMs = Math.max(Math.min(timeoutMs, DEFAULT_TIMEOUT_MS / 4), Math.ceil(timeoutMs / 4));
  const sasl = login.sasl && (await (await import('./login/sasl.ts')).loadSasl(login.sasl, timeoutMs, env));
  const addresses = chooseAddresses(options, login, properties);
  const link = { timeoutMs, connectMs, log, sasl };
  if (sasl && login.sasl && !login.tls && settings.tls !== false) {
    const { keptOnThisMachine } = await import('./login/sasl.ts');
    return open(addresses, { ...link, sasl: keptOnThisMachine(sasl, login.sasl) });
  }
  if (!login.tls) return open(addresses, link);
  const { loadTls, systemBundle } = await import('../login/tls.ts');
  try {
    return await open(addresses, { ...link, tls: await loadTls(login.tls) });
  } catch (cause) {
    // The system's own authorities take long to load, so they are tried only if Node.js's own do not trust the broker.
    const untrusted = cause instanceof KplanError && cause.findings.some(({ hint }) => hint === TRUST_HINT);
    const ca = untrusted && login.tls.ca === undefined && systemBundle(env);
    if (!ca) throw cause;
    return open(addresses, { ...link, tls: await loadTls({ ...login.tls, ca }) });
  }
}

/** Reaches the cluster and logs in, or throws a KplanError that says why it could not. */
export async function connect(options: ConnectOptions): Promise<Cluster> {
  try {
    return await logIn(options);
  } catch (cause) {
    if (!(cause instanceof KplanError)) throw cause;
    const { settings } = options;
    throw new KplanError(
      cause.findings.map((finding) => ({
        ...sourceOf(settings.origin),
        ...finding,
        message: concealed(finding.message, settings),
      })),
    );
  }
}
