import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { HttpClient } from '../../src/backends/http/client.ts';
import { overHttp } from '../../src/backends/http/index.ts';
import type { ReadRoute, WriteRoute } from '../../src/backends/http/route.ts';
import type { HttpLogin } from '../../src/backends/http/settings.ts';
import { shape } from '../../src/backends/http/shape.ts';
import { pullRequestThread } from '../../src/ci/action/github.ts';
import { keepComment } from '../../src/ci/job/comment.ts';
import type { Cluster } from '../../src/core/backend.ts';
import { known } from '../../src/core/known.ts';
import { httpServersOf } from '../../src/project/http-servers.ts';
import { projectOf } from '../../src/project/project.ts';
import { issue } from '../support/certificates.ts';
import { httpProxy, httpServer, json } from '../support/http.ts';
import { brief, declaration, declare } from './declare.ts';

const NAMES: ReadRoute<string[]> = { method: 'GET', path: '/names', reply: shape.list(shape.text) };
const CREATE: WriteRoute<unknown> = { method: 'POST', path: '/names', writes: 'idempotent', reply: shape.anything };
const LOGIN = { username: 'ci', password: 'hunter"2' };
const ca = issue({ CN: 'Test CA' });
const identity = issue({ CN: 'server' }, ca, { hosts: ['127.0.0.1'] });
const failure = (why: string, detail: RegExp) => ({ known: false, why, detail: expect.stringMatching(detail) });

function client(url: string, login: Partial<HttpLogin> = {}, timeoutMs = 20_000) {
  const made = new HttpClient('the registry', { url, ...login }, { timeoutMs, env: {} });
  onTestFinished(() => made.close());
  return made;
}

async function serversOf(entry: string, options = {}) {
  const project = await projectOf(declaration(`clusters:\n  prod:\n    ${entry}\n`), {});
  expect(project.findings).toEqual([]);
  const { servers, close } = httpServersOf(project, { env: {}, ...options }, 'ours');
  onTestFinished(close);
  return servers as Required<typeof servers>;
}

function useProxy(variable: string, url: string, except = '') {
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy']) {
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, '');
  }
  vi.stubEnv(variable, url);
  vi.stubEnv('no_proxy', except);
}

afterEach(() => vi.unstubAllEnvs());

describe('logins', () => {
  test('basic, bearer and OAuth, with one token for many requests', async () => {
    const { url, seen } = await httpServer(({ url, headers }, response) =>
      json(response, 200, url === '/token' ? { access_token: 'issued', expires_in: 600 } : [headers.authorization]),
    );
    expect(await client(url, LOGIN).call(NAMES, {})).toEqual(known([`Basic ${btoa('ci:hunter"2')}`]));
    expect(await client(url, { token: 'abc' }).call(NAMES, {})).toEqual(known(['Bearer abc']));
    const oauth = client(url, { tokenUrl: `${url}/token`, clientId: 'a', clientSecret: 'b' });
    for (const _ of [1, 2]) expect(await oauth.call(NAMES, {})).toEqual(known(['Bearer issued']));
    expect(seen.filter((line) => line === 'POST /token')).toHaveLength(1);
  });

  test('none leaves the machine without TLS, unless that is allowed', async () => {
    const url = 'http://registry.invalid';
    const oauth = { tokenUrl: 'http://login.invalid', clientId: 'a', clientSecret: 'b' };
    expect(() => client(url, LOGIN)).toThrow('unencrypted');
    expect(() => client('https://registry.invalid', oauth)).toThrow('unencrypted');
    for (const login of [{}, { ...oauth, allowCleartext: true }]) expect(client(url, login).title).toContain(url);
    await serversOf(`registry: {url: "${url}", token: "\${env:A}", allowCleartext: true}`);
  });

  test('TLS is verified, and can be mutual', async () => {
    const { url } = await httpServer((_, response) => json(response, 200, []), {
      ...identity,
      ca: ca.cert,
      requestCert: true,
    });
    const tls = { ca: ca.cert, ...identity };
    expect(await client(url, { tls }).call(NAMES, {})).toEqual(known([]));
    expect(await client(url, { tls: identity }).call(NAMES, {})).toMatchObject(
      failure('no-answer', /not trusted.*tls\.ca/),
    );
    expect(await client(url, { tls: { ...tls, serverName: 'other' } }).call(NAMES, {})).toMatchObject(
      failure('no-answer', /another host name/),
    );
    expect(await client(url, { tls: { ca: ca.cert } }).call(NAMES, {})).toMatchObject({ known: false });
  });

  test('a redirect is followed only on the same server', async () => {
    const other = await httpServer((_, response) => json(response, 200, []));
    const { url } = await httpServer(({ url }, response) => {
      const location = { '/names': '/moved', '/away': other.url, '/loop': '/loop' }[url as string];
      json(response, location ? 307 : 200, ['here'], location && { location });
    }, identity);
    const registry = client(url, { ...LOGIN, tls: { ca: ca.cert } });
    expect(await registry.call(NAMES, {})).toEqual(known(['here']));
    for (const path of ['/away', '/loop'])
      expect(await registry.call({ ...NAMES, path }, {})).toMatchObject(failure('no-answer', /redirects/));
    expect(other.sockets).toEqual([]);
  });

  test.each([LOGIN.password, btoa('ci:hunter"2'), 'hunter\\"2'])('an echo of %s is withheld', async (echo) => {
    const { url } = await httpServer((_, response) => json(response, 400, { message: `bad ${echo}` }));
    const answer = await client(url, LOGIN).call(NAMES, {});
    expect(answer).toMatchObject(failure('no-answer', /answered 400 to GET \/names$/));
  });
});

describe('proxies', () => {
  test('https_proxy carries TLS over one tunnel, unless no_proxy names the host', async () => {
    const { url, port } = await httpServer((_, response) => json(response, 200, []), identity);
    const proxy = await httpProxy(port);
    const login = { tls: { ca: ca.cert } };
    useProxy('https_proxy', proxy.url);
    const registry = client(url, login);
    for (const _ of [1, 2]) expect(await registry.call(NAMES, {})).toEqual(known([]));
    useProxy('https_proxy', proxy.url, '127.0.0.1');
    expect(await client(url, login).call(NAMES, {})).toEqual(known([]));
    expect(proxy.seen).toEqual([`CONNECT 127.0.0.1:${port}`]);
    useProxy('https_proxy', proxy.url.replace('pass', 'wrong'));
    expect(await client(url, login).call(CREATE, {})).toMatchObject({
      ...failure('no-answer', /the proxy answered 407$/),
      error: 'NOT_SENT',
    });
  });

  test("http_proxy carries the token request and GitHub's API too", async () => {
    const { url, port } = await httpServer((request, response) =>
      json(response, 200, request.url?.includes('/comments') ? [] : { access_token: 'issued' }),
    );
    const proxy = await httpProxy(port);
    useProxy('http_proxy', proxy.url);
    vi.stubEnv('GITHUB_API_URL', url);
    await client(url, { tokenUrl: `${url}/token`, clientId: 'a', clientSecret: 'b' }).call(NAMES, {});
    await keepComment(pullRequestThread(7, 'token'), 'subject', 'plan');
    expect(proxy.seen.slice(0, 3)).toEqual([`POST ${url}/token`, `GET ${url}/names`, `GET ${url}/user`]);
  });
});

describe('retries and limits', () => {
  const rebalancing = { ...CREATE, retry: ({ message }) => message === 'rebalance' || undefined };
  test.each([
    ['a read after 503', NAMES, 503, 2],
    ['a read after a broken connection', NAMES, 0, 2],
    ['a write after 429', CREATE, 429, 2],
    ['a write that its route says to', rebalancing, 409, 2],
    ['no read that its route says not to', { ...NAMES, retry: () => false }, 500, 1],
    ['no write after 409', CREATE, 409, 1],
  ])('sends again %s', async (_, route, status, tries) => {
    const { url, seen } = await httpServer((request, response) => {
      if (seen.length > 1) json(response, 200, []);
      else if (status) json(response, status, { message: 'rebalance' });
      else request.socket.destroy();
    });
    expect((await client(url).call<unknown>(route, {})).known).toBe(tries === 2);
    expect(seen).toHaveLength(tries);
  });

  test('a Retry-After beyond the time-out ends the tries', async () => {
    const { url, seen } = await httpServer((_, response) => json(response, 429, {}, { 'retry-after': '3600' }));
    expect(await client(url).call(NAMES, {})).toMatchObject(failure('no-answer', /429/));
    expect(seen).toHaveLength(1);
  });

  test('many requests share a few connections', async () => {
    const { url, sockets } = await httpServer((_, response) => json(response, 200, []));
    const registry = client(url);
    const answers = await Promise.all(Array.from({ length: 200 }, () => registry.call(NAMES, {})));
    expect(answers).toEqual(Array(200).fill(known([])));
    expect(sockets.length).toBeLessThanOrEqual(16);
  });

  test('a silent server is waited for once', async () => {
    const { url } = await httpServer(() => undefined);
    const registry = client(url, {}, 100);
    const answers = await Promise.all(Array.from({ length: 100 }, () => registry.call(CREATE, {})));
    expect(answers).toMatchObject([
      ...Array(16).fill({ error: 'NO_ANSWER' }),
      ...Array(84).fill({ error: 'NOT_SENT' }),
    ]);
  });

  test('an endless answer is cut off', async () => {
    const chunk = Buffer.alloc(2 ** 20, ' ');
    const { url } = await httpServer((_, response) => response.on('drain', () => response.write(chunk)).write(chunk));
    expect(await client(url).call(NAMES, {})).toMatchObject(failure('no-answer', /larger than the limit/));
  });
});

describe('replies', () => {
  const lookup: ReadRoute<string[] | null> = {
    ...NAMES,
    path: '/names/{name}',
    recover: ({ status }) => (status === 404 ? null : undefined),
  };
  test.each([
    [404, '{"error_code":40401,"message":"Subject not found"}', known(null)],
    [404, '{"error_code":404,"message":"Connector a not found"}', known(null)],
    [404, '{"error_code":404,"message":"HTTP 404 Not Found"}', { why: 'unsupported' }],
    [404, '{"error_code":0,"message":"No resource"}', { why: 'unsupported' }],
    [404, '<html>Not here</html>', { why: 'unsupported' }],
    [403, '{"error_code":40301,"message":"Denied"}', failure('unauthorized', /Denied$/)],
    [200, '<html>Log in</html>', failure('no-answer', /other than plain JSON/)],
    [200, '[1]', failure('no-answer', /form that kplan does not know/)],
    [200, '['.repeat(50_000) + ']'.repeat(50_000), failure('no-answer', /other than plain JSON/)],
  ])('case %#: %i', async (status, body, expected) => {
    const { url } = await httpServer((_, response) => response.writeHead(status).end(body));
    expect(await client(url).call(lookup, { params: { name: 'a' } })).toMatchObject(expected);
  });

  test('a name stays one part of the path', async () => {
    const { url, seen } = await httpServer((_, response) => json(response, 200, []));
    for (const name of ['..', '.', '', '\ud800', 'a/b %+'])
      await client(`${url}/api/`).call(lookup, { params: { name } });
    expect(seen).toEqual(['GET /api/names/a%2Fb%20%25%2B']);
  });

  test('any answer gives the right shape or an unknown', async () => {
    let bytes = Buffer.alloc(0);
    const { url } = await httpServer(({ socket }) => socket.end(bytes));
    const registry = client(url, LOGIN);
    const body = fc.oneof(
      fc.json(),
      fc.string({ unit: 'binary' }),
      fc.record({ error_code: fc.jsonValue(), message: fc.jsonValue() }).map((error) => JSON.stringify(error)),
    );
    const head = fc.constantFrom(200, 204, 302, 400, 401, 404, 409, 501, 'junk');
    await fc.assert(
      fc.asyncProperty(head, body, async (status, text) => {
        bytes = Buffer.from(`HTTP/1.1 ${status} X\r\nconnection: close\r\n\r\n${text}`);
        const answer = await registry.call(NAMES, {});
        if (answer.known) expect(answer.value).toEqual(JSON.parse(text).map(String));
        else expect(answer.detail).toMatch(/^the registry at \P{Cc}+$/u);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe("a cluster's servers", () => {
  test('secrets are read at the first request', async () => {
    const { url, seen } = await httpServer((_, response) => json(response, 200, []));
    const { registry } = await serversOf(`registry: {url: "${url}", token: "\${env:UNSET}"}`);
    await expect(registry.read(NAMES)).rejects.toMatchObject({ findings: [{ code: 'secret', source: { line: 3 } }] });
    expect(seen).toEqual([]);
  });

  test('those of another Kafka cluster get no other request', async () => {
    const { url, seen } = await httpServer((_, response) =>
      json(response, 200, { kafka_cluster_id: 'theirs', scope: { clusters: { 'kafka-cluster': 'theirs' } } }),
    );
    const servers = await serversOf('connect: {main: {url: "${env:URL}"}}', { env: { URL: url }, registry: { url } });
    const message = 'The Connect cluster main at ${env:URL} works on cluster theirs, not on ours';
    await expect(servers.connectWriters.get('main')?.write(CREATE)).rejects.toMatchObject({
      findings: [{ code: 'wrong-cluster', message }],
    });
    await expect(servers.registry.read(NAMES)).rejects.toMatchObject({ findings: [{ code: 'wrong-cluster' }] });
    expect(seen).toEqual(['GET /', 'GET /v1/metadata/id']);
  });

  test('a list is read to its end, however short the pages', async () => {
    const names = [...'abcde'];
    const { url } = await httpServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url ?? '', url);
      const offset = pathname === '/names' ? Number(searchParams.get('offset')) : 0;
      json(response, pathname.startsWith('/v1') ? 404 : 200, names.slice(offset, offset + 2));
    });
    const { registry } = await serversOf(`registry: {url: "${url}"}`);
    expect(await registry.readAll(NAMES)).toEqual(known(names));
    expect(await registry.readAll({ ...NAMES, path: '/unpaged' })).toMatchObject({ why: 'unsupported' });
  });

  test('nothing is written by a reader, in a dry run, after an interrupt or without the lock', async () => {
    const { url, seen } = await httpServer((_, response, body) => json(response, body === '"no"' ? 403 : 200, {}));
    const servers = await serversOf(`registry: {url: "${url}"}`);
    const backend = overHttp<string>({
      name: 'Registry',
      write: (_, body, options) => servers.registryWriter.write(CREATE, { body }, options),
    });
    await expect(servers.registry.read(CREATE as never)).rejects.toThrow('is a write');
    for (const options of [{ validateOnly: true }, { signal: AbortSignal.abort() }, { mayWrite: async () => false }])
      expect(await backend.write({} as Cluster, ['"yes"'], options)).toEqual([{ status: 'unsent' }]);
    expect(seen).not.toContain('POST /names');
    expect(await backend.write({} as Cluster, ['"yes"', '"no"'])).toMatchObject([{ status: 'done' }, { error: '403' }]);
  });

  test.each([
    ['{url: "https://a", username: ci, password: hunter2}', /is a secret/],
    ['{url: "https://ci:hunter2@a"}', /cannot hold a login/],
    ['{url: "https://hunter2@a"}', /cannot hold a login/],
    ['{url: "a:8081"}', /not an HTTP address/],
    ['{url: "http://a", tls: {ca: ca.pem}}', /disagree/],
    ['{url: "https://a", username: ci}', /no password/],
    ['{url: "https://a", token: "${env:A}", tokenUrl: "https://b"}', /More than one login/],
    ['{url: "http://a", token: "${env:A}"}', /unencrypted/],
    ['{url: "http://a", token: "${env:A}", allowCleartext: false}', /unencrypted/],
    ['{url: }', /is empty/],
  ])('%s is refused offline', async (entry, message) => {
    const { findings } = await declare(`clusters:\n  prod:\n    registry: ${entry}\n`, 'prod');
    expect(brief(findings)).toEqual([expect.stringMatching(message)]);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });
});
