import { JAAS } from './jaas.ts';
import type { PropertiesFile } from './properties-file.ts';
import { given, type SaslLogin } from './settings.ts';

const SERVICE_NAME = 'sasl.kerberos.service.name';
const KINIT = 'sasl.kerberos.kinit.cmd';

/** The options of Java's Krb5LoginModule. Those that `krb5ModuleLogin` does not read only tune Java. */
export const KRB5_OPTIONS = [
  'useKeyTab',
  'keyTab',
  'useTicketCache',
  'ticketCache',
  'principal',
  'serviceName',
  'storeKey',
  'renewTGT',
  'renewTicket',
  'doNotPrompt',
  'refreshKrb5Config',
  'isInitiator',
  'client',
  'debug',
  'useFirstPass',
  'tryFirstPass',
  'storePass',
  'clearPass',
];

/** Java reads a keytab or a ticket cache only where its switch is on. */
export function krb5ModuleLogin(file: PropertiesFile, options: ReadonlyMap<string, string>): SaslLogin {
  const isOn = (name: string): boolean => options.get(name)?.toLowerCase() === 'true';
  const path = (name: string): string | undefined => file.locate(options.get(name)?.replace(/^file:(\/\/)?/i, ''));
  const keytab = isOn('useKeyTab') ? path('keyTab') : undefined;
  if (!keytab && !isOn('useTicketCache')) {
    const hint = 'Write useKeyTab=true keyTab="…" principal="…", or useTicketCache=true';
    file.refuse(JAAS, 'turns on neither a keytab nor a ticket cache', hint);
  }
  const serviceName = options.get('serviceName');
  if (serviceName && serviceName !== (file.get(SERVICE_NAME) ?? serviceName)) {
    file.refuse(SERVICE_NAME, `differs from serviceName in ${JAAS}`, 'Keep one of them');
  }
  const ticketCache = keytab ? undefined : path('ticketCache');
  return given({ mechanism: 'gssapi', keytab, ticketCache, principal: options.get('principal'), serviceName });
}

/** What the keys under `sasl.kerberos` give. Only librdkafka has the keytab and the principal there. */
export function kerberosKeys(file: PropertiesFile): SaslLogin {
  const keytab = file.path('sasl.kerberos.keytab');
  if (!keytab && /\s-k?t\s*(?!["']?%\{)\S/.test(file.get(KINIT) ?? '')) {
    file.refuse(KINIT, 'names a keytab, and kplan runs no kinit', 'Give it as sasl.kerberos.keytab');
  }
  return given({ keytab, principal: file.get('sasl.kerberos.principal'), serviceName: file.get(SERVICE_NAME) });
}
