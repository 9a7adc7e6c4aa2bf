import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { GssError } from '../../src/backends/kafka/login/gss.ts';
import { JaasError, parseJaas } from '../../src/backends/kafka/login/jaas.ts';
import { kerberosFailure } from '../../src/backends/kafka/login/kerberos-failure.ts';
import { loginOf, readLogin } from '../../src/backends/kafka/login/properties.ts';
import { PropertiesFile } from '../../src/backends/kafka/login/properties-file.ts';
import { keptOnThisMachine, loadSasl } from '../../src/backends/kafka/login/sasl.ts';
import { ROOT, tempFolder } from '../support/index.ts';
import { hasKerberosAddon } from '../support/kdc.ts';

const login = (text: string, settings = {}) =>
  loginOf(new PropertiesFile('/etc/kafka/client.properties', text), settings);
const jaas = (module: string, options: string) =>
  `sasl.jaas.config=org.apache.kafka.${module}LoginModule required ${options};\n`;
const SCRAM = `security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\n${jaas('Scram', '\\\n  username="ci" \\\n  password="hunter2"')}`;
const SCRAM_LOGIN = { tls: {}, sasl: { mechanism: 'scram-sha-512', username: 'ci', password: 'hunter2' } };

describe('JAAS', () => {
  test('reads quotes, escapes and comments as Java does', () => {
    const { module, options } = parseJaas(
      String.raw`/* a */ x.Y REQUIRED a = "p;=\"\\\101\t" b='"' c=bare.word ; // d`,
    );
    expect([module, Object.fromEntries(options)]).toEqual(['Y', { a: 'p;="\\A\t', b: '"', c: 'bare.word' }]);
  });

  test('any password survives quoting', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'grapheme' }), (password) => {
        const quoted = password.replace(/["\\]/g, '\\$&');
        expect(parseJaas(`M required password="${quoted}";`).options.get('password')).toBe(password);
      }),
      { seed: 1 },
    );
  });

  test('any text is read or refused, and never quoted', () => {
    const pieces = fc.constantFrom(
      '"',
      "'",
      '\\',
      ';',
      '=',
      ' ',
      '\n',
      '/*',
      '*/',
      '//',
      'password',
      'hunter2',
      'required',
    );
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 30 }), (parts) => {
        try {
          parseJaas(`M required ${parts.join('')}`);
        } catch (cause) {
          expect(cause).toBeInstanceOf(JaasError);
          expect(cause.message).not.toContain('hunter2');
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test.each(['/*', 'a="\\', ' ', 'a'])('megabytes of %j end in an error', (piece) => {
    expect(() => parseJaas(`M required ${piece.repeat(1_000_000)}"`)).toThrow(JaasError);
  });
});

describe('a properties file', () => {
  test.each([
    ['a BOM and CRLF', `\ufeff${SCRAM.replaceAll('\n', '\r\n')}`],
    [
      'indentation, colons and lower case',
      SCRAM.replace('protocol=SASL_SSL', 'protocol : sasl_ssl ').replace(/^s/gm, '  s'),
    ],
    ['keys for other clients', `acks=all\nproducer.sasl.mechanism=PLAIN\nssl.keystore.type=JKS\n${SCRAM}`],
  ])('is read with %s', async (_, text) => {
    expect(await readLogin(join(tempFolder({ file: text }), 'file'), {})).toEqual(SCRAM_LOGIN);
  });

  test("keeps the backslashes of librdkafka's files", () => {
    const { sasl } = login('security.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username=a\nsasl.password=b\\n\\c');
    expect(sasl?.password).toBe('b\\n\\c');
  });

  test('gives TLS options', () => {
    const text = `security.protocol=SSL\nssl.truststore.location=trust.jks\nssl.endpoint.identification.algorithm=
      ssl.cipher.suites=TLS_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384\nssl.enabled.protocols=TLSv1.3`;
    expect(login(text).tls).toEqual({
      ca: '/etc/kafka/trust.jks',
      verifyHostname: false,
      ciphers: 'TLS_AES_128_GCM_SHA256:ECDHE-RSA-AES256-GCM-SHA384',
      protocols: ['TLSv1.3'],
    });
  });

  test.each([
    jaas('OAuthBearer', 'oauth.client.id=a oauth.client.secret=b oauth.token.endpoint.uri="https://c" extension_d=e'),
    `${jaas('OAuthBearer', 'clientId=a clientSecret=b extension_d=e')}sasl.oauthbearer.token.endpoint.url=https://c`,
    [
      'mechanism=OAUTHBEARER',
      ...['method=oidc', 'client.id=a', 'client.secret=b', 'token.endpoint.url=https://c', 'extensions=d=e'].map(
        (key) => `oauthbearer.${key}`,
      ),
    ]
      .map((key) => `sasl.${key}`)
      .join('\n'),
  ])('gives OAuth client credentials: %#', (text) => {
    expect(login(`security.protocol=SASL_SSL\n${text}`).sasl).toEqual({
      mechanism: 'oauthbearer',
      clientId: 'a',
      clientSecret: 'b',
      tokenUrl: 'https://c',
      extensions: { d: 'e' },
    });
  });

  test("lies under the cluster's own settings", () => {
    expect(login(SCRAM, { sasl: { password: 'new' }, tls: { ca: '/ca.pem' } })).toEqual({
      tls: { ca: '/ca.pem' },
      sasl: { ...SCRAM_LOGIN.sasl, password: 'new' },
    });
    const sasl = { mechanism: 'oauthbearer', tokenCommand: ['az'] };
    expect(login(SCRAM, { sasl, tls: false })).toEqual({ sasl });
    const custom = `sasl.login.callback.handler.class=Custom\n${jaas('OAuthBearer', 'extension_a=b')}`;
    expect(login(custom, { sasl }).sasl).toEqual({ ...sasl, extensions: { a: 'b' } });
  });

  test.each([
    ['sasl.password=hunter2', 'has no effect while security.protocol is PLAINTEXT', 1],
    ['security.protocol=SASL_PLAINTEXT\nssl.ca.location=ca.pem', 'has no effect', 2],
    ['security.protocol="SSL"', 'must be PLAINTEXT, SSL', 1],
    ['spring.kafka.security.protocol=SSL', 'is not one that a Kafka admin client reads', 1],
    ['securty.protocol=SSL', 'Did you mean security.protocol?', 1],
    ['security.protocol=SSL\nssl.engine.factory.class=a.B', 'is not one that kplan supports', 2],
    ['security.protocol=SSL\nenable.ssl.certificate.verification=false', 'would trust any server', 2],
    ['security.protocol=SSL\nssl.key.password=${file:/a:hunter2}', 'config providers', 2],
    ['[dev]\nbootstrap.servers=a:1\n[prod]\nbootstrap.servers=b:1', 'differs between sections', 4],
    ['KafkaClient {\n a.B required password="hunter2";\n};', 'belongs in a JAAS file', 1],
    [SCRAM.replace('"hunter2"', '"hunter2'), 'option 2 is not written as', 3],
    [SCRAM.replace('"hunter2"', 'x hunter2=y'), 'has an option that kplan does not know', 3],
    [SCRAM.replace(';', ' tokenauth=true;'), 'delegation token', 3],
  ])('is refused at its line, without its secret: %j', (text, message, line) => {
    const refusal = (() => {
      try {
        return login(text);
      } catch ({ findings }) {
        return findings[0];
      }
    })();
    expect(`${refusal.message} ${refusal.hint}`).toContain(message);
    expect(refusal.source.line).toBe(line);
    expect(JSON.stringify(refusal)).not.toContain('hunter2');
  });

  test('is refused if it is missing, too large or not UTF-8', async () => {
    const folder = tempFolder({ wide: Buffer.from(SCRAM, 'utf16le'), large: '#'.repeat(5 << 20) });
    await expect(readLogin(join(folder, 'none'), {})).rejects.toThrow('none: there is no such file');
    await expect(readLogin(join(folder, 'wide'), {})).rejects.toThrow('is not UTF-8 text');
    await expect(readLogin(join(folder, 'large'), {})).rejects.toThrow('larger than the limit of 4 MiB');
  });
});

test.each([
  [{ username: 'a', password: 'b' }, 'has no mechanism'],
  [{ mechanism: 'scram-sha-215' }, 'is not a SASL mechanism'],
  [{ mechanism: 'GSSAPI', password: 'a' }, 'takes no password'],
  [{ mechanism: 'kerberos', keytab: 'a', ticketCache: 'b' }, 'not both'],
  [{ mechanism: 'gssapi', keytab: join(ROOT, 'LICENSE') }, 'it is not a keytab'],
  [{ mechanism: 'gssapi', serviceName: 'kafka/host' }, 'is not a Kerberos service name'],
  [{ mechanism: 'SCRAM_SHA256', username: 'a' }, 'The SCRAM-SHA-256 login has no password'],
  [{ mechanism: 'plain', username: 'a', password: 'b', token: 'c' }, 'takes no token'],
  [{ mechanism: 'oauthbearer' }, 'needs exactly one of'],
  [{ mechanism: 'oauthbearer', tokenUrl: 'https://a' }, 'needs a client id and a client secret'],
])('a login that is half set up is refused: %j', (sasl, message) =>
  expect(loadSasl(sasl, 1000, {})).rejects.toThrow(message),
);

describe('Kerberos in a properties file', () => {
  const jaas = (options: string) =>
    `sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required ${options};`;
  const read = (text: string, sasl?: object) =>
    readLogin(join(tempFolder({ client: `security.protocol=SASL_PLAINTEXT\n${text}` }), 'client'), { sasl });

  test.each([
    [jaas('useKeyTab=true keyTab="file:///k" principal="a@B" storeKey=true'), { keytab: '/k', principal: 'a@B' }],
    [jaas('useKeyTab=false keyTab="/k" useTicketCache=true ticketCache="/c"'), { ticketCache: '/c' }],
    ['sasl.kerberos.keytab=/k\nsasl.kerberos.service.name=mq', { keytab: '/k', serviceName: 'mq' }],
    [
      jaas('useKeyTab=true keyTab="/k" serviceName=mq'),
      { ticketCache: '/c', serviceName: 'mq' },
      { mechanism: 'gssapi', ticketCache: '/c' },
    ],
  ] as [string, object, object?][])('%s', async (text, expected, own) => {
    expect((await read(text, own)).sasl).toEqual({ mechanism: 'gssapi', allowCleartext: true, ...expected });
  });

  test.each([
    [jaas('keyTab="/k"'), 'turns on neither a keytab nor a ticket cache'],
    [jaas('useKeyTab=true keytab="/k"'), 'the option keytab'],
    [`${jaas('useTicketCache=true serviceName=a')}\nsasl.kerberos.service.name=b`, 'differs from serviceName'],
    ['sasl.kerberos.kinit.cmd=kinit -kt /k a', 'kplan runs no kinit'],
    ['sasl.kerberos.keytabs=/k', 'is not one that kplan supports'],
  ])('%s is refused', (text, message) => expect(read(text)).rejects.toThrow(message));
});

test('a clock that the KDC finds wrong is named', () => {
  const error = new GssError('Unspecified GSS failure.  Minor code may provide more information: Clock skew too great');
  expect(kerberosFailure(error, { keytab: '/k' }, 'kafka/a').message).toContain("this machine's clock is too far");
});

const CORPUS = join(ROOT, '../shared/corpus/client-properties');

describe.skipIf(!existsSync(CORPUS))('files from other projects', () => {
  const plain = (username: string) => ({ tls: {}, sasl: { mechanism: 'plain', username } });
  const ending = (text: string) => expect.stringMatching(`${text}$`);
  const EXPECTED = {
    'eventhubs-no-jaas': 'The PLAIN login has no username',
    'eventhubs-oauth': 'names the Java class CustomAuthenticateCallbackHandler',
    'eventhubs-plain': { sasl: { username: '$ConnectionString', password: ending(';SharedAccessKey=XXXXXX') } },
    'scram-512': { tls: {}, sasl: { mechanism: 'scram-sha-512', password: '$KAFKA_PASSWORD' } },
    'aiven-kcat': { tls: { ca: ending('/ca.pem'), cert: ending('/service.cert'), key: ending('/service.key') } },
    indented: plain('<api-key>'),
    'trailing-space': { ...plain('<source-ccloud-key>'), bootstrap: ending('9092>') },
    'empty-values': 'The PLAIN login has no username',
    'ini-sections': plain('{API Key or Username}'),
    'ccloud-interceptors': plain('<CCLOUD_API_KEY>'),
    'ccloud-java': plain('{{ CLUSTER_API_KEY }}'),
    'ccloud-librdkafka': plain('{{ CLUSTER_API_KEY }}'),
    'ccloud-restproxy': plain('{{ CLUSTER_API_KEY }}'),
    'msk-iam': { tls: { ca: ending('.jks') }, sasl: { mechanism: 'aws-msk-iam' } },
    'mtls-jks-p12': { tls: { ca: ending('.jks'), cert: ending('.p12'), storePassphrase: 'changeme' } },
    'kerberos-keytab': 'Cannot read the keytab /var/lib/secret/julieops.keytab',
    'kerberos-ticket-cache': { sasl: { mechanism: 'gssapi', serviceName: 'kafka' } },
    'mtls-pem': { tls: { ca: ending('ca-cert.pem'), cert: ending('client-combined.pem') } },
  };

  test.for(existsSync(CORPUS) ? readdirSync(CORPUS) : [])('%s', async (name, { skip }) => {
    skip(name.includes('ticket-cache') && !hasKerberosAddon(), 'it needs the kerberos addon');
    const expected = EXPECTED[name.replace(/.*--|\.properties$/g, '')];
    const read = readLogin(join(CORPUS, name), {}).then(async (found) => {
      if (found.sasl) await loadSasl(found.sasl, 1000, {});
      return found;
    });
    if (typeof expected === 'string') await expect(read).rejects.toThrow(expected);
    else expect(await read).toMatchObject(expected);
  });
});

test.each([
  [{ mechanism: 'plain' }, 'kafka.invalid', false],
  [{ mechanism: 'OAUTHBEARER' }, '127.0.0.1.invalid', false],
  [{ mechanism: 'plain' }, 'localhost', true],
  [{ mechanism: 'plain' }, '::1', true],
  [{ mechanism: 'SCRAM_SHA512' }, 'kafka.invalid', true],
  [{ mechanism: 'plain', allowCleartext: true }, 'kafka.invalid', true],
])('without TLS, whether %j logs in to %s', async (settings, host, expected) => {
  const login = vi.fn(async () => 0);
  const sasl = { principal: () => undefined, login };
  await keptOnThisMachine(sasl, settings)
    .login({ host, port: 1 }, undefined as never)
    .catch(({ message }) => expect(message).toContain('unencrypted'));
  expect(login).toHaveBeenCalledTimes(Number(expected));
});
