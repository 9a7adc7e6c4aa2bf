import { suggest } from '../../../core/suggest.ts';
import type { TlsLogin } from '../../login/settings.ts';
import type { ConnectionSettings } from '../connection.ts';
import { JAAS } from './jaas.ts';
import { PropertiesFile } from './properties-file.ts';
import { saslOf } from './properties-sasl.ts';
import { given, mechanismName, type SaslLogin } from './settings.ts';

export interface Login {
  /** From the properties file. */
  readonly bootstrap?: string;
  readonly tls?: TlsLogin;
  readonly sasl?: SaslLogin;
}

const PROTOCOL = 'security.protocol';
const HOSTNAME_CHECK = 'ssl.endpoint.identification.algorithm';
const CERTIFICATE_CHECK = 'enable.ssl.certificate.verification';
const SECURITY_KEY = /^(enable[._])?(ssl|sasl|security|https|tls)[._]/i;

/** Keys that tune a Java client, or say what kplan finds out by itself, such as a store's type. */
const HARMLESS_KEY =
  /^(ssl\.(keystore\.type|truststore\.type|(key|trust)manager\.algorithm|secure\.random\.implementation|client\.auth)|sasl\.kerberos\.(service\.name|keytab|principal(\.to\.local\.rules)?|kinit\.cmd|min\.time\.before\.relogin|ticket\.renew\..*)|sasl\.login\.(refresh|connect|read|retry)\..*|sasl\.oauthbearer\.(method|scope\.claim\.name|sub\.claim\.name))$/;

/** Keys that give certificates or credentials, and so show that TLS or SASL is meant to be on. */
const MEANS_TLS = /^ssl\.(.*\.location|.*\.pem|truststore\.certificates|keystore\.key)$/;
const MEANS_SASL = /^sasl\.(jaas\.config|username|password|kerberos\.keytab|oauthbearer\.token\.endpoint\.url)$/;

/** TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384 as OpenSSL's ECDHE-RSA-AES256-GCM-SHA384. TLS 1.3's names are shared. */
function opensslCipher(name: string): string {
  if (!name.includes('_WITH_')) return name;
  return name
    .replace(/^TLS_(RSA_WITH_)?|WITH_|CBC_|(?<=POLY1305)_SHA256/g, '')
    .replace('AES_', 'AES')
    .replaceAll('_', '-');
}

function tlsOf(file: PropertiesFile): TlsLogin {
  const list = (key: string): string[] | undefined => file.get(key)?.split(/\s*,\s*/);
  const trusted = file.path('ssl.truststore.location', 'ssl.ca.location');
  const store = file.path('ssl.keystore.location', 'ssl.certificate.location');
  const keyFile = file.path('ssl.key.location');
  const newest = file.get('ssl.protocol');
  const hostnameCheck = file.get(HOSTNAME_CHECK)?.toLowerCase() ?? 'none';
  return given({
    // To librdkafka, "probe" means the system's authorities.
    ca:
      file.get('ssl.truststore.certificates', 'ssl.ca.pem') ??
      (file.get('ssl.ca.location') === 'probe' ? undefined : trusted),
    caPassphrase: file.get('ssl.truststore.password'),
    cert: file.get('ssl.keystore.certificate.chain', 'ssl.certificate.pem') ?? store,
    key: file.get('ssl.keystore.key', 'ssl.key.pem') ?? keyFile,
    passphrase: file.get('ssl.key.password'),
    storePassphrase: file.get('ssl.keystore.password'),
    verifyHostname: file.has(HOSTNAME_CHECK) ? hostnameCheck !== 'none' : undefined,
    protocols: list('ssl.enabled.protocols') ?? (newest === 'TLSv1.2' ? [newest] : undefined),
    ciphers: list('ssl.cipher.suites')?.map(opensslCipher).join(':'),
    crl: file.path('ssl.crl.location'),
  });
}

function protocolOf(file: PropertiesFile): string {
  const protocol = file.get(PROTOCOL)?.toUpperCase();
  if (protocol === undefined) {
    const stray = file.keys.find((key) => key !== PROTOCOL && /security[._-]?protocol$/i.test(key));
    if (stray)
      file.refuse(stray, 'is not one that a Kafka admin client reads', `Name it ${PROTOCOL}, and the others alike`);
    if (file.has('KafkaClient')) {
      file.refuse(
        'KafkaClient',
        'belongs in a JAAS file',
        'Put the login module in sasl.jaas.config of a properties file',
      );
    }
  } else if (!/^(SASL_)?(PLAINTEXT|SSL)$/.test(protocol)) {
    file.refuse(PROTOCOL, 'must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL', 'Write it without quotes or a comment');
  }
  return protocol ?? 'PLAINTEXT';
}

function refuseIgnored(file: PropertiesFile, ignored: RegExp, protocol: string, wanted: string): void {
  const key = file.keys.find((each) => ignored.test(each) && file.get(each));
  if (key)
    file.refuse(key, `has no effect while ${PROTOCOL} is ${protocol}`, `Set ${PROTOCOL}=${wanted}, or remove it`);
}

function refuseUnknown(file: PropertiesFile, skipped: (key: string) => boolean): void {
  for (const key of file.unread) {
    if (HARMLESS_KEY.test(key) || skipped(key)) continue;
    const near = suggest(key, file.asked);
    if (!near && !SECURITY_KEY.test(key)) continue;
    const hint = near ? `Did you mean ${near}?` : 'kplan ignores no security setting: remove it if you can do without';
    file.refuse(key, 'is not one that kplan supports', hint);
  }
}

/** Whether the cluster's own mechanism sets the file's whole SASL login aside. */
function isOtherMechanism(file: PropertiesFile, own: string | undefined): boolean {
  const written = file.get('sasl.mechanism', 'sasl.mechanisms');
  if (own === undefined) return false;
  const implied = /Krb5/.test(file.get(JAAS) ?? '') ? 'gssapi' : own;
  return mechanismName(written ?? implied) !== mechanismName(own);
}

/** The file's login, with the cluster's own `tls` and `sasl` laid over it key by key. */
export function loginOf(file: PropertiesFile, settings: ConnectionSettings): Login {
  const protocol = protocolOf(file);
  const bootstrap = file.get('bootstrap.servers', 'metadata.broker.list');
  const usesTls = settings.tls === undefined ? protocol.endsWith('SSL') : settings.tls !== false;
  const usesSasl = settings.sasl !== undefined || protocol.startsWith('SASL');
  // Where nothing chose plaintext for a password, any TLS setting shows that TLS was meant.
  const meansTls = usesSasl && !file.get(PROTOCOL) ? /^(?:enable\.)?ssl\./ : MEANS_TLS;
  if (!usesTls && settings.tls === undefined) refuseIgnored(file, meansTls, protocol, usesSasl ? 'SASL_SSL' : 'SSL');
  if (!usesSasl) refuseIgnored(file, MEANS_SASL, protocol, `SASL_${protocol}`);
  if (file.get(CERTIFICATE_CHECK)?.toLowerCase() === 'false' && usesTls) {
    file.refuse(CERTIFICATE_CHECK, 'would trust any server', "Remove it, and give the broker's CA as ssl.ca.location");
  }
  const ownTls = typeof settings.tls === 'object' ? given(settings.tls) : {};
  // A certificate of the cluster's own comes with its own key.
  const identity = ownTls.cert ? { key: undefined, passphrase: undefined, storePassphrase: undefined } : {};
  const tls = { ...tlsOf(file), ...identity, ...ownTls };
  const readsSasl = usesSasl && !isOtherMechanism(file, settings.sasl?.mechanism);
  const ownToken = Boolean(settings.sasl?.token ?? settings.sasl?.tokenCommand);
  const fromFile: SaslLogin = readsSasl ? saslOf(file, ownToken, settings.sasl?.mechanism) : {};
  // A keytab or a ticket cache of the cluster's own takes the place of either.
  const { keytab, ticketCache } = settings.sasl ?? {};
  // A file that names SASL_PLAINTEXT or an http:// token endpoint has chosen that, as it has for Kafka's own tools.
  const isCleartext = protocol === 'SASL_PLAINTEXT' || (usesTls && /^http:/i.test(fromFile.tokenUrl ?? ''));
  const sasl = {
    ...fromFile,
    ...(isCleartext && { allowCleartext: true }),
    ...((keytab || ticketCache) && { keytab, ticketCache }),
    ...given(settings.sasl ?? {}),
  };
  refuseUnknown(file, (key) => (!readsSasl && key.startsWith('sasl.')) || (!usesTls && key.startsWith('ssl.')));
  return { bootstrap, tls: usesTls ? tls : undefined, sasl: usesSasl ? sasl : undefined };
}

export async function readLogin(path: string, settings: ConnectionSettings): Promise<Login> {
  return loginOf(await PropertiesFile.read(path), settings);
}
