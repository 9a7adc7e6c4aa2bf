import { setMaxListeners } from 'node:events';
import http, { type ClientRequest, type IncomingHttpHeaders } from 'node:http';
import https from 'node:https';
import { getProxyForUrl } from 'proxy-from-env';
import type { Environment } from '../../files/secrets.ts';
import { LinkError } from '../failure.ts';
import { isLoopback } from '../login/cleartext.ts';
import type { TlsLogin } from '../login/settings.ts';
import { loadTls, systemBundle, type Tls } from '../login/tls.ts';
import { certificateFailure, networkFailure, type SocketError, TRUST_HINT } from '../socket-failure.ts';

const LARGEST_REPLY = 128 * 2 ** 20;
/** An idle connection is dropped before a server is likely to, so that a write seldom meets a closed one. */
const POOL = { keepAlive: true, timeout: 4000 };

export interface Request {
  readonly method: string;
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** A request that got no reply. */
export class HttpFailure extends LinkError {
  /** Whether the server may have acted on the request. */
  readonly mayHaveArrived: boolean;
  /** Whether another try may well succeed. */
  readonly isPassing: boolean;

  constructor(cause: LinkError | string, { mayHaveArrived = false, isPassing = false } = {}) {
    const { message, hint, code } = typeof cause === 'string' ? new LinkError(cause) : cause;
    super(message, hint, code);
    this.mayHaveArrived = mayHaveArrived;
    this.isPassing = isPassing;
  }
}

function failureOf(error: SocketError, peer: string): HttpFailure {
  if (error instanceof HttpFailure) return error;
  const first: SocketError & { syscall?: string } = error.errors?.[0] ?? error;
  const { code = '', syscall, message } = first;
  if (syscall === 'connect' || syscall === 'getaddrinfo') {
    return new HttpFailure(networkFailure(first, peer), { isPassing: code !== 'ENOTFOUND' });
  }
  const distrusted = certificateFailure(first, 'server');
  if (distrusted) return new HttpFailure(distrusted);
  if (/alert.*(certificate|unknown ca|handshake failure)/i.test(message)) {
    return new HttpFailure('the TLS handshake was refused, perhaps for want of a trusted client certificate');
  }
  if (/wrong version number|packet length too long/.test(message))
    return new HttpFailure('the port does not speak TLS');
  if (code.startsWith('HPE_')) return new HttpFailure('the answer is not HTTP', { mayHaveArrived: true });
  return new HttpFailure(`the connection broke${code && ` (${code})`}`, { mayHaveArrived: true, isPassing: true });
}

/** Gives up on the request at its time limit, at the size limit, or where a proxy will not carry it. */
function replyTo(request: ClientRequest, timeoutMs: number): Promise<Reply> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Reply>((resolve, reject) => {
    const giveUp = (clause: string, mayHaveArrived: boolean): void => {
      reject(new HttpFailure(clause, { mayHaveArrived }));
      request.destroy();
    };
    timer = setTimeout(giveUp, timeoutMs, 'it timed out', true);
    request.on('error', reject);
    request.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) giveUp(`the proxy answered ${statusCode}`, false);
    });
    request.on('response', (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('error', reject);
      response.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= LARGEST_REPLY) chunks.push(chunk);
        else giveUp(`the answer is larger than the limit of ${LARGEST_REPLY / 2 ** 20} MiB`, true);
      });
      response.on('end', () => {
        const text = new TextDecoder().decode(Buffer.concat(chunks));
        resolve({ status: response.statusCode ?? 0, headers: response.headers, text });
      });
    });
  }).finally(() => clearTimeout(timer));
}

/** A proxy on another machine could not reach a server on this one, and would see a login that is meant for it. */
function proxyFor(url: URL): string {
  const proxy = getProxyForUrl(url.href);
  return isLoopback(url.hostname) && URL.canParse(proxy) && !isLoopback(new URL(proxy).hostname) ? '' : proxy;
}

/** The connections to one server, direct or through the proxy that the environment names for it. */
export class Transport {
  readonly timeoutMs: number;
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  private readonly env: Environment;
  private readonly login: TlsLogin;
  private agent: Promise<http.Agent> | undefined;
  private tls: Promise<Tls> | undefined;
  private systemTls: Promise<Tls> | undefined;

  constructor(timeoutMs: number, env: Environment, login: TlsLogin = {}) {
    this.timeoutMs = timeoutMs;
    this.env = env;
    this.login = login;
    setMaxListeners(0, this.closed);
  }

  /** One request and its reply, of any status. Rejects with an HttpFailure, or a KplanError for faulty TLS settings. */
  async exchange(request: Request): Promise<Reply> {
    if (request.url.protocol === 'http:') return this.over(undefined, request);
    this.tls ??= loadTls(this.login);
    try {
      return await this.over(await (this.systemTls ?? this.tls), request);
    } catch (cause) {
      // The system's own authorities take long to load, so they are tried only when Node.js's do not do.
      const untrusted = cause instanceof HttpFailure && cause.hint === TRUST_HINT;
      const ca = untrusted && this.login.ca === undefined && systemBundle(this.env);
      if (!ca) throw cause;
      this.systemTls ??= loadTls({ ...this.login, ca });
      return this.over(await this.systemTls, request);
    }
  }

  close(): void {
    this.closing.abort();
    this.agent?.then(
      (agent) => agent.destroy(),
      () => undefined,
    );
  }

  private async over(tls: Tls | undefined, { method, url, headers, body }: Request): Promise<Reply> {
    const proxy = proxyFor(url);
    this.agent ??= this.agentFor(url, proxy);
    const agent = await this.agent;
    if (this.closed.aborted) throw new HttpFailure('the connection was closed');
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    try {
      const request = (tls ? https : http).request(url, {
        ...tls?.optionsFor(url.hostname.replace(/^\[|\]$/g, '')),
        method,
        agent,
        headers: { accept: 'application/json', 'user-agent': 'kplan', ...length, ...headers },
      });
      return await replyTo(request.end(body), this.timeoutMs);
    } catch (cause) {
      const failure = failureOf(cause as SocketError, proxy ? 'proxy' : 'server');
      if (proxy && !failure.message.includes('proxy')) failure.message += ' (through a proxy)';
      throw failure;
    }
  }

  private async agentFor({ protocol }: URL, proxy: string): Promise<http.Agent> {
    if (!proxy) return new (protocol === 'https:' ? https : http).Agent(POOL);
    // Its address is never quoted, since it may hold a login.
    if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) {
      throw new HttpFailure('the proxy that the environment names is not an http:// or https:// address');
    }
    // The signal ends a connection that still waits for the proxy, of which the agent knows nothing yet.
    return (await import('./proxy.ts')).proxyAgent(protocol, proxy, { ...POOL, signal: this.closed });
  }
}
