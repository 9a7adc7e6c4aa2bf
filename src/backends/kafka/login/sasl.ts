import { fail } from '../../../core/finding.ts';
import { suggest } from '../../../core/suggest.ts';
import { listOf } from '../../../core/words.ts';
import type { Environment } from '../../../files/secrets.ts';
import { LinkError } from '../../failure.ts';
import { isLoopback } from '../../login/cleartext.ts';
import type { TokenSource } from '../../login/tokens.ts';
import type { Address } from '../address.ts';
import { scramLogin } from '../kafkajs.ts';
import type { Sasl } from '../link.ts';
import { type Exchange, type LoginAttempt, logIn } from './exchange.ts';
import { mechanismName, type SaslLogin } from './settings.ts';

const PASSWORD_KEYS = ['username', 'password'];
const KEYS_OF: Readonly<Record<string, readonly string[]>> = {
  plain: PASSWORD_KEYS,
  'scram-sha-256': PASSWORD_KEYS,
  'scram-sha-512': PASSWORD_KEYS,
  oauthbearer: ['token', 'tokenCommand', 'tokenUrl', 'clientId', 'clientSecret', 'scope', 'extensions', 'encodeClient'],
  'aws-msk-iam': ['region', 'profile', 'roleArn', 'roleSession'],
  gssapi: ['keytab', 'ticketCache', 'principal', 'serviceName'],
};
const MECHANISMS = Object.keys(KEYS_OF);

function passwordLogin(name: string, { username, password }: SaslLogin): Sasl {
  const mechanism = name.toUpperCase();
  if (!username || !password) {
    fail('connection', `The ${mechanism} login has no ${username ? 'password' : 'username'}`, {
      hint: 'Give `sasl.username` and `sasl.password`, or sasl.jaas.config in a properties file',
    });
  }
  const attempt: LoginAttempt = {
    mechanism,
    who: 'the username or password',
    hint: `Check them, and that the user has a ${mechanism} credential`,
    secret: password,
    converse: (exchange) =>
      name === 'plain'
        ? exchange(Buffer.from(`\0${username}\0${password}`))
        : scramLogin(name.endsWith('256') ? 'SHA256' : 'SHA512', { username, password }, exchange),
  };
  return { principal: () => `User:${username}`, login: (_, send) => logIn(send, attempt) };
}

/** RFC 7628. */
function tokenLogin(source: TokenSource, { extensions = {} }: SaslLogin, subjectOf: (token: string) => unknown): Sasl {
  const pairs = Object.entries(extensions).map(([name, value]) => `${name}=${value}`);
  if (pairs.some((pair) => !/^(?!auth=)[A-Za-z]+=[ -~]+$/.test(pair))) {
    fail('connection', "A SASL extension's name must be letters only, and its value plain ASCII");
  }
  let subject: unknown;
  return {
    principal: () => (typeof subject === 'string' ? `User:${subject}` : undefined),
    async login(address: Address, send): Promise<number> {
      const { value, expiresAt = Number.POSITIVE_INFINITY } = await source(address);
      subject = subjectOf(value);
      const who = expiresAt < Date.now() ? 'the token, which has expired' : 'the token';
      const hint = "Check the token's issuer, audience and scope against what the broker expects";
      const converse = async (exchange: Exchange): Promise<void> => {
        const challenge = await exchange(Buffer.from(['n,,', `auth=Bearer ${value}`, ...pairs, '', ''].join('\x01')));
        // MSK's acceptance has text too. A challenge with a status is a refusal, which the broker repeats when answered.
        if (!challenge.includes('"status"')) return;
        await exchange(Buffer.from('\x01'));
        throw new LinkError(`it refused ${who}`, hint, 'unauthorized');
      };
      return logIn(send, { mechanism: 'OAUTHBEARER', who, hint, secret: value, converse });
    },
  };
}

function checkedMechanism({ mechanism, allowCleartext: _, ...rest }: SaslLogin): string {
  const name = mechanismName(mechanism ?? '');
  const choices = `Set \`sasl.mechanism\` to ${listOf(MECHANISMS, MECHANISMS.length, 'or')}`;
  if (!name) fail('connection', 'The SASL login has no mechanism', { hint: choices });
  if (!MECHANISMS.includes(name)) {
    const near = suggest(name, MECHANISMS);
    fail('connection', `${mechanism} is not a SASL mechanism that kplan knows`, {
      hint: near ? `Did you mean ${near}?` : choices,
    });
  }
  const [stray] = Object.entries(rest).find(([key, value]) => value && !KEYS_OF[name]?.includes(key)) ?? [];
  if (stray)
    fail('connection', `The mechanism ${name} takes no ${stray}`, { hint: 'Remove it, or change the mechanism' });
  return name;
}

export async function loadSasl(login: SaslLogin, timeoutMs: number, env: Environment): Promise<Sasl> {
  const name = checkedMechanism(login);
  if (KEYS_OF[name] === PASSWORD_KEYS) return passwordLogin(name, login);
  if (name === 'gssapi') return (await import('./kerberos.ts')).kerberosLogin(login, timeoutMs, env);
  const { cached, claimsOf, oauthSource } = await import('../../login/tokens.ts');
  const source =
    name === 'oauthbearer'
      ? oauthSource(login, timeoutMs, env, 'sasl.')
      : (await import('./msk.ts')).mskSource(login, env);
  return tokenLogin(cached(source), login, (token) => claimsOf(token).sub);
}

/** For a login without TLS. Each connection is checked, since a broker on this machine may advertise others. */
export function keptOnThisMachine(sasl: Sasl, { mechanism = '', allowCleartext }: SaslLogin): Sasl {
  // SCRAM and Kerberos prove that they know the secret without sending it.
  if (allowCleartext || /^scram|^gssapi$/.test(mechanismName(mechanism))) return sasl;
  return {
    ...sasl,
    async login(address, send) {
      if (isLoopback(address.host)) return sasl.login(address, send);
      const hint = 'Set `tls: true` on the cluster. On a network that you trust, set `sasl.allowCleartext: true`';
      throw new LinkError('without TLS, the login would cross the network unencrypted', hint, 'unauthorized');
    },
  };
}
