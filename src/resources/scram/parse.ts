import type { Desired } from '../../core/desired.ts';
import type { ParseContext } from '../../core/kind.ts';
import { given, itemsOf, type YamlNode } from '../../files/nodes.ts';
import type { Reader } from '../../files/reader.ts';
import { refuseIfDeleted, userOf } from '../acl/index.ts';
import {
  type DesiredCredential,
  type DesiredScram,
  SCRAM_ITERATIONS,
  SCRAM_MECHANISMS,
  type ScramMechanism,
} from './credential.ts';

function readMechanism(node: YamlNode | undefined, reader: Reader): ScramMechanism | undefined {
  if (!node) return 'scram-sha-512';
  const text = reader.text(node)?.trim().toLowerCase().replaceAll('_', '-');
  const mechanism = SCRAM_MECHANISMS.find((name) => name === text);
  if (mechanism || text === undefined) return mechanism;
  return reader.report('schema', `mechanism must be ${SCRAM_MECHANISMS.join(' or ')}`, node);
}

function readScram(node: YamlNode, reader: Reader): DesiredScram {
  const { least, most } = SCRAM_ITERATIONS;
  const credentials = new Map<ScramMechanism, DesiredCredential>();
  for (const origin of itemsOf(node)) {
    const mechanism = readMechanism(given(origin, 'mechanism'), reader);
    const iterations = reader.integer(given(origin, 'iterations'), 'iterations', least, most);
    const written = given(origin, 'password');
    const password = written
      ? reader.secret(written, 'A SCRAM password')
      : reader.report('schema', 'This credential has no password', origin, 'Add password: "${env:NAME}"');
    const first = mechanism && credentials.get(mechanism);
    if (first) reader.duplicate(`The ${mechanism} credential`, first.origin, origin);
    else if (mechanism && password) credentials.set(mechanism, { origin, iterations, password });
  }
  return { origin: node, credentials };
}

export function parseScram({ reader, earlier: { access } }: ParseContext): Pick<Desired, 'scram'> {
  const scram = new Map<string, DesiredScram>();
  for (const { principal, body } of access.entries) {
    const [node, user] = [given(body, 'scram'), userOf(principal)];
    if (!node) continue;
    const first = scram.get(user ?? '');
    if (user === undefined || user === '*')
      reader.report('schema', `${principal} is not one user, so it cannot have a credential`, node);
    else if (first) reader.duplicate(`The scram entry of ${principal}`, first.origin, node);
    else scram.set(user, readScram(node, reader));
    refuseIfDeleted(access, principal, 'a credential', node, reader);
  }
  return { scram };
}
