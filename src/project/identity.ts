import { parseAddresses, showAddress } from '../backends/kafka/address.ts';
import type { ConnectionSettings } from '../backends/kafka/connection.ts';
import type { Cluster } from '../core/backend.ts';
import { fail, KplanError } from '../core/finding.ts';
import { at } from '../core/source.ts';
import { type Declaration, readerFor } from '../files/declaration.ts';
import { given } from '../files/nodes.ts';
import { connectionSettings } from './connection-settings.ts';
import type { ConnectionOptions, Destination, Project } from './project.ts';
import { AMBIENT_ADDRESS, addressTexts } from './shared-variables.ts';

const OUTSIDE_VALUES = /\$\{(?:env|file):[^}]*\}/g;

/** Refuses a cluster with another id than the chosen entry pins, or with one that only another entry pins. */
export function refuseWrongCluster({ declaration, cluster, desired }: Destination, reached: Cluster['reached']): void {
  const { id, address } = reached;
  const expected = desired.cluster?.id;
  if (expected?.value === id) return;
  if (expected) {
    const hint = 'Check the address and --cluster. If the cluster was rebuilt, update its id here';
    fail('wrong-cluster', `${address} is cluster ${id}, not ${cluster} (${expected.value})`, {
      hint,
      ...at(expected.origin),
    });
  }
  for (const [other, { value }] of declaration.clusterEntries) {
    const pin = given(value, 'id');
    if (!pin || readerFor(declaration, { cluster: other, vars: {} }).name(pin) !== id) continue;
    const hint = `Check the address and --cluster. If both entries are this cluster, give ${cluster} the same id`;
    fail('wrong-cluster', `${address} is cluster ${other} (${id}), not ${cluster}`, { hint, ...at(pin) });
  }
}

/** The `${env:…}` and `${file:…}` references that an entry's address comes from. */
function addressReferences(declaration: Declaration, cluster: string | undefined): string[] {
  return addressTexts(declaration, cluster).flatMap((text) => text.match(OUTSIDE_VALUES) ?? []);
}

/** The addresses that the entry gives by itself, without any flag. */
async function ownAddresses(
  { declaration, cluster, vars }: Project,
  used: ConnectionSettings,
  { env, bootstrap: flagged = [] }: ConnectionOptions,
): Promise<string[]> {
  const others = declaration.clusters.flatMap((name) => (name === cluster ? [] : addressReferences(declaration, name)));
  const isShared = (reference: string): boolean =>
    reference === `\${env:${AMBIENT_ADDRESS}}` || others.includes(reference);
  if (addressReferences(declaration, cluster).some(isShared)) return [];
  const overridden = flagged.length > 0 || Object.keys(vars).length > 0;
  const own = overridden ? connectionSettings(declaration, { cluster, vars: {}, env }) : used;
  if (own.bootstrap || !own.properties) return parseAddresses(own.bootstrap ?? [], '`bootstrap`').map(showAddress);
  const { bootstrap } = await (await import('../backends/kafka/login/properties.ts')).readLogin(own.properties, own);
  return parseAddresses(bootstrap ? [bootstrap] : [], own.properties).map(showAddress);
}

/** The chosen entry's name, if its id or its own address shows that this is the cluster that it stands for. */
export async function provenName(
  project: Project,
  { id, address }: Cluster['reached'],
  used: ConnectionSettings,
  options: ConnectionOptions,
): Promise<string | undefined> {
  if (project.desired.cluster?.id?.value === id) return project.cluster;
  try {
    return (await ownAddresses(project, used, options)).includes(address) ? project.cluster : undefined;
  } catch (cause) {
    // A flag stood in for something that the entry lacks here, so the entry has no address of its own.
    if (cause instanceof KplanError) return undefined;
    throw cause;
  }
}
