import type { Cluster } from '../model/cluster.ts';
import type { ConnectionSettings } from '../model/connection.ts';
import { fail } from '../model/finding.ts';
import { type Address, parseAddresses } from './address.ts';
import { Brokers } from './brokers.ts';
import { clusterOf } from './cluster.ts';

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
  readonly log?: (line: string) => void;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const LONGEST_TIMEOUT_MS = 24 * 3_600_000;

function chooseAddresses(sources: readonly [from: string, lists: readonly string[] | undefined][]): Address[] {
  for (const [from, lists] of sources) {
    const addresses = parseAddresses(lists ?? [], from);
    if (addresses.length > 0) return addresses;
  }
  return fail('connection', 'No cluster address was given', {
    hint: 'Pass --bootstrap-server HOST:PORT, set `bootstrap` under `clusters`, or set KAFKA_BOOTSTRAP_SERVERS',
  });
}

/** Reaches the cluster and logs in, or throws a KplanError that says why it could not. */
export async function connect(options: ConnectOptions): Promise<Cluster> {
  const { settings, log } = options;
  const timeoutMs = Math.ceil(Math.min(options.timeoutMs ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS));
  // An address that is dead should be known within seconds, yet a longer time-out must help on a slow network.
  const connectMs = Math.max(Math.min(timeoutMs, DEFAULT_TIMEOUT_MS / 4), timeoutMs / 4);
  const addresses = chooseAddresses([
    ['--bootstrap-server', options.bootstrap],
    ['`bootstrap`', settings.bootstrap],
    ['KAFKA_BOOTSTRAP_SERVERS', options.fallbackBootstrap],
  ]);
  if (settings.tls || settings.sasl || settings.properties || options.commandConfig) {
    fail('connection', 'Only plaintext connections without a login are supported');
  }
  const brokers = new Brokers(addresses, { timeoutMs, connectMs, log });
  try {
    await brokers.start();
  } catch (cause) {
    brokers.close();
    throw cause;
  }
  return clusterOf(brokers);
}
