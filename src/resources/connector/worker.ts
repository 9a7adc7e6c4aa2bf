import { sentence } from '../../backends/failure.ts';
import type { HttpReader, HttpWriter } from '../../backends/http/index.ts';
import type { Call, ReadRoute, WriteRoute } from '../../backends/http/route.ts';
import { pause } from '../../backends/timing.ts';
import type { WriteOptions, WriteResult } from '../../core/backend.ts';
import { valueAt } from '../../core/group-by.ts';
import { listIn, NOTES } from './connector.ts';
import { listConnectors, rawConfig } from './read.ts';
import { GET_CONFIG, type ListedConnector, PATCH_CONFIG, PUT_CONFIG, Refused } from './routes.ts';
import { isLiteralSecret, isMasked, quotable, type RawConfig, WITHHELD } from './secrets.ts';

const POLL_MS = 250;
const PATIENCE_MS = 120_000;

/** An apply also passes on how long it waits. */
export type WorkerOptions = WriteOptions & { readonly timeoutMs?: number };

/** Ends the writes of one change. */
export class Halt extends Error {
  readonly result: WriteResult;

  constructor(result: WriteResult) {
    super();
    this.result = result;
  }
}

export function halt(clause: string): never {
  throw new Halt({ status: 'failed', error: 'CONNECT', message: sentence(clause) });
}

/** Notes which keys are secret where their names and values do not show it, so that no later plan or import prints them. */
export function withSecretsNoted(
  config: RawConfig,
  added: readonly string[],
  dropped: readonly string[],
): Map<string, string> {
  const noted = new Map(config);
  const earlier = listIn(config.get(NOTES.secretKeys)).filter((key) => !dropped.includes(key));
  const keys = new Set([...earlier, ...added.filter((key) => !isLiteralSecret(key, config.get(key) ?? ''))]);
  if (keys.size > 0) return noted.set(NOTES.secretKeys, [...keys].sort().join(','));
  noted.delete(NOTES.secretKeys);
  return noted;
}

const polls = new WeakMap<HttpReader, ReturnType<typeof listConnectors>>();

/** A Connect cluster, for the requests of one change. Whatever goes wrong is thrown as a `Halt`. */
export class Worker {
  readonly reader: HttpReader;
  /** Those of the connector that is being changed. */
  readonly passwordKeys: ReadonlySet<string> | undefined;
  /** How long a connector may take to reach a state. */
  readonly patienceMs: number;
  private readonly writer: HttpWriter;
  private readonly options: WorkerOptions;

  constructor(reader: HttpReader, writer: HttpWriter, options: WorkerOptions, passwordKeys?: ReadonlySet<string>) {
    this.passwordKeys = passwordKeys;
    this.patienceMs = options.timeoutMs ?? PATIENCE_MS;
    this.reader = reader;
    this.writer = writer;
    this.options = options;
  }

  async read<T>(route: ReadRoute<T>, name: string): Promise<T> {
    const read = await this.reader.read(route, { params: { name } });
    return read.known ? read.value : halt(read.detail);
  }

  async config(name: string): Promise<Map<string, string> | undefined> {
    const config = await this.read(GET_CONFIG, name);
    return config ? rawConfig(config) : undefined;
  }

  async existingConfig(name: string): Promise<Map<string, string>> {
    return (await this.config(name)) ?? halt(`the connector ${name} no longer exists`);
  }

  /** Gives false if it was refused with the status `tolerated`. `config` has the secrets that a refusal could quote. */
  async write(
    route: WriteRoute<unknown>,
    name: string,
    config: RawConfig,
    call: Call = {},
    tolerated?: number,
  ): Promise<boolean> {
    const { value, ...result } = await this.writer.write(route, { ...call, params: { name } }, this.options);
    if (result.status !== 'done') throw new Halt(result);
    if (!(value instanceof Refused)) return true;
    const { status, message } = value.refusal;
    if (status === tolerated) return false;
    const words = quotable(message, config, this.passwordKeys) ?? WITHHELD;
    return halt(`${this.reader.label} answered ${status} to ${route.method} ${route.path}: ${words}`);
  }

  /** A masked value must not be sent back, so then only the differences are. That takes Connect 3.8. */
  async replaceConfig(name: string, old: RawConfig, config: RawConfig): Promise<void> {
    const differences = [...old.keys(), ...config.keys()].filter((key) => old.get(key) !== config.get(key));
    if (differences.length === 0) return;
    const patch = differences.map((key) => [key, config.get(key) ?? null]);
    const isPartial = [...config.values()].some(isMasked);
    await this.write(isPartial ? PATCH_CONFIG : PUT_CONFIG, name, config, {
      body: Object.fromEntries(isPartial ? patch : config),
    });
  }

  /** Its status a moment from now. All who wait on one Connect cluster share a request. */
  async nextStatus(name: string): Promise<ListedConnector | undefined> {
    const { reader, options } = this;
    const read = await valueAt(polls, reader, async () => {
      await pause(POLL_MS, options.signal);
      polls.delete(reader);
      return listConnectors(reader);
    });
    if (options.signal?.aborted) throw new Halt({ status: 'unsent' });
    return read.known ? read.value.get(name) : halt(read.detail);
  }
}
