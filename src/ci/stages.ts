import { fail } from '../core/finding.ts';
import { at } from '../core/source.ts';
import type { Declaration } from '../files/declaration.ts';
import { given, scalarsIn, type YamlNode } from '../files/nodes.ts';
import { sharedVariables } from '../project/shared-variables.ts';
import { clusterId, suffixOf } from './cluster-id.ts';

/** A cluster's place in a pipeline. */
export interface Stage {
  /** Absent where the files declare no cluster. */
  readonly name: string | undefined;
  readonly id: string;
  readonly environment: string;
  /** Ends the names of its settings. A lone cluster needs none. */
  readonly suffix: string;
  /** The stages that come before it, directly or through others. */
  readonly earlier: readonly Stage[];
  /** Whether its entry has no address. */
  readonly needsAddress: boolean;
  /** The variables that its entry reads: for the brokers, the registry and Connect. */
  readonly logins: readonly LoginVariable[];
}

export interface LoginVariable {
  readonly variable: string;
  /** The name to store it under. */
  readonly stored: string;
  /** Whether other entries read an address or a secret from it too, so that only `stored` is known to be this one's. */
  readonly isShared: boolean;
}

/** GitHub stores no secret under another name, and sets those that start with GITHUB_ itself. */
const STORABLE_REFERENCE = /(?<!\$)\$\{env:(?!GITHUB_)([A-Za-z_]\w*)\}/g;
/** A job's inputs are trimmed, and are one line each. */
const UNFIT_NAME = /^\s|\s$|^$|[\p{C}\p{Zl}\p{Zp}]/u;

function variablesIn(node: YamlNode): string[] {
  return scalarsIn(node).flatMap(({ text }) =>
    Array.from(text.matchAll(STORABLE_REFERENCE), (match) => match[1] as string),
  );
}

/** In the order of applies. */
export function stagesOf(declaration: Declaration): Stage[] {
  const { clusters, clusterEntries, order } = declaration;
  const shared = sharedVariables(declaration);
  const alone = { environment: 'kafka', suffix: '', earlier: [] };
  if (clusters.length === 0) return [{ ...alone, name: undefined, id: 'kafka', needsAddress: true, logins: [] }];
  const stages: Stage[] = [];
  for (const [name, before] of order) {
    const entry = clusterEntries.get(name);
    if (UNFIT_NAME.test(name)) {
      const hint = 'Take the control characters, and the spaces at either end, out of it';
      fail('cluster', `A pipeline cannot name the cluster ${JSON.stringify(name)}`, { hint, ...at(entry?.key) });
    }
    const id = clusterId(name, clusters);
    const earlier = stages.filter((stage) => before.has(stage.name as string));
    const place = clusters.length === 1 ? alone : { environment: `kafka-${id}`, suffix: suffixOf(id), earlier };
    const loginOf = (variable: string): LoginVariable => {
      const isShared = shared.includes(variable);
      return {
        variable,
        stored: variable + (!isShared && variable.endsWith(place.suffix) ? '' : place.suffix),
        isShared,
      };
    };
    stages.push({
      ...place,
      name,
      id,
      needsAddress: !given(entry?.value, 'bootstrap'),
      logins: [...new Set(entry ? variablesIn(entry.value) : [])].map(loginOf),
    });
  }
  return stages;
}
