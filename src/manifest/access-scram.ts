import type { DesiredCredential, DesiredScram, ScramMechanism } from '../model/access.ts';
import { SCRAM_ITERATIONS, SCRAM_MECHANISMS } from '../model/access.ts';
import { given, itemsOf, type YamlNode } from '../model/yaml.ts';
import type { Reader } from './reader.ts';

function readMechanism(node: YamlNode | undefined, reader: Reader): ScramMechanism | undefined {
  if (!node) return 'scram-sha-512';
  const text = reader.text(node)?.trim().toLowerCase().replaceAll('_', '-');
  const mechanism = SCRAM_MECHANISMS.find((name) => name === text);
  if (mechanism || text === undefined) return mechanism;
  return reader.report('schema', `mechanism must be ${SCRAM_MECHANISMS.join(' or ')}`, node);
}

function readIterations(node: YamlNode | undefined, reader: Reader): number | undefined {
  const text = reader.text(node);
  if (!node || text === undefined) return undefined;
  const { least, most } = SCRAM_ITERATIONS;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  return reader.report('schema', `iterations must be a whole number from ${least} to ${most}`, node);
}

export function readScram(node: YamlNode, reader: Reader): DesiredScram {
  const credentials = new Map<ScramMechanism, DesiredCredential>();
  for (const origin of itemsOf(node)) {
    const mechanism = readMechanism(given(origin, 'mechanism'), reader);
    const iterations = readIterations(given(origin, 'iterations'), reader);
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
