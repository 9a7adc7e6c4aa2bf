import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NO_TRAITS } from '../../src/backends/kafka/traits.ts';
import { assuming, known, unknown } from '../../src/core/known.ts';
import { mergeNeeds } from '../../src/core/state.ts';
import { checkAccessLoss } from '../../src/resources/acl/access-loss.ts';
import { allowing, resourceNamed } from '../../src/resources/acl/grants.ts';
import { aclKind } from '../../src/resources/acl/index.ts';
import { AclIndex } from '../../src/resources/acl/lookup.ts';
import { PHASES } from '../../src/resources/phases.ts';
import { ACCESS_KINDS, clusterWith, desiredOf, MAYBE_OPEN, OPTIONS, planAccess } from './access-support.ts';

const as = (name: string, body: string) => `principals: {"User:${name}": {${body}}}\n`;
const all = (...documents: string[]) => documents.join('---\n');
const SCRAM = 'scram: {password: "${env:A}"}';
const QUOTA = 'quota: {producer_byte_rate: 1KiB}';

describe('ownership', () => {
  const live = all(
    as('a', `produces: [x.t, y.t, x.*], groups: [g], ${QUOTA}, ${SCRAM}, acls: [{allow: [Describe], cluster: true}]`),
    as('b', 'produces: [x.t], consumes: [x.t], acls: [{deny: [Write], topic: x.t, host: 10.0.0.1}]'),
  );
  const removed = async (text: string, extras = {}) =>
    (await planAccess(live, text, extras)).changes.filter(({ action }) => action === 'delete').map(({ name }) => name);

  test('a quota, or a bare name, owns no ACL', async () => {
    expect(await removed(all(as('a', QUOTA), as('b', '')))).toEqual([]);
  });

  test('a grant key owns the ACLs, and neither the quota nor the credential', async () => {
    expect(await removed(as('a', 'acls: []'))).toEqual(Array(5).fill(expect.stringMatching(/^User:a allow/)));
  });

  test('producers own literal allows to write, and nothing else', async () => {
    expect(await removed('topics: {x.t: {producers: []}}')).toEqual([
      'User:a allow Write topic:literal:x.t',
      'User:b allow Write topic:literal:x.t',
    ]);
  });

  test("a principal's own grant adds to a topic's list", async () => {
    expect(await removed(all('topics: {x.t: {consumers: []}}\n', as('b', 'consumes: [x.t]')))).not.toContain(
      'User:b allow Read topic:literal:x.t',
    );
  });

  test.each([
    ['topics: [x.*]', ['topic:prefixed:x.', 'topic:literal:x.t']],
    ['topics: [x.t, x.]', ['topic:literal:x.t']],
    ['topics: ["*.t"]', ['topic:literal:x.t', 'topic:literal:y.t']],
    ['topics: [x.*], except: [x.t]', ['topic:prefixed:x.']],
    ['groups: [g*]', ['group:literal:g']],
  ])('with manage {%s}, only resources wholly in there are owned', async (scope, resources) => {
    const names = await removed(`${as('a', 'acls: []')}manage: {${scope}}`);
    expect(names.map((name) => name.split(' ')[3])).toEqual(resources);
  });

  test('a deleted principal loses everything, and the plan says what lies outside the scope', async () => {
    expect((await removed(as('a', 'deleted: true'))).slice(5)).toEqual(['user=a', 'a/scram-sha-512']);
    const { findings } = await planAccess(live, `${as('a', 'deleted: true')}manage: {topics: [x.*]}`);
    expect(findings[0]).toMatchObject({ code: 'access-remains', message: expect.stringContaining('keeps 3 ACLs') });
  });

  test('an undeclared principal is drift, and goes only with prune', async () => {
    expect(await removed('manage: {principals: [User:a]}')).toEqual([]);
    const drift = await planAccess(live, 'manage: {principals: [User:a]}', { listUndeclared: true });
    expect(drift.changes.map(({ undeclared }) => undeclared)).toEqual(Array(7).fill(true));
    expect(await removed(`${as('b', '')}manage: {principals: [User:a], prune: true}`)).toHaveLength(7);
  });

  test('pruning is refused when no file names a principal', async () => {
    expect((await planAccess(live, 'manage: {principals: [User:a], prune: true}')).codes).toContain('empty-prune');
  });

  test('pruning spares what is declared for another cluster, and the login of a granted principal', async () => {
    const manage = 'clusters: {dev: {}, prod: {}}\nmanage: {principals: [User:a], prune: true}\n';
    expect(await removed(manage + as('a', 'only: [prod]'), { cluster: 'dev' })).toEqual([]);
    const granted = await removed(`${manage}topics: {x.t: {producers: [User:a, User:b]}}`, { cluster: 'dev' });
    expect(granted).toEqual(Array(4).fill(expect.stringMatching(/^User:a allow/)));
  });

  test("a service account's numeric twin is never removed", async () => {
    const text = 'topics: {t: {producers: [User:sa-1x]}}';
    const { lines, codes } = await planAccess(as('4711', 'produces: [t]'), text);
    expect(lines).toEqual(['create User:sa-1x allow Write topic:literal:t']);
    expect(codes).toEqual(['numeric-principal']);
  });

  test('an edit that leaves something unmanaged is told apart from one that removes it', async () => {
    const left = async (text: string) => {
      const [old, now] = [await desiredOf(as('a', `produces: [t], ${QUOTA}, ${SCRAM}`)), await desiredOf(text)];
      return ACCESS_KINDS.flatMap((kind) => kind.abandoned(old, now)).map(({ kind }) => kind);
    };
    expect(await left('')).toEqual(['acl', 'quota', 'scram']);
    expect(await left(as('a', 'deleted: true'))).toEqual([]);
    expect(await left(as('a', 'acls: [], quota: {}, scram: []'))).toEqual([]);
    expect(await left('manage: {principals: [User:a], prune: true}')).toEqual([]);
  });
});

describe('reading', () => {
  test.each([
    ['topics: {t: {}}', {}],
    [as('a', QUOTA), { quotas: true }],
    [as('a', SCRAM), { scram: true }],
    ['topics: {t: {consumers: []}}', { acls: true }],
    [as('a', 'deleted: true'), { acls: true, quotas: true, scram: true }],
  ])('%j needs %j', async (text, needs) => {
    const desired = await desiredOf(text);
    expect(mergeNeeds(ACCESS_KINDS.map((kind) => kind.needs(desired, OPTIONS)))).toEqual(needs);
  });

  test('what cannot be read is never taken as absent', async () => {
    const gap = unknown('unauthorized', 'no');
    const state = { ...(await clusterWith('')), acls: gap, quotas: gap, scram: gap };
    const { changes, codes } = await planAccess(state, as('a', `produces: [t], ${QUOTA}, ${SCRAM}`));
    expect({ changes, codes }).toEqual({ changes: [], codes: Array(3).fill('unauthorized') });
  });

  test('a service without SCRAM can delete a principal, with a warning', async () => {
    const state = { ...(await clusterWith('')), scram: unknown('unsupported', 'no') };
    expect((await planAccess(state, as('a', 'deleted: true'))).findings).toMatchObject([{ level: 'warning' }]);
    expect((await planAccess(state, as('a', SCRAM))).findings).toMatchObject([{ level: 'error' }]);
  });
});

describe('access-loss', () => {
  const live = as('a', `produces: [t, u, v], ${SCRAM}`);
  const tokens = async (body: string) => (await planAccess(live, as('a', body))).findings.map(({ token }) => token);

  test('one token stands for exactly what a principal loses', async () => {
    expect(await tokens('deleted: true')).toHaveLength(1);
    expect(await tokens('produces: [t]')).not.toEqual(await tokens('produces: [u]'));
    expect(await tokens('produces: [t]')).toEqual(await tokens('produces: [t, w]'));
  });

  test('the token still holds when part of a saved plan is done', async () => {
    const { context, findings } = await planAccess(live, as('a', 'acls: []'));
    const rest = checkAccessLoss({ ...context, changes: context.changes.slice(1), planned: context.changes });
    expect(rest[0]?.token).toBe(findings[0]?.token);
  });

  test('adding a deny blocks, and so does removing one', async () => {
    const denied = as('a', 'acls: [{deny: [Read], topic: t}]');
    expect((await planAccess('', denied)).findings).toMatchObject([{ code: 'access-loss', level: 'blocked' }]);
    expect((await planAccess(denied, as('a', 'acls: []'))).codes).toEqual(['access-widened']);
  });

  test.each([
    [as('a', 'produces: [t*]'), true],
    [as('*', 'produces: ["*"]'), true],
    [as('a', 'acls: [{allow: [All], topic: t}]'), true],
    [as('a', 'produces: [tt*], consumes: ["*"]'), false],
    [as('a', 'produces: [t*], acls: [{deny: [Write], topic: "*"}]'), false],
  ])('beside %j, a revoked Write lives on: %s', async (other, remains) => {
    const { codes } = await planAccess(all(as('a', 'produces: [t]'), other), 'topics: {t: {producers: []}}');
    expect(codes).toEqual(remains ? ['access-loss', 'access-remains'] : ['access-loss']);
  });

  test.each([MAYBE_OPEN, { 'authorizer.class.name': 'com.example.Custom' }])(
    'under %j, first and last ACLs block',
    async (config) => {
      const state = await clusterWith(as('b', 'produces: [held.*, last]'), config);
      const { findings } = await planAccess(
        state,
        all(as('a', 'produces: [held.t, first]'), as('b', 'produces: [held.*]')),
      );
      expect(findings.flatMap(({ details = [] }) => details)).toEqual([
        'The first ACL on topic first shuts everyone else out',
        'Removing the last ACL on topic last lets everyone in',
      ]);
    },
  );

  test('brokers that cannot be described are not known to deny, except on Confluent Cloud', async () => {
    const state = { ...(await clusterWith('')), brokers: new Map([[1, unknown('unauthorized', 'no')]]) };
    expect((await planAccess(state, live)).codes).toEqual(['access-loss']);
    const cluster = known({ id: 'id', address: 'a:1', brokers: [], ...NO_TRAITS, vendor: 'confluent-cloud' });
    expect((await planAccess({ ...state, cluster }, live)).codes).toEqual([]);
  });
});

describe('lockout', () => {
  const ADMIN = '{allow: [All], cluster: true}';
  const live = as('ci', `consumes: [other], ${SCRAM}, acls: [${ADMIN}, {allow: [All], topic: x.*}]`);
  const lost = async (state: Parameters<typeof planAccess>[0], text: string) =>
    (await planAccess(state, text, { applyAs: 'User:ci' })).findings.find(({ code }) => code === 'lockout')?.details;

  test('names what the applier would lose on the cluster and on declared topics', async () => {
    const text = `${as('ci', 'acls: [{allow: [Alter, Create, DescribeConfigs], cluster: true}]')}topics: {x.t: {}}`;
    expect(await lost(live, text)).toEqual(
      ['alter the configs of the cluster', 'describe topic x.t', 'describe the configs of topic x.t']
        .concat('alter topic x.t', 'alter the configs of topic x.t', 'delete topic x.t')
        .map((right) => `It could no longer ${right}`),
    );
  });

  test('sees a deny for everyone, a grant tied to an address, and a removed credential', async () => {
    expect(await lost(live, as('*', 'acls: [{deny: [Alter], cluster: true}]'))).toHaveLength(1);
    expect(await lost(live, as('ci', 'acls: [{allow: [All], cluster: true, host: 10.0.0.1}]'))).toHaveLength(4);
    expect(await lost(live, as('ci', 'scram: []'))).toEqual([expect.stringContaining('log in')]);
  });

  test('lets go of what applying does not need', async () => {
    expect(await lost(live, as('ci', `acls: [${ADMIN}, {allow: [All], topic: x*}]`))).toBeUndefined();
  });

  test("sees another's first ACL where the applier lives on an open default", async () => {
    const text = as('a', 'acls: [{allow: [Describe], cluster: true}]');
    expect(await lost(await clusterWith('', MAYBE_OPEN), text)).toHaveLength(4);
    expect(await lost(await clusterWith('', MAYBE_OPEN), all(text, as('ci', `acls: [${ADMIN}]`)))).toBeUndefined();
    expect(await lost('', text)).toBeUndefined();
  });

  test('asks for applyAs when an unknown applier could be hit', async () => {
    const { findings } = await planAccess(live, as('ci', 'acls: []'));
    expect(findings.at(-1)).toMatchObject({
      code: 'lockout',
      level: 'warning',
      hint: expect.stringContaining('applyAs'),
    });
  });
});

test('the applier gains first and loses last, and a deny goes before the allow that it narrows', async () => {
  const live = all(
    as('ci', 'acls: [{allow: [Alter], cluster: true}]'),
    as('a', 'produces: [old], acls: [{deny: [Write], topic: o*}]'),
  );
  const denies = 'acls: [{deny: [Read], topic: x.secret}, {deny: [Write], topic: y}]';
  const { steps } = await planAccess(live, all(as('ci', 'produces: [new]'), as('a', `consumes: [x.*], ${denies}`)), {
    applyAs: 'User:ci',
  });
  expect(steps.map(({ phase, change }) => `${phase}: ${change.action} ${change.name}`)).toEqual([
    'gain-own-access: create User:ci allow Write topic:literal:new',
    'deny-before-granting: create User:a deny Read topic:literal:x.secret',
    'grant-access: create User:a allow Read topic:prefixed:x.',
    'add-denies: create User:a deny Write topic:literal:y',
    'revoke-access: delete User:a allow Write topic:literal:old',
    'remove-restrictions: delete User:a deny Write topic:prefixed:o',
    'give-up-own-access: delete User:ci allow Alter cluster:literal:kafka-cluster',
  ]);
});

test('a new password keeps the iterations that the cluster has', async () => {
  const live = as('a', 'scram: {password: "${env:A}", iterations: 8192}');
  expect((await planAccess(live, as('a', SCRAM))).changes).toEqual([]);
  const { steps } = await planAccess(live, as('a', SCRAM), { rotate: ['User:a'] });
  expect(steps.map(({ write }) => write)).toEqual([
    { op: 'set-scram', user: 'a', mechanism: 'scram-sha-512', iterations: 8192, password: { secret: '${env:A}' } },
  ]);
});

test('wherever an apply stops, each request is answered as before the plan or as after it', async () => {
  const users = ['a', 'b', '*'];
  const entry = fc.tuple(
    fc.constantFrom(...users),
    fc.constantFrom('allow', 'deny'),
    fc.constantFrom('*', 'x*', 'xy*', 'xy', 'z'),
  );
  const file = fc
    .array(entry, { maxLength: 5 })
    .map((entries) => entries.map(([user, key, topic]) => as(user, `acls: [{${key}: [Read], topic: "${topic}"}]`)))
    .map((documents) => all(...users.map((user) => as(user, 'acls: []')), ...documents));
  const requests = ['a', 'b', 'c'].flatMap((user) =>
    ['x', 'xy', 'xyz', 'z'].map((topic) => allowing(`User:${user}`, 'Read', resourceNamed('topic', topic))),
  );
  const property = fc.asyncProperty(file, file, async (old, now) => {
    const { context, steps } = await planAccess(old, now);
    const answers = PHASES.map((_, reached) => {
      const done = steps.filter(({ phase }) => PHASES.indexOf(phase) <= reached).map(({ change }) => change);
      const { acls } = { ...context.before, ...aclKind.project(context.before, done) };
      return new AclIndex(assuming(acls, []));
    });
    const before = new AclIndex(assuming(context.before.acls, []));
    for (const request of requests) {
      const granted = [before, ...answers].map((index) => index.permit(request) !== undefined);
      if (granted[0] === granted.at(-1)) expect(new Set(granted).size).toBe(1);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 300 });
});
