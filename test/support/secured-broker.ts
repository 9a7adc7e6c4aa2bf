import { join } from 'node:path';
import { makeCertificates } from './certificates.ts';
import { startCluster } from './cluster.ts';

/** Every password, passphrase and client secret of this broker holds it, so that a test can look for leaks. */
export const MARKER = 'marker-9f3c7e';
const SESSION_MS = 2000;

export type SecuredBroker = Awaited<ReturnType<typeof startSecuredBroker>>;

const encoded = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** A token for Kafka's own validator of unsigned tokens. */
export function unsignedToken(sub: string, seconds = 600) {
  const now = Math.floor(Date.now() / 1000);
  return `${encoded({ alg: 'none' })}.${encoded({ sub, iat: now - 900, exp: now + seconds })}.`;
}

/** One broker with an authorizer and a listener for each kind of login. `admin` is a superuser; the other users are not. */
export async function startSecuredBroker() {
  const certificates = await makeCertificates(MARKER);
  const file = (name: string) => join(certificates.folder, name);
  const module = (name: string, options = '') =>
    `org.apache.kafka.common.security.${name}LoginModule required ${options};`;
  const users = ['admin', 'reader', 'planner', 'applier', 'watcher']
    .map((user) => `user_${user}="${MARKER}"`)
    .join(' ');
  const cluster = await startCluster({
    brokers: 1,
    listeners: [
      ...['TLS', 'MUTUAL', 'EXPIRED', 'ELSEWHERE'].map((name) => ({ name, protocol: 'SSL' as const })),
      { name: 'SASL', protocol: 'SASL_PLAINTEXT' },
      { name: 'BRIEF', protocol: 'SASL_PLAINTEXT' },
      { name: 'SECURE', protocol: 'SASL_SSL' },
      { name: 'HIDDEN', protocol: 'PLAINTEXT', proxied: true },
    ],
    scramUsers: (['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const).map((mechanism) => ({
      name: 'admin',
      password: MARKER,
      mechanism,
    })),
    properties: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:admin',
      'num.network.threads': 1,
      'connection.failed.authentication.delay.ms': 0,
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': file('broker.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': file('clients.pem'),
      'listener.name.mutual.ssl.client.auth': 'required',
      'listener.name.expired.ssl.keystore.location': file('expired.pem'),
      'listener.name.elsewhere.ssl.keystore.location': file('elsewhere.pem'),
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.sasl.plain.sasl.jaas.config': module('plain.Plain', users),
      'listener.name.sasl.scram-sha-256.sasl.jaas.config': module('scram.Scram'),
      'listener.name.sasl.scram-sha-512.sasl.jaas.config': module('scram.Scram'),
      'listener.name.sasl.oauthbearer.sasl.jaas.config': module(
        'oauthbearer.OAuthBearer',
        'unsecuredLoginStringClaim_sub=a',
      ),
      'listener.name.brief.sasl.enabled.mechanisms': 'OAUTHBEARER',
      'listener.name.brief.oauthbearer.sasl.jaas.config': module(
        'oauthbearer.OAuthBearer',
        'unsecuredLoginStringClaim_sub=a',
      ),
      'listener.name.brief.oauthbearer.connections.max.reauth.ms': SESSION_MS,
      'listener.name.secure.sasl.enabled.mechanisms': 'SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.secure.scram-sha-256.sasl.jaas.config': module('scram.Scram'),
      'listener.name.secure.scram-sha-512.sasl.jaas.config': module('scram.Scram'),
    },
  });
  const address = (listener: string) => `127.0.0.1:${cluster.state.brokers[0].listeners[listener].port}`;
  return { cluster, certificates, file, address };
}
