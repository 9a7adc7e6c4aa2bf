import { changeKey } from '../core/fields.ts';
import type { Change, Finding, Plan } from '../core/plan.ts';
import { worstFirst } from './findings.ts';

/** A resource or a group of changes on one cluster, with all that a plan says of it. Or else one finding alone. */
export interface Item {
  /** Given only in a report on several clusters. */
  readonly cluster?: string;
  readonly kind?: Change['kind'];
  readonly name?: string;
  readonly changes: Change[];
  readonly findings: Finding[];
  metadata?: Change;
}

export function isAlone({ changes, metadata }: Item): boolean {
  return changes.length === 0 && !metadata;
}

export function clusterName({ cluster }: Plan): string {
  return cluster.name ?? cluster.address ?? cluster.id ?? 'unnamed';
}

/** The name that items and findings of this plan go by, where a report must tell clusters apart. */
export function clusterAmong(plan: Plan, plans: readonly Plan[]): string | undefined {
  return plans.length > 1 ? clusterName(plan) : undefined;
}

/** A finding, with its cluster in a report on several. */
export interface Located {
  readonly cluster?: string;
  readonly finding: Finding;
}

export function locatedFindings(plans: readonly Plan[]): Located[] {
  return plans.flatMap((plan) => plan.findings.map((finding) => ({ cluster: clusterAmong(plan, plans), finding })));
}

export function shownFindings({ findings }: Plan, unfold: boolean): Finding[] {
  return worstFirst(findings.filter(({ standing }) => unfold || !standing));
}

export function findingItem(finding: Finding, cluster: string | undefined): Item {
  return { cluster, kind: finding.kind, name: finding.resource, changes: [], findings: [finding] };
}

function itemsOfPlan(plan: Plan, cluster: string | undefined, unfold: boolean): Item[] {
  const items = new Map<string, Item>();
  const owners = new Map<string, Item>();
  const itemOf = (change: Change): Item => {
    const { kind, group, name } = change;
    // A group can hold changes of several kinds.
    const key = group ?? changeKey(change);
    const item = items.get(key) ?? { cluster, kind, name: group ?? name, changes: [], findings: [] };
    items.set(key, item);
    owners.set(`${kind} ${group ?? name}`, item).set(changeKey(change), item);
    return item;
  };
  for (const change of plan.changes) itemOf(change).changes.push(change);
  for (const metadata of plan.metadata ?? []) (items.get(metadata.name) ?? itemOf(metadata)).metadata = metadata;
  const alone: Item[] = [];
  for (const finding of shownFindings(plan, unfold)) {
    const owner = owners.get(`${finding.kind} ${finding.resource}`);
    if (owner) owner.findings.push(finding);
    else alone.push(findingItem(finding, cluster));
  }
  return [...items.values(), ...alone];
}

/** Gathers changes by group, and hands each finding to the change or group that it is about. */
export function reportItems(plans: readonly Plan[], unfold: boolean): Item[] {
  return plans.flatMap((plan) => itemsOfPlan(plan, clusterAmong(plan, plans), unfold));
}
