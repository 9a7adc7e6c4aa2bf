import type { InventoryCluster } from '../core/inventory.ts';
import type { Conversion } from './conversion.ts';
import type { InputField } from './field.ts';

const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512', 'aws-msk-iam'];

/** The formats differ only in what they call the client's certificate and key. */
export function tlsFrom(
  tls: InputField,
  certKey: string,
  keyKey: string,
  { paths }: Conversion,
): InventoryCluster['tls'] {
  if (!tls.get('enabled').flag()) return void tls.dismiss();
  const path = (key: string): string | undefined => {
    const written = tls.get(key).text();
    return written ? paths.relocate(written, tls.origin.file) : undefined;
  };
  const serverName = tls.get('serverName').text() || undefined;
  const settings = { ca: path('caCertPath'), cert: path(certKey), key: path(keyKey), serverName };
  return Object.values(settings).some(Boolean) ? settings : true;
}

/** `cluster` keeps the passwords of several clusters apart. */
export function saslFrom(
  login: { mechanism: InputField; username: InputField; password: InputField },
  cluster: readonly string[],
  { report }: Conversion,
): InventoryCluster['sasl'] {
  const mechanism = login.mechanism.oneOf(MECHANISMS);
  if (mechanism === 'aws-msk-iam') return { mechanism };
  const { username, password } = login;
  return {
    mechanism,
    username: username.text() || report.secretFromEnvironment([...cluster, 'username'], username.origin),
    password: report.secretFromEnvironment([...cluster, 'password'], password.origin),
  };
}
