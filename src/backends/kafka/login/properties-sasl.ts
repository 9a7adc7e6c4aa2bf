import { suggest } from '../../../core/suggest.ts';
import { JAAS, type Jaas, JaasError, parseJaas } from './jaas.ts';
import type { PropertiesFile } from './properties-file.ts';
import { KRB5_OPTIONS, kerberosKeys, krb5ModuleLogin } from './properties-kerberos.ts';
import { given, mechanismName, type SaslLogin } from './settings.ts';

const EXTENSION = /^(?:extension_|oauth\.sasl\.extension\.)(.+)$/;
const TOKEN_HINT = 'Give `sasl.tokenUrl` with a client id and secret, or a `sasl.tokenCommand` that prints the token';

/** The mechanism that each login module implies; SCRAM's leaves it open. */
const MODULES: ReadonlyMap<string, string | undefined> = new Map([
  ['PlainLoginModule', 'plain'],
  ['ScramLoginModule', undefined],
  ['OAuthBearerLoginModule', 'oauthbearer'],
  ['IAMLoginModule', 'aws-msk-iam'],
]);

/** Java classes whose work kplan does itself: Kafka's, Strimzi's and AWS's. */
const KNOWN_CLASS =
  /^(org\.apache\.kafka\.common\.security\.oauthbearer\.(secured\.)?(OAuthBearerLoginCallbackHandler|(Default|ClientCredentials|File)JwtRetriever)|io\.strimzi\.kafka\.oauth\.client\.JaasClientOauthLoginCallbackHandler|software\.amazon\.msk\.auth\.iam\.IAM(Client|OAuthBearerLogin)CallbackHandler)$/;
const CLASS_KEYS = [
  'sasl.login.callback.handler.class',
  'sasl.client.callback.handler.class',
  'sasl.login.class',
  'sasl.oauthbearer.jwt.retriever.class',
];

const OPTIONS: ReadonlyMap<string, keyof SaslLogin | 'harmless'> = new Map([
  ['username', 'username'],
  ['password', 'password'],
  ['clientId', 'clientId'],
  ['clientSecret', 'clientSecret'],
  ['scope', 'scope'],
  ['oauth.client.id', 'clientId'],
  ['oauth.client.secret', 'clientSecret'],
  ['oauth.scope', 'scope'],
  ['oauth.token.endpoint.uri', 'tokenUrl'],
  ['oauth.access.token', 'token'],
  ['awsProfileName', 'profile'],
  ['awsRoleArn', 'roleArn'],
  ['awsRoleSessionName', 'roleSession'],
  ['awsStsRegion', 'harmless'],
  ['awsDebugCreds', 'harmless'],
  ['awsMaxRetries', 'harmless'],
  ['awsMaxBackOffTimeMs', 'harmless'],
  ['serviceName', 'harmless'],
]);

function readJaas(file: PropertiesFile): Jaas | undefined {
  const text = file.get(JAAS);
  try {
    return text === undefined ? undefined : parseJaas(text);
  } catch (cause) {
    if (!(cause instanceof JaasError)) throw cause;
    const hint = 'Write: <module> required username="…" password="…"; and end all but its last line with a backslash';
    return file.refuse(JAAS, `cannot be read: ${cause.message}`, hint);
  }
}

function refuseOption(file: PropertiesFile, name: string, known: Iterable<string> = OPTIONS.keys()): never {
  if (name === 'tokenauth')
    file.refuse(JAAS, 'logs in with a delegation token, which kplan cannot', 'Use a SCRAM user');
  if (name.startsWith('unsecuredLogin')) file.refuse(JAAS, "uses Java's maker of unsigned tokens", TOKEN_HINT);
  if (/^(oauth\.)?ssl\.truststore/.test(name)) {
    file.refuse(JAAS, 'gives a trust store for the token endpoint', 'Name its CA in NODE_EXTRA_CA_CERTS instead');
  }
  // Any other name may be the rest of a password whose quotes are wrong.
  const near = suggest(name, known);
  const shown = near || /^(oauth\.|ssl\.|aws[A-Z])/.test(name) ? `the option ${name}` : 'an option';
  const hint = near ? `Did you mean ${near}?` : 'Remove it, or give the login under `sasl` of the cluster';
  return file.refuse(JAAS, `has ${shown} that kplan does not know`, hint);
}

function jaasLogin(file: PropertiesFile): SaslLogin {
  const jaas = readJaas(file);
  if (!jaas) return {};
  if (jaas.module === 'Krb5LoginModule') {
    for (const name of jaas.options.keys()) if (!KRB5_OPTIONS.includes(name)) refuseOption(file, name, KRB5_OPTIONS);
    return krb5ModuleLogin(file, jaas.options);
  }
  if (!MODULES.has(jaas.module)) file.refuse(JAAS, `needs the Java class ${jaas.module}`, TOKEN_HINT);
  const login: Record<string, string> = {};
  const extensions: [string, string][] = [];
  for (const [name, value] of jaas.options) {
    const extension = EXTENSION.exec(name)?.[1];
    const field = extension ? undefined : (OPTIONS.get(name) ?? refuseOption(file, name));
    if (extension) extensions.push([extension, value]);
    else if (field && field !== 'harmless') login[field] = value;
  }
  const extended = extensions.length > 0 ? Object.fromEntries(extensions) : undefined;
  return given({ ...login, mechanism: MODULES.get(jaas.module), extensions: extended });
}

function extensionsOf(list: string | undefined): Record<string, string> | undefined {
  const pairs = list?.split(',').map((pair) => pair.split(/=(.*)/, 2).map((part) => part.trim()));
  return pairs && Object.fromEntries(pairs.map(([name, value = '']) => [name, value]));
}

/** The SASL login that Java's or librdkafka's keys describe. `ownToken` says that the token comes from elsewhere. */
export function saslOf(file: PropertiesFile, ownToken: boolean, ownMechanism?: string): SaslLogin {
  const written = file.get('sasl.mechanism', 'sasl.mechanisms');
  const fromJaas = jaasLogin(file);
  let mechanism = written ? mechanismName(written) : fromJaas.mechanism;
  for (const key of CLASS_KEYS) {
    const name = file.get(key);
    if (name && !ownToken && !KNOWN_CLASS.test(name))
      file.refuse(key, `names the Java class ${name}, which kplan cannot run`, TOKEN_HINT);
    if (name?.includes('.IAM')) mechanism = 'aws-msk-iam';
  }
  // Both clients default to Kerberos, but many files that mean another login carry its service name.
  const namesKerberos = file.keys.some((key) => key.startsWith('sasl.kerberos.'));
  if (namesKerberos && !fromJaas.username && !file.has('sasl.username'))
    mechanism ??= mechanismName(ownMechanism ?? 'gssapi');
  const oauth = (...names: string[]): string | undefined =>
    file.get(...names.map((name) => `sasl.oauthbearer.${name}`));
  const login = {
    ...(mechanism === 'gssapi' && kerberosKeys(file)),
    ...fromJaas,
    ...given({
      mechanism,
      username: file.get('sasl.username'),
      password: file.get('sasl.password'),
      tokenUrl: oauth('token.endpoint.url'),
      clientId: oauth('client.id', 'client.credentials.client.id'),
      clientSecret: oauth('client.secret', 'client.credentials.client.secret'),
      scope: oauth('scope'),
      extensions: extensionsOf(oauth('extensions')),
      encodeClient: oauth('header.urlencode')?.toLowerCase() === 'true' || undefined,
    }),
  };
  return ownToken ? given({ mechanism: login.mechanism, extensions: login.extensions }) : login;
}
