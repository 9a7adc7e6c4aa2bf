import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PropertiesFile } from '../../src/backends/kafka/login/properties-file.ts';
import { readAuthorities, readIdentity } from '../../src/backends/login/certificates.ts';
import type { KplanError } from '../../src/core/finding.ts';
import { type ConnectionOptions, projectOf, withCluster } from '../../src/project/project.ts';
import { start, tempFolder } from '../support/commands.ts';
import { fakeBroker, listen } from '../support/fake-broker.ts';
import { declaration, declare } from './declare.ts';

const PLAIN = 'sasl: {mechanism: plain, username: ci, password: hunter2}';

/** Everything that a failed connection says. */
async function failure(entry: string, options: Partial<ConnectionOptions> = {}, properties = '') {
  const folder = tempFolder({ 'c.properties': properties });
  const text = `clusters: {c: {${entry}}}`;
  const project = await projectOf(declaration(text, folder), {});
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const findings = await withCluster(project, { env: {}, timeoutMs: 2000, log, ...options }, async () => []).catch(
    (cause: KplanError) => cause.findings ?? Promise.reject(cause),
  );
  return JSON.stringify([findings, logged]);
}

describe('a protocol prefix', () => {
  test.each(['SASL_SSL', 'sasl_ssl', 'SSL', 'kafka+ssl', 'EXTERNAL'])(
    '%s never lets a password go out',
    async (prefix) => {
      let connections = 0;
      const bare = await listen((socket) => socket.destroy(void connections++));
      const address = `${prefix}://${bare}`;
      const properties = `security.protocol=SASL_PLAINTEXT\nbootstrap.servers=${address}`;
      for (const said of [
        await failure(`bootstrap: "${address}", ${PLAIN}`),
        await failure(`bootstrap: ["${bare}", "${address}"], tls: false, ${PLAIN}`),
        await failure(`bootstrap: "${address}", ${PLAIN}`, { bootstrap: bare }),
        await failure(`bootstrap: "\${env:B}", ${PLAIN}`, { env: { B: address } }),
        await failure(PLAIN, { bootstrap: address }),
        await failure(PLAIN, { env: { KAFKA_BOOTSTRAP_SERVERS: address } }),
        await failure(`properties: c.properties, ${PLAIN}`, {}, properties),
        await failure(`properties: c.properties, ${PLAIN}`, { bootstrap: bare }, properties),
      ]) {
        expect(said).toContain('Set `tls: true`');
      }
      expect(connections).toBe(0);
    },
  );

  test('that agrees with the login is taken', async () => {
    const { address } = await fakeBroker();
    expect(await failure(`bootstrap: "PLAINTEXT://${address}"`)).toMatch(/^\[\[\]/);
    expect(await failure(`bootstrap: "INTERNAL://${address}"`)).toMatch(/^\[\[\]/);
    const closing = await listen((socket) => socket.destroy());
    expect(await failure(`bootstrap: "SASL_SSL://${closing}", tls: true, ${PLAIN}`)).toContain('TLS handshake');
  });
});

test.each([
  ['bootstrap: "SASL_SSL://HERE", tls: true', '', 'asks for a SASL login'],
  ['bootstrap: "HERE", tls: {passphrase: x}', '', 'without a client certificate'],
  ['bootstrap: "HERE", tls: {caPassphrase: x}', '', 'without the store'],
  [`bootstrap: "HERE", properties: c.properties, ${PLAIN}`, 'ssl.protocol=TLSv1.3', 'has no effect'],
])('a security setting that would do nothing is refused: %s', async (entry, properties, message) => {
  const address = await listen((socket) => socket.destroy());
  expect(await failure(entry.replace('HERE', address), {}, properties)).toContain(message);
});

test.each(['bootstrap: ', 'properties: ', 'tls: {ca: }'])(
  'a blank setting is not taken as absent: %s',
  async (entry) => {
    const { findings } = await declare(`clusters: {c: {${entry}}}`, 'c');
    expect(findings).toMatchObject([{ code: 'schema', message: expect.stringContaining('is empty') }]);
  },
);

describe('a wrong value from a reference is named by the reference', () => {
  test.each([
    ['bootstrap: "${env:X}"', 'Hunter2!'],
    ['bootstrap: "${env:X}"', 'hunter2=abc,user:hunter2@a'],
    ['bootstrap: "${env:X}:99999"', 'hunter2'],
    ['properties: "${env:X}"', 'hunter2'],
    ['properties: "${env:X}"', 'sasl.password=../hunter2 (a)'],
    ['tls: {ca: "${env:X}"}', 'hunter2'],
    ['sasl: {mechanism: "${env:X}"}', ' Hunter2_(x) '],
    ['bootstrap: "HERE", sasl: {mechanism: oauthbearer, tokenCommand: ["${env:X}"]}', 'hunter2 now'],
    ['bootstrap: "HERE", sasl: {mechanism: oauthbearer, tokenUrl: "${env:X}"}', 'file:hunter2 x'],
    [
      'bootstrap: "HERE", sasl: {mechanism: oauthbearer, tokenUrl: "${env:X}", clientId: a, clientSecret: b}',
      'http://CLOSING/hunter2?a',
    ],
  ])('%s as %j', async (entry, value) => {
    const { address } = await fakeBroker({ SaslHandshake: () => ({}), SaslAuthenticate: () => ({}) });
    const X = value.replace('CLOSING', await listen((socket) => socket.destroy()));
    const said = await failure(entry.replace('HERE', address), { env: { X } });
    expect(said).toContain('"level":"error"');
    expect(said).not.toMatch(/hunter2/i);
  });

  test('an address that does not answer', async () => {
    const X = await listen((socket) => socket.destroy());
    const said = await failure('bootstrap: "${env:X}"', { env: { X } });
    expect(said).toContain('Cannot connect to ${env:X}: it closed');
    expect(said).not.toContain(X);
  });
});

test.each([
  ['security.protocol\u00a0=SASL_SSL', 'non-breaking'],
  ['\u200bsecurity.protocol=SASL_SSL', 'zero-width'],
  ['sasl.password：hunter2', 'full-width'],
  ['sasl.jaas.config=PlainLoginModule required username=“a” password=“hunter2”;', 'curly quotes'],
  ['<<<<<<< HEAD\nsecurity.protocol=SSL\n=======\nsecurity.protocol=PLAINTEXT\n>>>>>>> b', 'conflict markers'],
])('a pasted properties file names its slip: %j', (text, cause) => {
  expect(() => new PropertiesFile('c.properties', text)).toThrow(cause);
});

test('stores open with a password outside ASCII, whatever their ciphers', async () => {
  const cwd = tempFolder();
  const password = 'pässwörd-密码';
  const run = async (program: string, line: string) => {
    const { status, stderr } = await start(program, line.split(' '), { cwd, env: { LC_ALL: 'C.UTF-8' } }).result;
    expect(status, stderr).toBe(0);
  };
  await run(
    'openssl',
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout k.pem -out c.pem',
  );
  const ciphers = { 'aes.p12': '', 'legacy.p12': ' -legacy', 'mixed.p12': ' -certpbe PBE-SHA1-3DES' };
  for (const [name, options] of Object.entries(ciphers)) {
    await run('openssl', `pkcs12 -export -in c.pem -inkey k.pem -out ${name} -passout pass:${password}${options}`);
  }
  const passwords = `-storepass ${password} -keypass ${password}`;
  await run('keytool', `-genkeypair -keyalg EC -dname CN=a -storetype JKS -keystore java.jks ${passwords}`);
  for (const name of [...Object.keys(ciphers), 'java.jks']) {
    const cert = join(cwd, name);
    expect((await readIdentity({ cert, passphrase: password }))?.chain[0].subject, name).toBe('CN=a');
    await expect(readIdentity({ cert, passphrase: 'pässwörd' })).rejects.toThrow('its password is wrong');
  }
  expect(await readAuthorities(join(cwd, 'aes.p12'), password)).toEqual([readFileSync(join(cwd, 'c.pem'), 'utf8')]);
}, 60_000);
