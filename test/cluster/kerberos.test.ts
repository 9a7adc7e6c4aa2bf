import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { executable } from '../support/binary.ts';
import { connectClient } from '../support/client.ts';
import { type Sandbox, startCluster } from '../support/cluster.ts';
import {
  eventually,
  kapply,
  kplan,
  type Result,
  spawnKapply,
  tempFolder,
  witness,
  writeFiles,
} from '../support/index.ts';
import { type Kdc, krb5Conf, missingForKerberos, REALM, silentPort, startKdc } from '../support/kdc.ts';
import { hold, reach } from '../support/lock.ts';
import { longTest } from '../support/long.ts';

const missing = missingForKerberos();
const SESSION_MS = 1500;

describe.skipIf(missing.length > 0)(
  `Kerberos${missing.length > 0 ? `, which needs ${missing.join(', ')}` : ''}`,
  () => {
    let kdc: Kdc;
    let cluster: Sandbox;

    beforeAll(async () => {
      kdc = await startKdc();
      const own = kdc.keytab('kafka/127.0.0.1', 'broker.keytab');
      kdc.keytab('admin', 'outdated.keytab');
      kdc.kinit('admin', kdc.keytab('admin', 'admin.keytab'), 'admin.cache');
      kdc.kinit('admin', kdc.file('admin.keytab'), 'expired.cache', '-l', '1s');
      kdc.kinit('ci/runner', kdc.keytab('ci/runner', 'ci.keytab'), 'ci.cache');
      kdc.keytab('mapped', 'mapped.keytab');
      kdc.keytab('other/127.0.0.1', 'other.keytab');
      kdc.keytab('gone', 'gone.keytab');
      kdc.admin('delprinc -force gone');
      const jaas = `com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="${own}" principal="kafka/127.0.0.1@${REALM}";`;
      vi.stubEnv('JDK_JAVA_OPTIONS', `-Djava.security.krb5.conf=${kdc.env.KRB5_CONFIG}`);
      cluster = await startCluster({
        brokers: 1,
        listeners: ['KERBEROS', 'BRIEF'].map((name) => ({ name, protocol: 'SASL_PLAINTEXT' as const })),
        properties: {
          'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
          'super.users': 'User:ANONYMOUS;User:admin',
          'connection.failed.authentication.delay.ms': 0,
          'sasl.enabled.mechanisms': 'GSSAPI',
          'sasl.kerberos.service.name': 'kafka',
          'sasl.kerberos.principal.to.local.rules': 'RULE:[1:$1](mapped)s/mapped/MAPPED/,DEFAULT',
          'listener.name.kerberos.gssapi.sasl.jaas.config': jaas,
          'listener.name.brief.gssapi.sasl.jaas.config': jaas,
          'listener.name.brief.gssapi.connections.max.reauth.ms': SESSION_MS,
        },
      });
      vi.unstubAllEnvs();
    });

    afterAll(async () => {
      kdc?.stop();
      await cluster?.stop();
    });

    const address = (listener = 'KERBEROS') => `127.0.0.1:${cluster.state.brokers[0].listeners[listener].port}`;
    const entry = (sasl: object, listener?: string) => ({
      bootstrap: address(listener),
      sasl: { mechanism: 'gssapi', ...sasl },
    });
    const project = (declaration: object, env = {}) => ({
      cwd: tempFolder({ 'kafka.yaml': JSON.stringify(declaration) }),
      env: { ...kdc.env, ...env },
    });
    const keytab = (name: string) => ({ keytab: kdc.file(`${name}.keytab`) });
    const shown = ({ stdout, stderr }: Result) => stdout + stderr;

    test("applies from a keytab, and leaves another principal's ticket cache as it was", async () => {
      const cache = kdc.file('ci.cache');
      const before = readFileSync(cache);
      const run = project(
        { clusters: { test: entry({ keytab: 'my.keytab' }) }, topics: { paid: { partitions: 2 } } },
        { KRB5CCNAME: cache },
      );
      writeFiles(run.cwd, { 'my.keytab': readFileSync(kdc.file('admin.keytab')) });
      expect(await kapply(['--auto-approve'], run)).toMatchObject({ status: 0 });
      expect((await witness(cluster.bootstrap).describeTopic('paid')).partitions).toHaveLength(2);
      expect(await kplan(['--detailed-exitcode'], run)).toMatchObject({ status: 0 });
      expect(readFileSync(cache)).toEqual(before);
    });

    longTest('the executable logs in with the addon that it holds, and leaves no file behind', async () => {
      const TMPDIR = tempFolder();
      const run = project({ clusters: { test: entry(keytab('admin')) }, topics: { alone: {} } }, { TMPDIR });
      await (await executable()).succeed(['kapply', '--auto-approve', '--no-lock', '--no-journal'], run);
      expect(await witness(cluster.bootstrap).listTopics()).toContain('alone');
      expect(readdirSync(TMPDIR)).toEqual([]);
    });

    test.each<[string, () => string, (() => object)?]>([
      [
        'a Java keytab',
        () =>
          `sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true keyTab="${kdc.file('admin.keytab')}" principal="admin@${REALM}";`,
      ],
      [
        'a Java ticket cache',
        () =>
          `sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="${kdc.file('admin.cache')}";`,
      ],
      [
        "librdkafka's keytab",
        () => `sasl.mechanisms=GSSAPI\nsasl.kerberos.principal=admin\nsasl.kerberos.keytab=${kdc.file('admin.keytab')}`,
      ],
      ['the default ticket cache', () => '', () => ({ KRB5CCNAME: kdc.file('admin.cache') })],
      [
        'a ticket cache with a colon in its path',
        () =>
          `sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="${kdc.kinit('admin', kdc.file('admin.keytab'), 'a:b.cache')}";`,
      ],
      ['KRB5_CLIENT_KTNAME', () => '', () => ({ KRB5_CLIENT_KTNAME: kdc.file('admin.keytab') })],
    ])('logs in with %s', async (_, lines, env) => {
      const run = project({ topics: { paid: { partitions: 2 } } }, env?.());
      writeFiles(run.cwd, { client: `security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\n${lines()}` });
      expect(await kplan(['-b', address(), '--command-config', 'client', '--detailed-exitcode'], run)).toMatchObject({
        status: 0,
      });
      expect(existsSync(kdc.env.KRB5CCNAME)).toBe(false);
    });

    test('each cluster of one process has its own login', async () => {
      const logins = [keytab('admin'), keytab('mapped'), { ticketCache: kdc.file('ci.cache') }];
      const clients = await Promise.all(
        logins.map((login) =>
          connectClient({
            settings: { sasl: entry(login).sasl },
            bootstrap: [address()],
            env: kdc.env,
            timeoutMs: 120_000,
          }),
        ),
      );
      for (const client of clients) onTestFinished(() => client.close());
      expect(clients.map((client) => client.principal())).toEqual(['User:admin', 'User:mapped', 'User:ci']);
      expect(await Promise.all(clients.map(async (client) => (await client.acls()).known))).toEqual([
        true,
        false,
        false,
      ]);
    });

    test('an apply renews its sessions while it waits for the lock', async () => {
      const lock = await hold(await reach(cluster.bootstrap), 'renewal');
      const run = project({
        clusters: { test: { ...entry(keytab('admin'), 'BRIEF'), lock: 'renewal' } },
        topics: { renewed: {} },
      });
      const { output, result } = spawnKapply(['--auto-approve', '--verbose', '--no-journal'], {
        ...run,
        guarded: true,
      });
      const count = (api: string) => output.stderr.split(api).length;
      await eventually(() => count('SaslHandshake') > count('ApiVersions') + 1);
      await lock.release();
      expect(await result).toMatchObject({ status: 0 });
      expect(await witness(cluster.bootstrap).listTopics()).toContain('renewed');
    });

    test.each([
      ['ci', 'User:ci'],
      ['mapped', 'User:MAPPED'],
    ])('%s cannot lock itself out as %s', async (name, principal) => {
      const grant = { principal, operation: 'ALL', resourceType: 'CLUSTER', name: 'kafka-cluster' } as const;
      await witness(cluster.bootstrap).createAcls([grant]);
      const run = project({ clusters: { test: entry(keytab(name)) }, principals: { [principal]: { deleted: true } } });
      await eventually(async () => {
        const { json } = await kplan(['--format', 'json'], run);
        expect(json.findings).toContainEqual(
          expect.objectContaining({ code: 'lockout', level: 'blocked', resource: principal }),
        );
      });
    });

    test.each<[string, () => object]>([
      ['there is no Kerberos ticket in the ticket cache', () => ({})],
      ['there is no Kerberos ticket of admin', () => ({ principal: 'admin', ticketCache: kdc.file('ci.cache') })],
      ['expired.cache has expired', () => ({ ticketCache: kdc.file('expired.cache') })],
      ['ci.keytab has no key for admin', () => ({ principal: 'admin', ...keytab('ci') })],
      ['does not accept the key of', () => keytab('outdated')],
      ["does not know the keytab's principal", () => keytab('gone')],
      ['does not know the service mq/127.0.0.1', () => ({ serviceName: 'mq', ...keytab('admin') })],
      ['it refused the Kerberos ticket', () => ({ serviceName: 'other', ...keytab('admin') })],
    ])('says: %s', async (message, sasl) => {
      const result = await kplan([], project({ clusters: { test: entry(sasl()) } }));
      expect([result.status, shown(result)]).toEqual([1, expect.stringContaining(message)]);
    });

    test("the addon's process gets no NODE_OPTIONS", async () => {
      const run = project({ clusters: { test: entry(keytab('admin')) } }, { NODE_OPTIONS: '--require ./hook.cjs' });
      writeFiles(run.cwd, { 'hook.cjs': 'if (process.send) process.exit(1);' });
      expect(await kplan([], run)).toMatchObject({ status: 0 });
    });

    test('says that the KDC is down', async () => {
      const { port, close } = await silentPort();
      close();
      const run = project({ clusters: { test: entry(keytab('admin')) } }, { KRB5_CONFIG: 'krb5.conf' });
      writeFiles(run.cwd, { 'krb5.conf': krb5Conf(port) });
      expect(shown(await kplan([], run))).toContain('no Kerberos KDC answers');
    });
  },
);
