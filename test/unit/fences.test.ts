import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PLAIN_DIFF } from '../../src/core/kind.ts';
import { known } from '../../src/core/known.ts';
import { type Finding, refuses } from '../../src/core/plan.ts';
import { assess } from '../../src/core/planning/assess.ts';
import { planOffline } from '../../src/core/planning/plan.ts';
import { parseDeclaration } from '../../src/files/declaration.ts';
import { readSources } from '../../src/files/sources.ts';
import { validateDeclaration } from '../../src/project/validate.ts';
import { KINDS } from '../../src/resources/index.ts';
import { Dice } from '../faults/dice.ts';
import { tempFolder } from '../support/commands.ts';
import { declaration, declare, readAcl } from './declare.ts';
import { liveState, liveTopic } from './live-state.ts';

const team = (name: string, folder = `teams/${name}`, topics = `${name}.*`) =>
  `${name}: {folder: ${folder}, owns: {topics: ["${topics}"], groups: [${name}-*], transactionalIds: [${name}-*], principals: [User:${name}-*], connectors: [${name}-*], subjects: [${name}.*], secrets: ["env:${name.toUpperCase()}_*", "file:/run/${name}/*"]}}`;
const policy = (...teams: string[]) => `policy: {teams: {${teams.join(', ')}}}\n`;
const POLICY = policy(team('search'), team('billing'));
const CLUSTERS = `clusters:
  prod: {vars: {them: billing}, connect: {main: {url: "https://connect.example"}}}
  dev: {vars: {them: billing, who: CI}, sasl: {mechanism: plain, username: ci, password: "\${env:SEARCH_\${who}}"}}
`;
const BILLING = `profiles: {slow: {config: {retention.ms: 30d}}}
topics: {billing.ledger: {profile: slow, consumers: [User:billing-app, User:search-app]}, billing.old: {}}
principals: {User:billing-app: {groups: [billing-app], quota: {producer_byte_rate: 1MiB}}}`;
const estate = (search: string, more = {}) => ({
  'policy.yaml': POLICY + CLUSTERS,
  'teams/billing/kafka.yaml': BILLING,
  'teams/search/kafka.yaml': search,
  ...more,
});
const NOW = Date.now();
const UNTIL = new Date(NOW).toISOString().slice(0, 10);
const entry = (loss: string, change: string, resource: string) =>
  `allow: [{loss: ${loss}, change: "${change}", resources: ["${resource}"], clusters: [prod], until: ${UNTIL}}]`;
const grant = (acl: string, to = 'User:search-app') => `principals: {"${to}": {acls: [{${acl}}]}}`;
const password = (reference: string) => `principals: {User:search-app: {scram: {password: "\${${reference}}"}}}`;
const connector = (fields: string, type = 'Sink') => `connectors: {search-c: {class: File${type}, ${fields}}}`;

const errorsIn = (findings: Finding[]) => findings.filter(refuses).map(({ code, message }) => `${code}: ${message}`);
const validated = async (files: Record<string, string>) =>
  errorsIn((await validateDeclaration(declaration(files), { cluster: 'prod' })).findings);
const fenced = (words: string) => expect.arrayContaining([expect.stringMatching(`^fence: .*${words}`)]);

const BREACHES = [
  ['topics: {billing.new: {}}', 'declare topic billing.new: billing.new belongs to team billing'],
  ['topics: {billing.gone: {deleted: true}}', 'delete topic billing.gone'],
  ['topics: {nobody.x: {}}', 'does not own nobody.x'],
  ['topics: {"${them}.new": {}}', 'billing.new'],
  ['topics: {billing.new: {only: [dev]}}', 'billing.new'],
  ['x-a: &a {billing.new: {}}\ntopics: {<<: *a}', 'billing.new'],
  ['x-a: &a {manage: {topics: ["*"]}}\n<<: *a', '`manage`'],
  ['manage: {topics: [search.*], ignoreConfig: [retention.ms]}', '`manage`'],
  ['only: [dev]\nclusters: {mine: {}}', '`clusters`'],
  ['policy: {}', '`policy`'],
  ['brokerDefaults: {log.retention.ms: 1h}', '`brokerDefaults`'],
  ['brokers: {1: {}}', '`brokers`'],
  ['overrides: {prod: {brokerDefaults: {}}}', '`overrides`'],
  ['profiles: {default: {config: {retention.ms: 1h}}}', 'profile default, which reaches every topic'],
  ['principals: {User:search-app: {consumes: [billing.ledger]}}', 'belongs to team billing'],
  ['principals: {User:search-app: {consumes: [search*]}}', 'does not own all of search'],
  ['principals: {User:search-app: {produces: ["*"]}}', 'claimed by team billing'],
  ['principals: {User:search-app: {groups: [billing-app]}}', 'billing-app'],
  ['principals: {User:search-app: {transactionalIds: [billing-*]}}', 'billing-'],
  ['principals: {User:search-app: {streams: [search-app]}}', 'search-app-'],
  ['topics: {search.q: {consumers: [{principal: User:a, group: billing-app}]}}', 'billing-app'],
  ['topics: {search.q: {overrides: {prod: {producers: [{principal: User:a, transactionalId: "*"}]}}}}', ''],
  [grant('allow: [Alter], cluster: true'), 'whole cluster'],
  [grant('allow: [CreateTokens], user: User:search-app'), 'whole cluster'],
  [grant('deny: [Read], topic: billing.ledger', 'User:*'), 'billing.ledger'],
  [grant('allow: [Read], topic: b, pattern: prefixed'), 'claimed by team billing'],
  ['principals: {User:billing-app: {acls: []}}', 'declare User:billing-app'],
  ['principals: {User:billing-job: {deleted: true}}', 'delete User:billing-job'],
  ['principals: {User:billing-app: {consumes: [search.q], protect: true}}', 'declare User:billing-app'],
  ['principals: {User:billing-job: {quota: {producer_byte_rate: 1}}}', 'User:billing-job'],
  ['principals: {User:billing-app: {scram: {password: "${env:P}"}}}', 'credentials of User:billing-app'],
  ['principals: {User:search-app: {scram: {password: "${file:../billing/secret}"}}}', 'folder of team billing'],
  [password('env:GITHUB_TOKEN'), 'does not own env:GITHUB_TOKEN'],
  [password('env:BILLING_APP'), 'belongs to team billing'],
  [password('env:SEARCH_CI'), "a cluster's login uses it"],
  [password('file:../../ci.properties'), 'does not own file:'],
  [password('file:/run/search/../ci'), 'does not own file:/run/ci'],
  [connector('secrets: {key: "${env:GITHUB_TOKEN}"}'), 'does not own env:GITHUB_TOKEN'],
  [connector('config: {url: "https://a/${file:/etc/worker.properties:password}"}'), 'file:/etc/worker'],
  [connector('config: {url: "${file:/run/search/../worker:password}"}'), 'url of connector'],
  [connector('topics: [search.q, billing.ledger]'), 'belongs to team billing'],
  [connector('overrides: {prod: {topics: [billing.ledger]}}'), 'belongs to team billing'],
  [connector('topics: ["${env:SEARCH_TOPIC}"]'), 'topics of connector'],
  [connector("config: {topics.regex: 'search.*'}"), 'does not own all of search'],
  [connector("config: {topics.regex: 'search\\.?x'}"), 'does not own all of search'],
  [connector("config: {topics.regex: 'search\\.(q)|billing.*'}"), 'claimed by team billing'],
  [connector('secrets: {topics.regex: "${file:mine}"}'), 'claimed by team billing'],
  [connector('config: {consumer.override.group.id: billing-app}'), 'belongs to team billing'],
  [connector('config: {errors.deadletterqueue.topic.name: billing.ledger}'), 'belongs to team billing'],
  [connector('topics: [search.q], config: {kafka.topic: billing.ledger}', 'Generator'), 'belongs to team billing'],
  [connector('config: {topic.prefix: billing.}', 'Source'), 'belongs to team billing'],
  [connector('config: {transforms.r.replacement: billing.$1}', 'Source'), 'belongs to team billing'],
  [connector('config: {consumer.override.bootstrap.servers: "mine:9092"}'), 'whole cluster'],
  [connector('config: {offsets.storage.topic: billing.ledger}', 'Source'), 'belongs to team billing'],
  [connector('renamedFrom: billing-c'), 'delete connector billing-c'],
  ['groups: {billing-app: {deleted: true}}', 'delete group billing-app'],
  ['groups: {billing-app: {start: {search.q: latest}}}', 'declare group billing-app'],
  ['subjects: {billing.ledger-value: {deleted: permanent}}', 'delete subject billing.ledger-value'],
  ['subjects: {":.:billing.ledger-key": {deleted: true}}', 'delete subject billing.ledger-key'],
  ['topics: {billing.new: {only: ["*"]}}', 'billing.new'],
  ['topics: {search.q: {overrides: {"p*": {consumers: [{principal: User:a, group: billing-app}]}}}}', 'billing-app'],
  ['principals: {User:billing-app: {consumes: [search.q], overrides: {"*": {quota: {}}}}}', 'User:billing-app'],
  ['principals: {User:billing-job: {consumes: [search.q], overrides: {"*": {deleted: true}}}}', 'User:billing-job'],
  ['principals: {User:billing-job: {consumes: [search.q], overrides: {"*": {protect: true}}}}', 'User:billing-job'],
  ['principals: {User:search-app: {overrides: {"p*": {consumes: [billing.ledger]}}}}', 'billing.ledger'],
  ['principals: {User:search-app: {overrides: {"p*": {scram: {password: "${env:A}"}}}}}', 'env:A'],
  ['quotas: [{user: billing-app, clientId: search-a, producer_byte_rate: 1}]', 'User:billing-app'],
  ['quotas: [{clientId: search-a, producer_byte_rate: 1}]', 'whole cluster'],
  ['quotas: [{defaultUser: true, producer_byte_rate: 1}]', 'whole cluster'],
  ['quotas: [{ip: 10.0.0.1, connection_creation_rate: 1}]', 'whole cluster'],
  [`allow: ["data-loss:billing.ledger:retention.ms=30d..1d@prod/${UNTIL}"]`, 'consent to a loss on billing.ledger'],
  [entry('data-loss', 'delete', 'billing.old=abc'), 'billing.old'],
  [entry('data-loss', 'retention.ms=30d..1d', '*'), 'consent'],
  [entry('data-loss', 'retention.ms=30d..1d', '{search,billing}.*'), 'billing'],
  [entry('data-loss', 'retention.ms=30d..1d', 'default'), 'consent'],
  [entry('access-loss', 'revoke=Read:topic:search.q,revoke=Read:topic:billing.ledger', 'User:billing-app'), 'consent'],
  [entry('access-widened', 'lift-deny=Read:topic:billing.ledger', 'User:search-app'), 'billing.ledger'],
  [entry('lockout', 'revoke=Alter:cluster', 'User:ci'), 'consent'],
];

const HARMLESS = [
  'topics: {search.q: {consumers: [User:billing-app], producers: [User:anyone]}}',
  'profiles: {fast: {partitions: 2}}\ntopics: {search.q: {profile: fast}, search.old: {deleted: true}}',
  'topics: {dev.search.q: {only: [dev]}}',
  'principals: {User:search-app: {produces: [search.*], groups: [search-*], transactionalIds: [search-a]}}',
  'principals: {User:search-app: {quota: {producer_byte_rate: 1MiB}, scram: {password: "${file:secret}"}}}',
  password('env:SEARCH_APP'),
  password('file:/run/search/app'),
  connector('topics: [search.q], config: {topic: theirs, key: "${file:/run/search/sink:key}"}'),
  connector("config: {topics.regex: '^search\\.(a|b).*', transforms.r.replacement: table}"),
  connector('topics: [theirs], config: {topic: search.q, transforms.r.replacement: search.$1}', 'Source'),
  'principals: {User:billing-app: {overrides: {prod: {consumes: [search.q]}}}}',
  'principals: {User:search-job: {deleted: true}}',
  'principals: {User:billing-app: {consumes: [search.public.*]}}',
  grant('deny: [Write], topic: search.q', 'User:*'),
  'quotas: [{user: search-app, defaultClient: true, producer_byte_rate: 1MiB}]',
  `allow: ["access-loss:User:search-app:remove-password=scram-sha-512@prod/${UNTIL}"]`,
  entry('data-loss', 'retention.ms=30d..1d', 'search.events.*'),
  entry('access-loss', 'revoke=Read:topic:search.q', 'User:billing-app'),
  entry('access-loss', 'revoke=Read:topic:billing.ledger', 'User:search-app'),
];

describe("a file in a team's folder", () => {
  test.each(BREACHES)('may not hold %s', async (text, words) => {
    expect(await validated(estate(text))).toEqual(fenced(words));
  });

  test.each(HARMLESS)('may hold %s', async (text) => {
    expect(await validated(estate(text))).toEqual([]);
  });

  test("may keep no profile that another's topic uses, while a file outside the folders may do anything", async () => {
    const more = { 'teams/billing/more.yaml': 'topics: {billing.new: {profile: fast}}' };
    expect(await validated(estate('profiles: {fast: {}}', more))).toEqual(fenced('reaches topic billing.new'));
    const overriding = { 'teams/billing/more.yaml': 'topics: {billing.new: {overrides: {"*": {profile: fast}}}}' };
    expect(await validated(estate('profiles: {fast: {}}', overriding))).toEqual(fenced('reaches topic billing.new'));
    expect(
      await validated(estate('', { ...more, 'shared.yaml': 'profiles: {fast: {}}\ntopics: {search.q: {}}' })),
    ).toEqual([]);
  });

  test.each([
    ['dev.search.q', 'dev', true],
    ['dev.search.q', 'an-id', true],
    ['dev.billing.q', 'an-id', false],
    ['prod.billing.q', 'prod', false],
  ])('with names that differ by cluster, consent for %s on %s passes: %s', async (topic, cluster, passes) => {
    const teams = ['search', 'billing'].map((name) => team(name, `teams/${name}`, `\${env}.${name}.*`));
    const errors = await validated({
      'policy.yaml': `${policy(...teams)}clusters: {dev: {vars: {env: dev}}, prod: {vars: {env: prod}}}`,
      'teams/search/a.yaml': entry('data-loss', 'retention.ms=30d..1d', topic).replace('[prod]', `[${cluster}]`),
    });
    expect(errors).toEqual(passes ? [] : fenced('may not consent'));
  });

  test('cannot declare a cluster for which the policy does not hold', async () => {
    const files = estate('clusters: {twin: {}}', { 'policy.yaml': `only: [prod]\n${POLICY}${CLUSTERS}` });
    expect(errorsIn((await declare(files, 'twin')).findings)).toEqual(fenced('may not declare a cluster'));
  });

  test('has only what the narrowest glob gives it', async () => {
    const teams = (ads: string) => ({
      'policy.yaml': policy(team('search'), team('ads', 'teams/ads', ads)) + CLUSTERS,
    });
    const judged = (ads: string, search: string, own = '') =>
      validated({ ...teams(ads), 'teams/search/a.yaml': search, 'teams/ads/a.yaml': own });
    expect(await judged('search.ads.*', 'topics: {search.q: {}}', grant('allow: [Read], topic: search.ads.*'))).toEqual(
      [],
    );
    expect(await judged('search.ads.*', 'topics: {search.ads.x: {}}')).toEqual(fenced('belongs to team ads'));
    expect(await judged('search.ads.*', grant('allow: [Read], topic: search.*'))).toEqual(
      fenced('claimed by team ads'),
    );
    expect(await judged('search.ads.*', 'subjects: {search.ads.x-value: {deleted: true}}')).toEqual(
      fenced('belongs to team ads'),
    );
    expect(await judged('*.dlq', 'topics: {search.dlq: {}}')).toEqual(fenced('claimed by team ads'));
  });
});

describe('on a cluster', () => {
  async function planned(search: string, acls: object[]) {
    const { desired } = await declare(estate(search, { 'teams/billing/kafka.yaml': '' }), 'prod');
    const before = { ...liveState([liveTopic('search.q', [[1]])]), acls: known(acls) };
    const { changes } = KINDS.diff(desired, before, PLAIN_DIFF);
    const { findings } = await assess({ kinds: KINDS, desired, before, changes }, { now: NOW });
    return { removed: changes.filter(({ action }) => action === 'delete').map(({ name }) => name), findings };
  }

  test("a grant to another's principal takes over only its ACLs on the team's own resources", async () => {
    const live = [readAcl('User:billing-app', 'billing.ledger'), readAcl('User:billing-app', 'search.old')];
    const { removed } = await planned('principals: {User:billing-app: {consumes: [search.q]}}', live);
    expect(removed).toEqual(['User:billing-app allow Read topic:literal:search.old']);
  });

  test("a client that a team drops from its topic is that team's edit, and its to consent to", async () => {
    const search = `topics: {search.q: {consumers: []}}\n${entry('access-loss', 'revoke=Read:topic:search.q', 'User:billing-app')}`;
    const { desired: old } = await declare(estate('topics: {search.q: {consumers: [User:billing-app]}}'), 'prod');
    const plan = await planOffline(KINDS, old, (await declare(estate(search), 'prod')).desired, NOW);
    expect(plan.changes).toMatchObject([{ action: 'delete', source: { file: 'teams/search/kafka.yaml' } }]);
    expect(errorsIn(plan.findings)).toEqual([]);
  });

  test("a team cannot consent to lifting a deny on another's topic with a token", async () => {
    const [own, live] = [
      'principals: {User:search-app: {acls: []}}',
      [readAcl('User:search-app', 'billing.ledger', 'deny')],
    ];
    const loss = (await planned(own, live)).findings.find(({ code }) => code === 'access-widened');
    const { findings } = await planned(`${own}\nallow: ["${loss?.token}@prod/${UNTIL}"]`, live);
    expect(errorsIn(findings)).toEqual(fenced('belongs to team billing'));
  });
});

describe('folders', () => {
  const onDisk = async (cwd: string, ...paths: string[]) =>
    errorsIn(
      (await validateDeclaration(parseDeclaration(await readSources(paths, { cwd })), { cluster: undefined })).findings,
    );
  const files = { '.git/HEAD': '', 'zpolicy.yaml': POLICY, 'teams/billing/a.yaml': BILLING, 'teams/search/a.yaml': '' };

  test.each([
    ['teams/billing/link.yaml', '../../zpolicy.yaml', 'link leads out'],
    ['teams/billing/link', '../search', 'link leads out'],
    ['teams/search/link', '../../.hidden', 'link leads out'],
    ['link.yaml', 'teams/search/.hidden.yaml', 'Team search may not declare topic billing.new'],
  ])('a link at %s to %s is no way round', async (link, target, words) => {
    const hidden = 'topics: {billing.new: {}}';
    const cwd = tempFolder({ ...files, '.hidden/a.yaml': hidden, 'teams/search/.hidden.yaml': hidden });
    symlinkSync(target, join(cwd, link));
    expect(await onDisk(cwd, '.')).toEqual(fenced(words));
  });

  test('a secret is not read through a link, even one that leads nowhere yet', async () => {
    const cwd = tempFolder({ ...files, 'teams/search/a.yaml': password('file:.link') });
    symlinkSync('../../written-by-the-apply-job', join(cwd, 'teams/search/.link'));
    expect(await onDisk(cwd, '.')).toEqual(fenced('leads through a link'));
  });

  test.each([
    ['teams/search/ads', 'is in that of team search'],
    ['teams/billing/../search/', 'is in that of team search'],
    ['teams/adz', 'teams/ads/a.yaml has no fence'],
    ['ads', 'teams/ads/a.yaml has no fence'],
  ])('the folder %s is refused', async (folder, words) => {
    const more = {
      'zpolicy.yaml': policy(team('search'), team('billing'), team('ads', folder)),
      'teams/ads/a.yaml': '',
    };
    expect(await onDisk(tempFolder({ ...files, ...more }), '.')).toEqual(fenced(words));
  });

  test('a team is fenced through a link to the checkout, and never without its policy', async () => {
    const cwd = tempFolder({ ...files, 'teams/search/a.yaml': 'topics: {billing.new: {}}' });
    const link = join(tempFolder(), 'checkout');
    symlinkSync(cwd, link);
    expect(await onDisk(link, 'teams/billing/../search', 'zpolicy.yaml')).toEqual(fenced('billing.new'));
    expect(await onDisk(join(cwd, 'teams/search'), '.')).toEqual(fenced('does not read its fence'));
    expect(await onDisk(cwd, 'teams/billing', 'zpolicy.yaml')).toEqual([]);
  });
});

test('no edit inside one folder that passes changes anything that another team owns', async () => {
  const dice = new Dice('fences');
  const whose = () => (dice.chance(80) ? 'search' : dice.pick(['billing', '${them}', 'nobody']));
  const topic = () => `${whose()}.${dice.pick(['ledger', 'old', 'new'])}`;
  const user = () => `${whose()}-${dice.pick(['app', 'job'])}`;
  const wide = (name: string) => (dice.chance(70) ? name : `${name.slice(0, dice.below(name.length))}*`);
  const settings = () =>
    dice.some<unknown>(25, {
      config: [{ 'retention.ms': '1h' }],
      consumers: [[], [`User:${user()}`], [{ principal: `User:${user()}`, group: wide(user()) }]],
      producers: [[], [{ principal: `User:${user()}`, transactionalId: wide(user()) }]],
    });
  const only = () => dice.some(10, { only: [['dev'], ['prod'], []] });
  const acl = () => ({
    [dice.pick(['allow', 'deny'])]: ['Read'],
    ...dice.pick([{ topic: wide(topic()) }, { group: wide(user()) }]),
  });
  const edit = () => ({
    ...only(),
    ...dice.some<unknown>(50, {
      topics: [
        {
          [topic()]: {
            ...settings(),
            ...only(),
            ...dice.some<unknown>(20, { deleted: [true], profile: ['slow'], overrides: [{ prod: settings() }] }),
          },
        },
      ],
      principals: [
        {
          [`User:${user()}`]: dice.some<unknown>(30, {
            deleted: [true],
            acls: [[], [acl()]],
            consumes: [[], [wide(topic())]],
            quota: [{}, { producer_byte_rate: 1 }],
            scram: [[]],
          }),
        },
      ],
    }),
    ...dice.some<unknown>(12, {
      profiles: [{ [dice.pick(['default', 'slow', 'fast'])]: settings() }],
      quotas: [
        [{ ...dice.pick([{ user: user() }, { defaultUser: true }, { clientId: user() }]), producer_byte_rate: 1 }],
      ],
      manage: [{ topics: ['*'], principals: ['*'], prune: true }],
    }),
  });

  // Billing has also made a topic, an ACL and a quota by hand.
  const byHand =
    'topics: {billing.new: {}}\nprincipals: {User:billing-job: {consumes: [billing.old], quota: {producer_byte_rate: 9}}}';
  const { desired: cluster } = await declare(estate('', { 'hand.yaml': byHand }), 'prod');
  let changed = 0;
  for (let round = 0; round < 600; round++) {
    const text = JSON.stringify(edit());
    const { desired, findings } = await declare(estate(text), 'prod');
    const plan = await planOffline(KINDS, cluster, desired, NOW);
    if ([...findings, ...plan.findings].some(refuses)) continue;
    changed += Math.min(1, plan.changes.length);
    for (const { name, fields } of plan.changes) {
      const resource = fields.find(({ path }) => path === 'resourceName');
      expect(resource?.after ?? resource?.before ?? name, text).toMatch(/^(user=)?search[.-]/);
    }
  }
  expect(changed).toBeGreaterThan(90);
});
