import type { WriteOptions, WriteResult } from '../../core/backend.ts';
import { fail } from '../../core/finding.ts';
import { type Known, known, type Unknown, unknown } from '../../core/known.ts';
import type { Environment } from '../../files/secrets.ts';
import { sentence, withoutSecrets } from '../failure.ts';
import { withReferences } from '../login/references.ts';
import { TRUST_HINT } from '../socket-failure.ts';
import { Authorization } from './login.ts';
import { type AnyRoute, type Call, isUnknownRoute, type Refusal, refusalOf, urlPathOf } from './route.ts';
import { send } from './send.ts';
import { faultOf, type HttpSettings } from './settings.ts';
import { jsonOf } from './shape.ts';
import { HttpFailure, type Reply, type Request, Transport } from './transport.ts';

const AT_ONCE = 16;
const LONGEST_QUOTE = 1000;

export interface ClientOptions {
  readonly timeoutMs: number;
  /** For SSL_CERT_FILE. Proxies are those of the whole process. */
  readonly env: Environment;
  readonly log?: (line: string) => void;
}

/** `error` is as in a WriteResult: the server's code or status, NO_ANSWER or NOT_SENT. */
export type HttpAnswer<T> = Extract<Known<T>, { known: true }> | (Unknown & { readonly error: string });

export function resultOf(answer: HttpAnswer<unknown>): WriteResult {
  if (answer.known) return { status: 'done' };
  const { error, detail } = answer;
  if (answer.why === 'unread') return { status: 'unsent' };
  const message = error === 'NO_ANSWER' ? `It may or may not have been made: ${detail}` : sentence(detail);
  return { status: 'failed', error, message };
}

/** Sends routes to one server, a few at a time, and says in plain words why one got no usable answer. */
export class HttpClient {
  /** Such as "the registry at https://registry.example". */
  readonly title: string;
  private readonly base: string;
  private readonly settings: HttpSettings;
  private readonly log: ClientOptions['log'];
  private readonly transport: Transport;
  private readonly authorization: Authorization;
  private readonly waiting = new Set<() => void>();
  private running = 0;
  private answered = 0;
  /** The latest failure during which the server answered nothing at all. */
  private outage: Unknown | undefined;

  constructor(label: string, settings: HttpSettings, { timeoutMs, env, log }: ClientOptions) {
    const fault = faultOf(settings, settings.url ?? '');
    if (fault) fail('connection', `Cannot use ${label}. ${fault.message}`, { hint: fault.hint });
    this.base = new URL(settings.url).href.replace(/\/+$/, '');
    this.title = `${label} at ${settings.referenced?.find(({ setting }) => setting === 'url')?.reference ?? this.base}`;
    this.settings = settings;
    this.log = log;
    this.authorization = new Authorization(settings, timeoutMs, env);
    this.transport = new Transport(timeoutMs, env, typeof settings.tls === 'object' ? settings.tls : {});
  }

  async call<T>(route: AnyRoute<T>, call: Call, options: WriteOptions = {}): Promise<HttpAnswer<T>> {
    const earlierOutage = this.outage;
    if (this.running < AT_ONCE) this.running++;
    else await new Promise<void>((resolve) => this.waiting.add(resolve));
    try {
      if (options.signal?.aborted) return { ...unknown('unread', 'the run was interrupted'), error: 'NOT_SENT' };
      // A thousand requests must not each wait out a dead server in turn.
      if (this.outage && this.outage !== earlierOutage) return { ...this.outage, error: 'NOT_SENT' };
      return await this.ask(route, call, options);
    } finally {
      const [next] = this.waiting;
      if (next && this.waiting.delete(next)) next();
      else this.running--;
    }
  }

  close(): void {
    this.transport.close();
  }

  private async ask<T>(route: AnyRoute<T>, call: Call, { signal, onThrottle }: WriteOptions): Promise<HttpAnswer<T>> {
    const path = urlPathOf(route.path, call);
    if (!path) return { ...unknown('unsupported', 'its name cannot be part of a URL'), error: 'NOT_SENT' };
    const body = typeof call.body === 'object' ? JSON.stringify(call.body) : call.body;
    const prepare = async (): Promise<Request> => ({
      method: route.method,
      url: new URL(this.base + path),
      headers: {
        ...(await this.authorization.headers()),
        ...(route.method !== 'GET' && { 'content-type': 'application/json' }),
      },
      body,
    });
    const retry = (reply: Reply): boolean | undefined => route.retry?.(refusalOf(reply));
    const { answered } = this;
    const started = performance.now();
    const retrying = { isRepeatable: true, retry, signal, onThrottle };
    const reply = await send(this.transport, prepare, retrying).catch((cause: unknown) =>
      cause instanceof HttpFailure ? cause : Promise.reject(cause),
    );
    const failed = reply instanceof HttpFailure;
    const took = Math.round(performance.now() - started);
    this.log?.(`${this.title}: ${route.method} ${route.path}, ${failed ? 'no answer' : reply.status}, ${took} ms`);
    const answer = failed ? this.unanswered(reply) : this.interpret(route, reply);
    if (!failed && reply.status !== 429 && reply.status <= 501) this.answered++;
    else if (!answer.known && this.answered === answered) this.outage = answer;
    return answer;
  }

  private unanswered({ message, hint, code, mayHaveArrived }: HttpFailure): HttpAnswer<never> {
    const advice = hint === TRUST_HINT ? 'Give the certificate of its CA as `tls.ca`' : hint;
    const reason = withReferences(advice ? `${message}. ${advice}` : message, this.settings.referenced);
    const gap = unknown(code === 'unauthorized' ? code : 'no-answer', `${this.title} cannot be asked: ${reason}`);
    return { ...gap, error: mayHaveArrived ? 'NO_ANSWER' : 'NOT_SENT' };
  }

  private interpret<T>(route: AnyRoute<T>, reply: Reply): HttpAnswer<T> {
    const { status, text } = reply;
    const asked = `${route.method} ${route.path}`;
    const gap = (why: Unknown['why'], clause: string, error: string): HttpAnswer<T> => ({
      ...unknown(why, `${this.title} ${clause}`),
      error,
    });
    if (status >= 200 && status < 300) {
      const json = jsonOf(text);
      if (json === undefined && text.trim() !== '') {
        return gap('no-answer', `answered ${asked} with something other than plain JSON`, 'NO_ANSWER');
      }
      const value = route.verbatim ? text : json;
      if (route.reply(value)) return { known: true, value };
      return gap('no-answer', `answered ${asked} in a form that kplan does not know`, 'NO_ANSWER');
    }
    const refusal = refusalOf(reply);
    const error = String(refusal.code ?? status);
    if (status === 401) {
      const clause = this.authorization.secrets.size > 0 ? 'refused the login' : 'asks for a login';
      return gap('unauthorized', `${clause} (401)`, error);
    }
    if (isUnknownRoute(refusal)) return gap('unsupported', `does not offer ${asked} (${status})`, error);
    const value = status >= 400 ? route.recover?.(refusal) : undefined;
    if (value !== undefined) return known(value) as HttpAnswer<T>;
    const clause = `answered ${status} to ${asked}${route.neverQuoted ? '' : this.quote(refusal)}`;
    // A gateway that gave up does not know what the server behind it did.
    return gap(
      status === 403 ? 'unauthorized' : 'no-answer',
      clause,
      [502, 504].includes(status) ? 'NO_ANSWER' : error,
    );
  }

  private quote({ message }: Refusal): string {
    const spellings = [...this.authorization.secrets].flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      String(new URLSearchParams({ '': secret })).slice(1),
    ]);
    const words = withoutSecrets(message, spellings)?.slice(0, LONGEST_QUOTE) ?? '';
    const line = words
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .replace(/(?<=:\/\/)[^\s/]*@/g, '***@')
      .trim();
    return line && `: ${withReferences(line, this.settings.referenced)}`;
  }
}
