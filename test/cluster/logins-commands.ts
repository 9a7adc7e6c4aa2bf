import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { eventually, kapply, kplan, ROOT, tempFolder, witness, writeFiles } from '../support/index.ts';
import { MARKER, type SecuredBroker } from '../support/secured-broker.ts';

const FORMATS = ['text', 'json', 'markdown', 'github', 'gitlab', 'sarif'];
const codes = ({ json }, level: string) => json.findings.filter((each) => each.level === level).map(({ code }) => code);

/** The tests that run the built commands. They are part of logins.test.ts, whose broker they share. */
export function testCommands(broker: () => SecuredBroker) {
  describe('with exactly the permissions that the manual lists', () => {
    const as = (username: string, declaration: string) => ({
      env: { PASSWORD: MARKER },
      cwd: tempFolder({
        'kafka.yaml': `clusters:
  test:
    bootstrap: ${broker().address('SASL')}
    sasl: {mechanism: plain, username: ${username}, password: "\${env:PASSWORD}"}
${declaration}`,
      }),
    });

    beforeAll(async () => {
      const manual = readFileSync(join(ROOT, 'docs/connecting.md'), 'utf8');
      const grants = /```yaml\n(principals:[^`]*)```/.exec(manual)?.[1] as string;
      const applied = await kapply(['--auto-approve', '--allow', 'access-loss'], as('admin', grants));
      expect(applied).toMatchObject({ status: 0 });
      const java = witness(broker().cluster.bootstrap);
      await java.createTopics(
        ['finance.paid', 'hr.pay', 'old'].map((name) => ({ name, config: { 'retention.ms': -1 } })),
      );
      await java.produce('finance.paid', [{ timestamp: 1000 }, { timestamp: 2000 }]);
      await java.commitOffsets('ledger', 'finance.paid', { 0: 1 });
    });

    test('a reader plans its own prefix', async () => {
      const topics =
        'topics:\n  finance.paid: {config: {retention.ms: -1, flush.ms: 5}}\n  finance.new: {partitions: 2}';
      const plan = await kplan(['--format', 'json'], as('reader', topics));
      expect([plan.status, plan.json.summary]).toEqual([0, { add: 1, change: 1, destroy: 0 }]);
    });

    test('a topic that a reader may not see is unauthorized, never to add', async () => {
      const plan = await kplan(['--format', 'json'], as('reader', 'topics:\n  hr.pay:\n  hr.none:'));
      expect([plan.status, plan.json.summary.add, codes(plan, 'error')]).toEqual([
        1,
        0,
        ['unauthorized', 'unauthorized'],
      ]);
      expect(plan.stdout).toContain('Describe on topic hr.pay');
    });

    test('a config that a reader may not describe is unauthorized, never empty', async () => {
      await witness(broker().cluster.bootstrap).createAcls([
        { principal: 'User:reader', operation: 'DESCRIBE', resourceType: 'TOPIC', name: 'old' },
      ]);
      const run = as('reader', 'topics:\n  old: {config: {retention.ms: -1}}');
      await eventually(async () => {
        const plan = await kplan(['--format', 'json'], run);
        expect(plan.stdout).toContain('DescribeConfigs on topic old');
        expect([plan.status, plan.json.changes, codes(plan, 'error')]).toEqual([1, [], ['unauthorized']]);
      });
    });

    const EVERYTHING = `brokerDefaults: {log.cleaner.backoff.ms: 2s}
brokers: {1: {log.cleaner.threads: 2}}
topics:
  finance.paid: {partitions: 2, config: {retention.ms: 1d}}
  fresh: {consumers: [{principal: User:app, group: app}]}
  old: {deleted: true}
principals:
  User:app:
    quota: {producer_byte_rate: 1MiB}
    scram: {mechanism: scram-sha-256, password: "\${env:PASSWORD}"}`;

    test('a planner measures everything, and cannot apply', async () => {
      const plan = await kplan(['--format', 'json'], as('planner', EVERYTHING));
      expect(codes(plan, 'error')).toEqual([]);
      const loss = plan.json.findings.find(({ code, resource }) => code === 'data-loss' && resource === 'finance.paid');
      expect(loss?.impact).toMatchObject({ records: 2, bytes: expect.any(Number), groups: ['ledger'] });
      const refused = await kapply(['--auto-approve'], as('planner', 'topics:\n  fresh:'));
      expect([refused.status, refused.stdout]).toEqual([1, expect.stringContaining('lacks Create on topic fresh')]);
    });

    test('an applier applies everything', async () => {
      const run = as('applier', EVERYTHING);
      expect(await kapply(['--auto-approve', '--allow', 'data-loss', '--allow', 'access-loss'], run)).toMatchObject({
        status: 0,
      });
      expect(await kplan(['--detailed-exitcode'], run)).toMatchObject({ status: 0 });
      await eventually(async () => !(await witness(broker().cluster.bootstrap).listTopics()).includes('old'));
    });
  });

  test.each([
    ['right', MARKER],
    ['wrong', `wrong-${MARKER}`],
  ])('no command, format or file shows a %s password', async (kind, password) => {
    const { address, file } = broker();
    const login = (secret: string) => `clusters:
  test: {bootstrap: "${address('SECURE')}", sasl: {mechanism: scram-sha-512, username: admin, password: "${secret}"}, tls: {ca: "${file('trust.jks')}", caPassphrase: ${MARKER}}}
`;
    const declaration = `topics:\n  secret-${kind}:\nprincipals:
  User:secret: {scram: {mechanism: scram-sha-512, password: "\${env:PASSWORD}"}}\n`;
    const cwd = tempFolder({ 'kafka.yaml': login(password) + declaration, 'old.yaml': login('${env:PASSWORD}') });
    writeFiles(cwd, {
      'client.properties': `security.protocol=SASL_PLAINTEXT\nbootstrap.servers=${address('SASL')}
        sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=admin password="${password}";`,
    });
    const out = tempFolder();
    const reads = [['validate'], ['diff', 'old.yaml'], ['drift'], ['audit'], []];
    const runs: [typeof kplan, string[]][] = [
      // Every format is drawn from the same plan, so each command takes its turn with one of them and with JSON.
      ...reads.map((args): [typeof kplan, string[]] => [kplan, [...args, '--format', 'json']]),
      ...FORMATS.map((format, turn): [typeof kplan, string[]] => [
        kplan,
        [...(reads[4 - turn] ?? []), '--format', format],
      ]),
      [kplan, ['show']],
      [kplan, ['import', '--out', join(out, 'imported')]],
      [kplan, ['import', '--command-config', 'client.properties']],
      [kplan, ['--out', join(out, 'saved.json')]],
      [kapply, ['--dry-run']],
      [kapply, kind === 'right' ? ['--plan', join(out, 'saved.json')] : ['--auto-approve']],
    ];
    let shown = '';
    for (const [command, args] of runs) {
      const { stdout, stderr } = await command([...args, '--verbose'], { cwd, env: { PASSWORD: password } });
      shown += `${args.join(' ')}\n${stdout}${stderr}`;
    }
    for (const entry of readdirSync(out, { recursive: true, withFileTypes: true })) {
      if (entry.isFile()) shown += readFileSync(join(entry.parentPath, entry.name), 'utf8');
    }
    expect(shown).toContain(kind === 'right' ? 'AlterUserScramCredentials' : 'refused the username or password');
    expect(shown).not.toContain(MARKER);
  });
}
