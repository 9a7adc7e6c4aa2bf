import type { ClusterReader } from '../core/backend.ts';
import type { Desired } from '../core/desired.ts';
import { type Finding, makePlan, type Plan } from '../core/plan.ts';
import { planCluster } from '../core/planning/plan.ts';
import { findingIdentity } from '../core/planning/standing.ts';
import { sourceOf } from '../core/source.ts';
import { mergeNeeds, type State } from '../core/state.ts';
import { auditPolicy } from '../policy/rules.ts';
import { KINDS } from '../resources/index.ts';
import { planOptions } from './run.ts';

/** What a plan of these files would only count, unless the audit has found it too. */
async function foldedByPlans(
  reader: ClusterReader,
  desired: Desired,
  alreadyRead: State,
  found: readonly Finding[],
): Promise<Finding[]> {
  const { plan } = await planCluster(KINDS, reader, desired, { ...planOptions({}, false, desired), alreadyRead });
  const known = new Set(found.map(findingIdentity));
  return plan.findings.flatMap(({ standing, ...finding }) =>
    standing && !known.has(findingIdentity(finding)) ? finding : [],
  );
}

/** Judges the whole live cluster. `desired` adds its naming and policy, and tells where a resource is declared. */
export async function audit(reader: ClusterReader, desired?: Desired): Promise<Plan> {
  const kinds = KINDS.all.map((kind) => kind.auditing);
  const read = await KINDS.read(reader, mergeNeeds(kinds.map((kind) => kind.needs(desired))));
  const state: State = Object.assign({}, read, ...kinds.map((kind) => kind.sorted?.(read)));
  const audits = await Promise.all(kinds.map((kind) => kind.judge(state, desired, reader)));
  const own = [
    ...audits.flatMap(({ outages = [] }) => outages),
    ...(desired ? auditPolicy(desired, state) : []),
    ...audits.flatMap(({ risks = [] }) => risks),
  ];
  const findings = [...own, ...(desired ? await foldedByPlans(reader, desired, read, own) : [])].map((finding) => {
    const { kind, resource = '', source } = finding;
    const origin = desired && kind && !source ? KINDS.of({ kind }).auditing.originOf?.(resource, desired) : undefined;
    return { ...finding, ...sourceOf(origin) };
  });
  const { id = null, address } = state.cluster.known ? state.cluster.value : {};
  const cluster = { name: desired?.cluster?.name ?? null, id, address };
  return {
    ...makePlan('audit', [], findings, cluster),
    checked: Object.assign({}, ...audits.map(({ checked }) => checked)),
  };
}
