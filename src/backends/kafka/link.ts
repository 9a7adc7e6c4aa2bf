import { connect } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import manifest from '../../../package.json' with { type: 'json' };
import { LinkError, UnsupportedError } from '../failure.ts';
import type { Tls } from '../login/tls.ts';
import { afterWaiting } from '../timing.ts';
import { type Address, showAddress } from './address.ts';
import { diagnose, type LinkStage } from './diagnose.ts';
import { Channel } from './kafkajs.ts';
import { decodeResponse, MalformedError } from './protocol/decode.ts';
import { encodeRequest } from './protocol/encode.ts';
import { CODES } from './protocol/errors.ts';
import type { Api, Message, Struct, WireValue } from './protocol/layout.ts';
import { ApiVersions } from './protocol/session.ts';
import { Metadata } from './protocol/topics.ts';

export interface Sasl {
  /** Gives the session's lifetime in milliseconds, or 0 for no end. */
  login(address: Address, send: Link['send']): Promise<number>;
  principal(): string | undefined;
  possiblePrincipals?(): readonly string[];
}

export interface LinkOptions {
  readonly tls?: Tls;
  readonly sasl?: Sasl;
  /** How long one answer may take. */
  readonly timeoutMs: number;
  /** How long each step of opening a connection may take. */
  readonly connectMs: number;
  readonly log?: (line: string) => void;
}

export type MetadataResponse = WireValue<typeof Metadata.response>;

export const NO_TOPICS = { topics: [], allowAutoTopicCreation: false, includeTopicAuthorizedOperations: false };

const SOFTWARE = { clientSoftwareName: manifest.name, clientSoftwareVersion: manifest.version };
const KEEP_ALIVE_MS = 30_000;
const RENEW_AT = 0.8;
/** For a name with several addresses. Node.js's own 250 ms would give up on a broker that is only far away. */
const NEXT_IP_AFTER_MS = 1500;

/** The longest that kplan waits for a quota. */
export const LONGEST_THROTTLE_MS = 15 * 60_000;

/** One logged-in connection to one broker. */
export class Link {
  readonly address: Address;
  /** What the broker said of its cluster when the link opened. */
  readonly opened: Promise<MetadataResponse>;
  features: ReadonlyMap<string, number> = new Map();
  private readonly options: LinkOptions;
  private channel: Channel;
  private stage: LinkStage = 'socket';
  private offered: Map<number, { minVersion: number; maxVersion: number }> | undefined;
  private waiting = 0;
  private cancelWatchdog: (() => void) | undefined;
  private mutedUntil = 0;
  private session: Promise<void> | undefined;
  private renewAt = Number.POSITIVE_INFINITY;
  private renewing = false;

  constructor(address: Address, options: LinkOptions) {
    this.address = address;
    this.options = options;
    this.channel = this.dial();
    this.opened = this.open();
  }

  private dial(): Channel {
    const { address, options } = this;
    this.stage = 'socket';
    const target = { ...address, autoSelectFamilyAttemptTimeout: NEXT_IP_AFTER_MS };
    const socket = options.tls?.connect(target) ?? connect(target);
    socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    socket.once('connect', () => {
      this.stage = 'tls';
    });
    return new Channel(socket, options.tls ? 'secureConnect' : 'connect', manifest.name);
  }

  get closed(): boolean {
    return !this.renewing && this.channel.failure !== undefined;
  }

  close(): void {
    this.renewing = false;
    this.channel.close(new LinkError('the connection was closed'));
  }

  /** Whether the broker speaks this version of an API, or a later one. */
  reaches(key: number, version: number): boolean {
    return (this.offered?.get(key)?.maxVersion ?? -1) >= version;
  }

  /** The newest version that both sides speak. */
  version(api: Api): number {
    const [oldest, newest] = api.versions;
    if (!this.offered) return oldest;
    const offered = this.offered.get(api.key);
    const version = Math.min(newest, offered?.maxVersion ?? -1);
    if (offered && version >= Math.max(oldest, offered.minVersion)) return version;
    throw new UnsupportedError(`this cluster does not offer the ${api.name} API`);
  }

  /** Requests may be sent without waiting for earlier answers. */
  async send<Request extends Struct, Response extends Struct>(
    message: Message<Request, Response>,
    request: WireValue<Request>,
  ): Promise<WireValue<Response>> {
    if (performance.now() > this.renewAt && !this.renewing && !this.closed) this.session = this.renew();
    await this.session;
    return this.exchange(message, request);
  }

  private async open(): Promise<MetadataResponse> {
    await this.watch(this.channel.opened);
    this.stage = 'hello';
    const versions = this.negotiate();
    if (this.options.sasl) await versions.then(() => this.login());
    // Without a login, both go out in one round trip.
    const [hello, metadata] = await Promise.allSettled([versions, this.exchange(Metadata, NO_TOPICS)]);
    if (hello.status === 'rejected') throw hello.reason;
    if (metadata.status === 'rejected')
      throw this.failed(this.channel.failure ?? new LinkError(metadata.reason.message));
    this.stage = 'open';
    return metadata.value;
  }

  private async negotiate(): Promise<void> {
    let hello = await this.exchange(ApiVersions, SOFTWARE, ApiVersions.versions[1]);
    if (hello.errorCode === CODES.UNSUPPORTED_VERSION) hello = await this.exchange(ApiVersions, SOFTWARE, 0);
    this.offered = new Map(hello.apiKeys.map((api) => [api.apiKey, api]));
    this.features = new Map(hello.finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel]));
    this.stage = 'login';
  }

  /** A broker refuses a renewal under another name, as a new token can have. A new connection may have any name. */
  private async renew(): Promise<void> {
    this.renewing = true;
    try {
      await this.login();
    } catch (refusal) {
      // Whatever waited on the old connection fails first, since a failure closes the connection of the moment.
      await nextTurn();
      if (!this.renewing) throw refusal;
      this.channel = this.dial();
      const [before, now] = await Promise.all([this.opened, this.open()]);
      if (now.clusterId !== before.clusterId) {
        throw this.failed(new LinkError(`it belongs to cluster ${now.clusterId}, not ${before.clusterId}`));
      }
    } finally {
      this.renewing = false;
    }
  }

  private async login(): Promise<void> {
    this.renewAt = Number.POSITIVE_INFINITY;
    try {
      const started = performance.now();
      const lifetime = await this.options.sasl?.login(this.address, this.exchange.bind(this));
      if (lifetime) this.renewAt = started + lifetime * RENEW_AT;
    } catch (error) {
      throw this.failed(error);
    }
  }

  private async exchange<Request extends Struct, Response extends Struct>(
    message: Message<Request, Response>,
    request: WireValue<Request>,
    version = this.version(message),
  ): Promise<WireValue<Response>> {
    const body = encodeRequest(message, version, request);
    const started = performance.now();
    return this.watch(
      this.channel.exchange(message, version, body).then((bytes) => {
        const response = decodeResponse(message, version, bytes);
        const now = performance.now();
        const took = `${bytes.length} bytes in ${Math.round(now - started)} ms`;
        this.options.log?.(`${showAddress(this.address)} ${message.name} v${version}: ${took}`);
        // A broker that throttles a client reads nothing from it meanwhile.
        this.mutedUntil = now + ((response as { throttleTimeMs?: number }).throttleTimeMs ?? 0);
        return response;
      }),
    );
  }

  private async watch<T>(work: Promise<T>): Promise<T> {
    if (this.waiting++ === 0) this.restartWatchdog();
    try {
      return await work;
    } catch (error) {
      throw this.failed(error);
    } finally {
      this.waiting--;
      this.restartWatchdog();
    }
  }

  /** A broker answers in order, so the clock runs for the oldest request only. */
  private restartWatchdog(): void {
    this.cancelWatchdog?.();
    if (this.waiting === 0) return;
    const limit = this.stage === 'open' ? this.options.timeoutMs : this.options.connectMs;
    const muted = Math.min(Math.max(0, this.mutedUntil - performance.now()), LONGEST_THROTTLE_MS);
    const timedOut = (): void =>
      this.channel.close(Object.assign(new Error(`it timed out after ${limit / 1000} s`), { code: 'ETIMEDOUT' }));
    this.cancelWatchdog = afterWaiting(limit + muted, timedOut);
  }

  private failed(error: unknown): LinkError {
    const { tls, sasl, log } = this.options;
    // Other requests share the connection, and one answer that cannot be decoded does not spoil theirs.
    if (this.stage !== 'open' || !(error instanceof MalformedError)) this.channel.close(error as Error);
    const failure = diagnose(error, {
      stage: this.stage,
      tls: tls !== undefined,
      clientCertificate: tls?.clientCertificate ?? false,
      sasl: sasl !== undefined,
      greeting: this.channel.greeting,
    });
    if (failure !== error) log?.(`${showAddress(this.address)}: ${failure.message}`);
    return failure;
  }
}
