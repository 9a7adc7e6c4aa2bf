import { LinkError, UnreadableError } from '../failure.ts';
import { certificateFailure, networkFailure, type SocketError } from '../socket-failure.ts';
import { MalformedError } from './protocol/decode.ts';

/** How far a connection got: the socket, the TLS handshake, Kafka's first answer, the login, and then work. */
export type LinkStage = 'socket' | 'tls' | 'hello' | 'login' | 'open';

export interface Circumstances {
  readonly stage: LinkStage;
  readonly tls: boolean;
  readonly clientCertificate: boolean;
  readonly sasl: boolean;
  readonly greeting: Buffer | undefined;
}

const USE_TLS = 'Set `tls: true` on the cluster, or security.protocol to SSL or SASL_SSL';
const NO_TLS = 'Use the port of a TLS listener, or turn TLS off';
const CLIENT_CERTIFICATE = 'Give `tls.cert` and `tls.key`, or ssl.keystore.location, from a CA that the broker trusts';
const TLS_RECORDS = [0x15, 0x16];

function duringTls(error: SocketError, { clientCertificate }: Circumstances): LinkError {
  const { code = '', message, reason } = error;
  const distrusted = certificateFailure(error, 'broker');
  if (distrusted) return distrusted;
  if (/ALERT_.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    const clause = clientCertificate ? `refused the client certificate (${reason})` : 'requires a client certificate';
    return new LinkError(`the broker ${clause}`, CLIENT_CERTIFICATE);
  }
  if (code === 'ETIMEDOUT') return new LinkError('the TLS handshake timed out; the port may be plaintext', NO_TLS);
  if (/ECONNRESET|EPIPE|WRONG_VERSION_NUMBER|PACKET_LENGTH/.test(code)) {
    return new LinkError('it did not answer the TLS handshake, so the port is probably plaintext', NO_TLS);
  }
  return new LinkError(`the TLS handshake failed (${reason ?? message})`);
}

function beforeFirstAnswer(error: SocketError, { tls, greeting, clientCertificate }: Circumstances): LinkError {
  if (!tls && TLS_RECORDS.includes(greeting?.[0] ?? 0)) {
    return new LinkError('the port expects TLS, and this connection is plaintext', USE_TLS);
  }
  if (error instanceof MalformedError) {
    const what = greeting?.toString('latin1').startsWith('HTTP/') ? 'it speaks HTTP' : 'it answered';
    return new LinkError(`${what}, not as a Kafka broker`, "Use the port of one of the broker's listeners");
  }
  if (error.code === 'ETIMEDOUT') {
    return new LinkError('it took the connection and then timed out', 'Check that this is a running Kafka broker');
  }
  if (!tls) return new LinkError('it closed the connection without an answer; the port may expect TLS', USE_TLS);
  const cause = clientCertificate ? 'not trust the client certificate' : 'require a client certificate';
  return new LinkError(`it closed the connection after the TLS handshake; it may ${cause}`, CLIENT_CERTIFICATE);
}

/** Says what a socket's or the decoder's error means at that stage. */
export function diagnose(thrown: unknown, circumstances: Circumstances): LinkError {
  if (thrown instanceof LinkError) return thrown;
  const error = (thrown as SocketError).errors?.[0] ?? (thrown as SocketError);
  const { stage, sasl } = circumstances;
  if (stage === 'socket') return networkFailure(error, 'broker');
  // Under TLS 1.3, a broker judges the client's certificate after the client has finished its handshake.
  if (stage === 'tls' || (stage === 'hello' && error.code?.startsWith('ERR_SSL')))
    return duringTls(error, circumstances);
  if (stage === 'hello') return beforeFirstAnswer(error, circumstances);
  if (error instanceof MalformedError) return new UnreadableError(`its answer cannot be read: ${error.message}`);
  if (error.code === 'ETIMEDOUT') return new LinkError(error.message, 'Raise --timeout if the cluster is only slow');
  if (stage === 'login' && !sasl) {
    return new LinkError(
      'it closed the connection at the first request, as a listener that expects a SASL login does',
      'Set `sasl` on the cluster, or pass --command-config',
    );
  }
  return new LinkError(/ECONNRESET|EPIPE/.test(error.code ?? '') ? 'the connection was lost' : error.message);
}
