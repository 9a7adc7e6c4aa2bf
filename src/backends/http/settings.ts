import type { Fault } from '../../core/finding.ts';
import type { Origin } from '../../core/source.ts';
import { isInTheClear } from '../login/cleartext.ts';
import type { OAuthSettings, Referenced, TlsSettings } from '../login/settings.ts';

/** The address and login of a registry or a Connect cluster, with secrets as their values. */
export interface HttpLogin extends OAuthSettings {
  readonly url: string;
  readonly username?: string;
  readonly password?: string;
  readonly tls?: boolean | TlsSettings;
  /** For a registry that several Kafka clusters share: the id of the one that it reports. */
  readonly kafkaClusterId?: string;
}

export interface HttpSettings extends HttpLogin {
  readonly origin?: Origin;
  readonly referenced?: readonly Referenced[];
}

const CLEARTEXT: Fault = {
  message: 'With http://, the login would cross the network unencrypted',
  hint: 'Use https://. On a network that you trust, set `allowCleartext: true` beside `url`',
};

type Given = { readonly [Key in keyof HttpLogin]?: unknown };

/** The URL is never quoted, since it may hold a login. */
function urlFault(text: string, tls: unknown): Fault | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    return { message: '`url` is not an HTTP address', hint: 'Write it as https://HOST:PORT or http://HOST:PORT' };
  }
  if (/[@?#]/.test(text)) {
    const hint = 'Give only the host, port and path there, and the login as `username` and `password`';
    return { message: '`url` cannot hold a login, a query or a fragment', hint };
  }
  if (tls === undefined || Boolean(tls) === /^https/i.test(text)) return undefined;
  return {
    message: '`tls` and `url` disagree on whether to use TLS',
    hint: 'Use https:// with `tls`, or remove `tls`',
  };
}

/** What is wrong with a login, going by which keys it has. `url` is left out where it is not known yet. */
export function faultOf(login: Given, url: string | undefined): Fault | undefined {
  const { username, password, token, tokenCommand, tokenUrl, clientId, clientSecret, scope, tls } = login;
  if ([username || password, token, tokenCommand, tokenUrl].filter(Boolean).length > 1) {
    const hint = 'Keep one of `username` with `password`, `token`, `tokenCommand` and `tokenUrl`';
    return { message: 'More than one login is given', hint };
  }
  if (!username !== !password) {
    return { message: `The login has no ${username ? 'password' : 'username'}`, hint: 'Give both, or neither' };
  }
  if (tokenUrl ? !clientId !== !clientSecret : clientId || clientSecret || scope) {
    return { message: 'The OAuth login is incomplete', hint: 'Give `tokenUrl`, `clientId` and `clientSecret`' };
  }
  if (url === undefined) return undefined;
  const hasLogin = Boolean(username || token || tokenCommand || tokenUrl);
  return (
    urlFault(url, tls) ?? (hasLogin && !login.allowCleartext && isInTheClear(new URL(url)) ? CLEARTEXT : undefined)
  );
}
