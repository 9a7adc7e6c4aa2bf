import { stat } from 'node:fs/promises';
import { platform } from 'node:os';
import { fail } from '../../../core/finding.ts';
import type { Environment } from '../../../files/secrets.ts';
import { LinkError } from '../../failure.ts';
import { describeFile, readSmallFile } from '../../login/file.ts';
import type { Sasl } from '../link.ts';
import { type Exchange, logIn } from './exchange.ts';
import { Gss, type GssCall, GssError } from './gss.ts';
import { kerberosFailure } from './kerberos-failure.ts';
import type { SaslLogin } from './settings.ts';

const KEYTAB_FORMAT = 5;
const NO_SECURITY_LAYER = Buffer.from([1, 0, 0, 0]);

/** The names that brokers' usual sasl.kerberos.principal.to.local.rules make of a principal, Kafka's default first. */
function localNames(principal: string): string[] {
  const withoutRealm = principal.replace(/@[^@]*$/, '');
  const names = [withoutRealm.replace(/\/.*/, ''), withoutRealm, principal];
  const cased = names.flatMap((name) => [name, name.toLowerCase(), name.toUpperCase()]);
  return [...new Set(cased)].map((name) => `User:${name}`);
}

/** The library starts a ticket cache afresh from any keytab that it finds, so it never sees one beside the user's cache. */
async function credentialVariables({ keytab, ticketCache }: SaslLogin): Promise<Environment> {
  // The library would take all before a colon in a path for the type of the cache.
  const cache = ticketCache?.replace(/^\//, 'FILE:/');
  if (!keytab) return { KRB5_CLIENT_KTNAME: 'MEMORY:none', ...(cache && { KRB5CCNAME: cache }) };
  if (ticketCache) {
    fail('connection', 'A Kerberos login takes a keytab or a ticket cache, not both', { hint: 'Remove one of them' });
  }
  if (platform() === 'win32') {
    fail('connection', 'On Windows, Kerberos logs in as the Windows user and takes no keytab', { hint: 'Remove it' });
  }
  if ((await readSmallFile('the keytab', keytab))[0] !== KEYTAB_FORMAT) {
    fail('connection', `Cannot read ${describeFile('the keytab', keytab)}: it is not a keytab`, {
      hint: 'Give the binary file that kadmin or ktutil wrote, and decode it first if it is in Base64',
    });
  }
  if (!(await stat(keytab)).isFile()) {
    fail('connection', `Cannot use ${describeFile('the keytab', keytab)}: Kerberos cannot read a pipe`, {
      hint: 'Write it to a file that only you may read',
    });
  }
  return { KRB5_CLIENT_KTNAME: `FILE:${keytab}`, KRB5CCNAME: 'MEMORY:kplan' };
}

/** RFC 4752. Gives the client's principal. */
async function negotiate(call: GssCall, exchange: Exchange): Promise<string> {
  let step = await call('step', Buffer.alloc(0));
  while (step.principal === undefined) step = await call('step', await exchange(step.token));
  const offer = await call('unwrap', await exchange(step.token));
  if (!((offer.token[0] ?? 0) & 1))
    throw new LinkError('it wants Kerberos to protect each message, which kplan cannot');
  await exchange((await call('wrap', NO_SECURITY_LAYER)).token);
  return step.principal;
}

export async function kerberosLogin(settings: SaslLogin, timeoutMs: number, env: Environment): Promise<Sasl> {
  const keytab = settings.keytab || (settings.ticketCache ? undefined : env.KRB5_CLIENT_KTNAME?.replace(/^FILE:/, ''));
  const login = { ...settings, keytab, principal: settings.principal || undefined };
  const serviceName = login.serviceName || 'kafka';
  if (/[/@\s]/.test(serviceName)) {
    fail('connection', `${serviceName} is not a Kerberos service name`, {
      hint: 'Give only the part of the brokers\' principal before its "/", such as kafka',
    });
  }
  const gss = new Gss({ ...env, ...(await credentialVariables(login)) }, timeoutMs);
  let names: string[] = [];
  return {
    principal: () => names[0],
    possiblePrincipals: () => names,
    login: ({ host }, send) =>
      logIn(send, {
        mechanism: 'GSSAPI',
        who: 'the Kerberos ticket',
        hint: `Check the broker's clock, that its keytab has the current key of ${serviceName}/${host}, and that its sasl.kerberos.principal.to.local.rules cover this principal`,
        converse: (exchange) =>
          gss
            .withContext(`${serviceName}@${host}`, login.principal, async (call) => {
              names = localNames(await negotiate(call, exchange));
            })
            .catch((cause) => {
              throw cause instanceof GssError ? kerberosFailure(cause, login, `${serviceName}/${host}`) : cause;
            }),
      }),
  };
}
