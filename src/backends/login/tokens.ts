import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { fail } from '../../core/finding.ts';
import type { Environment } from '../../files/secrets.ts';
import { LinkError } from '../failure.ts';
import { isInTheClear } from './cleartext.ts';
import type { OAuthLogin } from './settings.ts';

interface Token {
  readonly value: string;
  readonly expiresAt?: number;
}

export type TokenSource = (server: { readonly host: string }) => Promise<Token>;

/** For a token that does not say how long it lasts. */
const ASSUMED_LIFETIME_MS = 10_000;

export function refused(clause: string, hint?: string): LinkError {
  return new LinkError(clause, hint, 'unauthorized');
}

/** What a JWT says of itself, unverified. Nothing for any other kind of token. */
export function claimsOf(token: string): { sub?: unknown; exp?: unknown } {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) ?? {};
  } catch {
    return {};
  }
}

function tokenOf(text: unknown, from: string, expiresAt?: number): Token {
  const value = typeof text === 'string' ? text.trim() : '';
  if (!/^[\w.~+/-]+=*$/.test(value)) throw refused(`${from} is not a token`, 'It must be the bare token, on one line');
  const { exp } = claimsOf(value);
  return { value, expiresAt: typeof exp === 'number' ? exp * 1000 : expiresAt };
}

function fromCommand([program = '', ...args]: readonly string[], timeout: number): Promise<Token> {
  return new Promise<string>((resolve, reject) => {
    const child = execFile(program, args, { timeout, killSignal: 'SIGKILL' }, (cause, output) => {
      if (!cause) return resolve(output);
      // Its arguments and its output may hold secrets.
      const how = cause.code === 'ENOENT' ? 'was not found' : cause.killed ? 'timed out' : `failed (${cause.code})`;
      reject(
        refused(
          `the token command ${program.split(' ')[0]} ${how}`,
          'Run it by hand. Give each argument as a list item',
        ),
      );
    });
    child.stdin?.end();
  }).then((output) => tokenOf(output, "the token command's output"));
}

async function fromEndpoint(url: URL, login: OAuthLogin, timeoutMs: number, env: Environment): Promise<Token> {
  const { clientId = '', clientSecret = '', scope, encodeClient } = login;
  const endpoint = `the token endpoint ${url.origin}${url.pathname}`;
  const client = [clientId, clientSecret].map((part) => (encodeClient ? encodeURIComponent(part) : part)).join(':');
  const [{ Transport }, { jsonOf }] = await Promise.all([import('../http/transport.ts'), import('../http/shape.ts')]);
  const transport = new Transport(timeoutMs, env);
  const response = await transport
    .exchange({
      method: 'POST',
      url,
      headers: {
        authorization: `Basic ${Buffer.from(client).toString('base64')}`,
        'content-type': 'application/x-www-form-urlencoded',
      },
      body: String(new URLSearchParams({ grant_type: 'client_credentials', ...(scope ? { scope } : {}) })),
    })
    .catch(({ message }: Error) => Promise.reject(new LinkError(`cannot reach ${endpoint}: ${message}`)))
    .finally(() => transport.close());
  const body = (jsonOf(response.text) ?? {}) as Record<string, unknown>;
  if (response.status >= 300) {
    const error = typeof body.error === 'string' ? body.error : '';
    // Only OAuth's own error words are repeated, since a server may echo the request.
    const word = /^(invalid|unauthorized|unsupported|access)_[a-z_]+$/.test(error) ? ` (${error})` : '';
    const clause = `${endpoint} answered ${response.status}${word}`;
    throw response.status >= 500 || response.status === 429
      ? new LinkError(clause)
      : refused(clause, 'Check the URL, client id, secret and scope');
  }
  return tokenOf(
    body.access_token,
    `the answer of ${endpoint}`,
    Date.now() + Number(typeof body.expires_in === 'object' ? undefined : body.expires_in) * 1000 || undefined,
  );
}

async function fromFile(url: URL): Promise<Token> {
  const text = await readFile(url, 'utf8').catch(() =>
    Promise.reject(refused(`cannot read the token file ${url.pathname}`)),
  );
  return tokenOf(text, `the content of ${url.pathname}`);
}

/** `prefix` is what stands before the login's keys in a hint, such as `sasl.`. */
export function oauthSource(login: OAuthLogin, timeoutMs: number, env: Environment, prefix = ''): TokenSource {
  const { token, tokenCommand, tokenUrl, clientId, clientSecret } = login;
  if ([token, tokenCommand?.[0], tokenUrl].filter(Boolean).length !== 1) {
    fail('connection', 'An OAUTHBEARER login needs exactly one of a token, a token command and a token URL', {
      hint: 'Give `sasl.token`, `sasl.tokenCommand` or `sasl.tokenUrl` (sasl.oauthbearer.token.endpoint.url)',
    });
  }
  if (token) return async () => tokenOf(token, `\`${prefix}token\``);
  if (!tokenUrl) return () => fromCommand(tokenCommand ?? [], timeoutMs);
  const url = URL.canParse(tokenUrl) ? new URL(tokenUrl) : undefined;
  if (url?.protocol === 'file:') return () => fromFile(url);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    fail('connection', 'The token URL must start with https://, http:// or file:, and hold no login');
  }
  if (isInTheClear(url) && !login.allowCleartext) {
    fail('connection', 'With http:// in the token URL, the client secret would cross the network unencrypted', {
      hint: `Use https://. On a network that you trust, set \`${prefix}allowCleartext: true\``,
    });
  }
  if (!clientId || !clientSecret) {
    fail('connection', 'A token URL needs a client id and a client secret', {
      hint: `Give \`${prefix}clientId\` and \`${prefix}clientSecret\``,
    });
  }
  return () => fromEndpoint(url, login, timeoutMs, env);
}

/** Shares one token among connections for the first half of its life. */
export function cached(source: TokenSource): TokenSource {
  let token: Promise<Token> | undefined;
  let staleAt = 0;
  return (server) => {
    if (token && Date.now() < staleAt) return token;
    staleAt = Number.POSITIVE_INFINITY;
    token = source(server);
    token.then(
      ({ expiresAt = Date.now() + ASSUMED_LIFETIME_MS }) => {
        staleAt = (Date.now() + expiresAt) / 2;
      },
      () => {
        staleAt = 0;
      },
    );
    return token;
  };
}
