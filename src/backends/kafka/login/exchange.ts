import { listOf } from '../../../core/words.ts';
import { LinkError, withoutSecrets } from '../../failure.ts';
import type { Link } from '../link.ts';
import { CODES, errorName } from '../protocol/errors.ts';
import { SaslAuthenticate, SaslHandshake } from '../protocol/session.ts';

export type Exchange = (bytes: Buffer) => Promise<Buffer>;

export interface LoginAttempt {
  /** As Kafka spells it. */
  readonly mechanism: string;
  /** Whose login it is and what to check, for when it is refused. */
  readonly who: string;
  readonly hint: string;
  readonly secret?: string;
  converse(exchange: Exchange): Promise<unknown>;
}

async function handshake(send: Link['send'], mechanism: string): Promise<void> {
  const { errorCode, mechanisms } = await send(SaslHandshake, { mechanism });
  if (errorCode === CODES.NONE) return;
  if (errorCode === CODES.UNSUPPORTED_SASL_MECHANISM) {
    const clause = `it does not offer the mechanism ${mechanism}, only ${listOf([...mechanisms].sort(), 10)}`;
    throw new LinkError(clause, 'Change the mechanism, or use the port of another listener');
  }
  throw new LinkError('this listener takes no SASL login', 'Use the port of a SASL listener, or remove the login');
}

/** Gives the session's lifetime. */
export async function logIn(
  send: Link['send'],
  { mechanism, who, hint, secret, converse }: LoginAttempt,
): Promise<number> {
  await handshake(send, mechanism);
  let lifetime = 0;
  await converse(async (authBytes) => {
    const answer = await send(SaslAuthenticate, { authBytes });
    lifetime = answer.sessionLifetimeMs;
    if (answer.errorCode === CODES.NONE) return answer.authBytes;
    const reason = withoutSecrets(answer.errorMessage, secret ? [secret] : []) || errorName(answer.errorCode);
    throw new LinkError(`it refused ${who} (${reason})`, hint, 'unauthorized');
  });
  return lifetime;
}
