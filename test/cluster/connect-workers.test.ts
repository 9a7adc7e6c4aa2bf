// What no local worker does on demand: masks, rebalances, old releases, and two hundred connectors.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { httpServer, json } from '../support/http.ts';
import { kapply, sharedCluster, uniqueName } from '../support/index.ts';
import { fieldsOf, finding, project, verdicts } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const REBALANCE = { error_code: 500, message: 'Request cannot be completed because a rebalance is expected' };
const SOURCE = { class: 'DbSource', state: 'stopped' };
const source = (config = {}) => ({ 'connector.class': 'DbSource', ...config });

/** A worker whose connectors are all stopped. `answer` may take a request over, by giving a status and a body. */
async function fakeWorker(
  configs: Record<string, object>,
  answer?: (asked: string, body) => [number, unknown] | undefined,
) {
  const server = await httpServer(({ method, url }, response, text) => {
    const asked = `${method} ${url}`;
    const name = url?.split('/')[2] ?? '';
    const status = { connector: { state: 'STOPPED' }, tasks: [] };
    const listed = Object.entries(configs).map(([key, config]) => [key, { info: { config, tasks: [] }, status }]);
    const usual = (): [number, unknown] => {
      if (asked.startsWith('GET /connectors?')) return [200, Object.fromEntries(listed)];
      if (asked === 'GET /connector-plugins/DbSource/config') return [200, [{ name: 'pin', type: 'PASSWORD' }]];
      if (asked.endsWith('/validate')) return [200, { configs: [] }];
      if (asked === `GET /connectors/${name}/config`)
        return configs[name] ? [200, configs[name]] : [404, { error_code: 404, message: 'No such connector' }];
      return [200, {}];
    };
    json(response, ...(answer?.(asked, text && JSON.parse(text)) ?? usual()));
  });
  const declare = (sections: object, connect = {}, safeguards?: object) => {
    const clusters = { dev: { bootstrap, connect: { main: { url: server.url }, ...connect }, ...safeguards } };
    return project(bootstrap, JSON.stringify({ clusters, ...sections }, null, 1), { guarded: Boolean(safeguards) });
  };
  return { ...server, declare };
}

test('a plan of 200 connectors with no changes makes three requests, and one of topics none', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
  const worker = await fakeWorker(Object.fromEntries(names.map((name) => [name, source()])));
  await worker.declare({ topics: { [uniqueName('plain')]: {} } }).converge();
  expect(worker.seen).toEqual([]);
  const planned = await worker.declare({ connectors: Object.fromEntries(names.map((name) => [name, SOURCE])) }).plan();
  expect([planned.json.changes, planned.json.findings]).toEqual([[], []]);
  expect(worker.seen).toEqual([
    'GET /',
    'GET /connectors?expand=info&expand=status',
    'GET /connector-plugins/DbSource/config',
  ]);
});

test('a masked value is no change, and is never sent back', async () => {
  const configs = { db: source({ name: 'db', pin: '********', login: '••••••' }) };
  const patches: object[] = [];
  const worker = await fakeWorker(configs, (asked, body) => {
    if (asked === 'PATCH /connectors/db/config' && patches.push(body)) Object.assign(configs.db, body);
    return undefined;
  });
  const entry = (more = {}) => ({
    ...SOURCE,
    config: { login: '${vault:db:login}', ...more },
    secrets: { pin: '${env:UNSET}' },
  });
  expect((await worker.declare({ connectors: { db: entry() } }).plan()).json.changes).toEqual([]);
  await worker.declare({ connectors: { db: entry({ table: 'orders' }) } }).converge();
  expect(patches).toEqual([{ table: 'orders' }]);
});

test('the journal tells that a masked value was edited', async () => {
  const configs: Record<string, object> = {};
  const sent: unknown[] = [];
  const worker = await fakeWorker(configs, (asked, body) => {
    if (asked === 'POST /connectors') configs.db = { ...body.config, pin: '********' };
    if (/^(PUT|PATCH) \/connectors\/db\/config/.test(asked)) sent.push(body.pin);
    return undefined;
  });
  const own = uniqueName('masked-journal');
  const entry = (pin: string) => ({ db: { ...SOURCE, config: { pin } } });
  const files = worker.declare({ connectors: entry('${vault:old:pin}') }, {}, { lock: own, journal: own });
  await files.converge();
  files.declare(readFileSync(join(files.cwd, 'kafka.yaml'), 'utf8').replace('vault:old', 'vault:new'));
  await files.plan('--out', 'plan.json');
  await files.converge('--plan', 'plan.json');
  expect(sent).toEqual(['${vault:new:pin}']);
});

test('a key that only the plugin calls a password is refused as a literal, and hidden when live', async () => {
  const worker = await fakeWorker({ db: source({ pin: 'hush-live' }) });
  const refused = await worker.declare({ connectors: { db: { ...SOURCE, config: { pin: 'hush-file' } } } }).plan();
  expect(verdicts(refused)).toEqual(['error secret']);
  const removed = await worker.declare({ connectors: { db: SOURCE } }).plan();
  expect(fieldsOf(removed.json.changes[0])).toEqual([['config.pin', '(sensitive)', null]]);
  expect(refused.stdout + removed.stdout).not.toContain('hush');
});

test('a live value that could be a secret is not shown, and its import plans no change', async () => {
  const configs = { db: source({ name: 'db', login: 'hush-one', table: 'hush7Xk29Qp4Lm8Zr1', batch: '500' }) };
  const worker = await fakeWorker(configs, (asked, body) => {
    if (asked === 'PUT /connectors/db/config') configs.db = body;
    return asked === 'GET /connector-plugins/DbSource/config' ? [200, [{ name: 'table', type: 'STRING' }]] : undefined;
  });
  const files = worker.declare({ connectors: { db: { ...SOURCE, config: { table: '${vault:db:table}' } } } });
  const planned = await files.plan('--out', 'plan.json');
  expect(fieldsOf(planned.json.changes[0])).toEqual([
    ['config.table', '(sensitive)', '${vault:db:table}'],
    ['config.batch', '500', null],
    ['config.login', '(sensitive)', null],
  ]);
  const [imported, shown] = await Promise.all([
    files.kplan('import', '-c', 'dev'),
    files.kplan('show', 'connector:db'),
  ]);
  expect(imported.stdout).toContain('login: ${env:DB_LOGIN}');
  expect(JSON.stringify([planned, imported, shown])).not.toContain('hush');
  const secrets = { login: '${env:DB_LOGIN}', table: '${env:DB_TABLE}' };
  const asImported = worker.declare({ connectors: { db: { ...SOURCE, config: { batch: 500 }, secrets } } });
  expect((await asImported.plan()).json.changes).toEqual([]);
  expect((await files.apply('--plan', 'plan.json')).status).toBe(0);
  expect((await files.plan()).json.changes).toEqual([]);
});

test('a creation that a rebalance answered with an error still counts as made', async () => {
  const configs: Record<string, object> = {};
  let reads = 0;
  const worker = await fakeWorker(configs, (asked, body) => {
    if (asked.startsWith('GET /connectors') && reads++ % 2 === 0) return [500, REBALANCE];
    if (asked !== 'POST /connectors') return undefined;
    if (configs.db) return [409, { error_code: 409, message: 'Connector db already exists' }];
    configs.db = body.config;
    return [500, REBALANCE];
  });
  const report = await worker.declare({ connectors: { db: SOURCE } }).converge();
  expect(report.changes.map(({ status }) => status)).toEqual(['applied']);
});

test('a refusal that quotes a secret is not shown', async () => {
  const worker = await fakeWorker({}, (asked) =>
    asked === 'POST /connectors' ? [400, { error_code: 400, message: 'Cannot log in with HUSH-123' }] : undefined,
  );
  const { cwd } = worker.declare({ connectors: { db: { ...SOURCE, secrets: { login: '${env:LOGIN}' } } } });
  const { stdout, stderr, status } = await kapply(['--auto-approve', '--verbose'], {
    cwd,
    env: { LOGIN: 'me:hush-123' },
  });
  expect([status, stdout]).toEqual([1, expect.stringContaining('its message is not shown')]);
  expect(stdout + stderr).not.toMatch(/hush/i);
});

test('a worker too old to create a stopped connector is not asked to', async () => {
  const worker = await fakeWorker({}, (asked) => (asked === 'GET /' ? [200, { version: '7.6.1-ccs' }] : undefined));
  expect(verdicts(await worker.declare({ connectors: { db: SOURCE } }).plan())).toEqual(['error unsupported']);
});

test('each of several Connect clusters keeps its own connectors', async () => {
  const [main, other] = [await fakeWorker({ db: source() }), await fakeWorker({})];
  const sections = { connectors: { db: { ...SOURCE, connect: 'other' } }, manage: { connectors: ['*'], prune: true } };
  const planned = await main.declare(sections, { other: { url: other.url } }).plan();
  expect(planned.json.changes.map(({ action, id }) => `${action} ${id}`)).toEqual([
    'create other/db',
    'delete main/db',
  ]);
  expect(verdicts(planned)).toEqual(['blocked pipeline-stop', 'blocked replay']);
});

test('a topic is not deleted while the workers cannot be asked', async () => {
  const worker = await fakeWorker({}, () => [403, {}]);
  const topic = uniqueName('unseen');
  await worker.declare({ topics: { [topic]: {} } }).converge();
  const planned = await worker.declare({ topics: { [topic]: { deleted: true } } }).plan();
  expect(finding(planned, 'in-use').message).toContain('may have connectors that cannot be seen');
});
