import type { Check } from '../core/check.ts';
import type { Desired } from '../core/desired.ts';
import { note } from '../core/finding.ts';
import type { KindName } from '../core/kind.ts';
import type { Finding } from '../core/plan.ts';
import { at, describeOrigin } from '../core/source.ts';
import type { State } from '../core/state.ts';
import { count } from '../core/words.ts';
import { shortlister } from '../files/globs.ts';
import {
  type FactPath,
  type Facts,
  type Judged,
  type Judging,
  levelOf,
  type PolicyHooks,
  type Rule,
  type RuleSubject,
  reaches,
  variableOf,
} from './index.ts';
import { judgeNames } from './naming.ts';

/** The path of a file in the policy's own folder, or in one above it. */
const BESIDE_POLICY = /^(?:\.\.\/)*[^/]*$/;

function valueAt(facts: Facts, path: FactPath): unknown {
  const step = (from: unknown, key: string | undefined): unknown => {
    if (key === undefined) return from;
    return from instanceof Map ? from.get(key) : (from as Record<string, unknown> | null | undefined)?.[key];
  };
  return path.reduce(step, facts);
}

/** The values that the rule looked at, so that nobody has to work out what profiles and defaults came to. */
function evidence(rule: Rule, facts: Facts, { spell, inheritedFields }: PolicyHooks): string[] {
  const lines = rule.reads.flatMap((path) => {
    const [variable, field, key] = path;
    const value = valueAt(facts, path);
    if (
      field === undefined ||
      (variable === variableOf(rule.kind) && !spell) ||
      value instanceof Map ||
      !(variable in facts)
    )
      return [];
    const name = key === undefined ? `${variable}.${field}` : `${variable}.${field}['${key}']`;
    if (value === undefined) return `${name} is ${inheritedFields?.includes(field) ? 'not known' : 'not set'}`;
    if (Array.isArray(value)) return `${name} is [${value.join(', ')}]`;
    return `${name} is ${typeof value === 'string' ? `"${value}"` : spell?.(key ?? '', String(value))}`;
  });
  return [...new Set(lines)];
}

function breach(
  rule: Rule,
  { what, resource, kind = rule.kind as KindName }: Judged,
  verdict: false | string,
  details: string[],
): Omit<Finding, 'level'> {
  const place = describeOrigin(rule.origin);
  const reason = rule.message ?? `${rule.expression.trim().replace(/\s+/g, ' ')} must hold`;
  const about = { code: 'policy', kind, resource } as const;
  if (verdict === false) {
    return {
      ...about,
      message: `${what} breaks the rule ${rule.name}: ${reason}`,
      details,
      hint: `The rule is at ${place}`,
    };
  }
  return {
    ...about,
    message: `${what} cannot be shown to meet the rule ${rule.name}: ${reason}`,
    details: [...details, verdict],
    hint: `Declare what the rule reads, or have the rule at ${place} test for it first, with has() or \`in\``,
  };
}

function reads(rule: Rule, variable: string): boolean {
  return rule.reads.some(([name]) => name === variable);
}

function sharedFacts({ desired, policy }: Judging, { origin }: Judged): Facts {
  return { cluster: desired.cluster?.name ?? '', source: origin && policy.sourceFacts(origin.file) };
}

function lacksCluster(rule: Rule, facts: Facts, { inheritedFields }: PolicyHooks): boolean {
  const isLive = ([variable, field = '']: FactPath) => variable === 'live' || inheritedFields?.includes(field);
  return rule.reads.some((path) => isLive(path) && valueAt(facts, path) === undefined);
}

function judgeResources(kind: RuleSubject, hooks: PolicyHooks, judging: Judging): Finding[] {
  const rules = judging.policy.rules.filter((rule) => rule.kind === kind);
  const rulesFor = shortlister(rules, ({ match }) => match);
  const findings: Finding[] = [];
  const postponed = new Map<Rule, number>();
  for (const judged of rules.length > 0 ? hooks.resources(judging) : []) {
    const facts = Object.assign(judged.facts(), sharedFacts(judging, judged));
    for (const rule of rulesFor(judged.names)) {
      // What no file declares has no source to judge.
      if (!reaches(rule, judged.names) || (!judged.origin && reads(rule, 'source'))) continue;
      const verdict = rule.evaluate(facts);
      if (verdict === true) continue;
      if (!judging.after.cluster.known && lacksCluster(rule, facts, hooks)) {
        postponed.set(rule, (postponed.get(rule) ?? 0) + 1);
        continue;
      }
      const finding = breach(rule, judged, verdict, evidence(rule, facts, hooks));
      findings.push({ ...finding, level: levelOf(rule, judged.isNew), ...at(judged.causeOf?.(rule) ?? judged.origin) });
    }
  }
  for (const [{ name, origin }, left] of postponed) {
    const message = `The rule ${name} needs a cluster to judge ${count(left, kind)}, so a plan will do that`;
    findings.push(note('policy', message, at(origin)));
  }
  return findings;
}

/** A rule stops a removal only if it would refuse the file whatever the resource's shape. */
function verdictOnRemoval(rule: Rule, known: object, shared: Facts): boolean | string {
  const variable = variableOf(rule.kind);
  const open = rule.reads.flatMap(([name, field]) => (name === variable && field && !(field in known) ? field : []));
  // CEL's `&&` and `||` pass over an error if their other side settles the result.
  const get = (): never => {
    throw new Error('This does not bear on a removal');
  };
  const throwing = Object.fromEntries(open.map((field) => [field, { get, enumerable: true }]));
  const verdict = rule.evaluate({ ...shared, [variable]: Object.defineProperties({ ...known }, throwing) });
  return typeof verdict === 'string' && (open.length > 0 || reads(rule, 'live')) ? true : verdict;
}

/** Only a rule that reads `source` says who may do a thing. To remove what breaks any other rule is to obey it. */
function judgeRemovals(kind: RuleSubject, hooks: PolicyHooks, judging: Judging): Finding[] {
  const { desired, policy, changes } = judging;
  const rules = policy.rules.filter((rule) => rule.kind === kind && reads(rule, 'source'));
  if (rules.length === 0) return [];
  // Pruning that is set beside the policy is the work of its authors, and is not judged.
  const { origin: managed } = desired.manage;
  const pruner = managed && !BESIDE_POLICY.test(policy.sourceFacts(managed.file).path) ? managed : undefined;
  const deletions = changes.filter((change) => change.kind === kind && change.action === 'delete');
  const rulesFor = shortlister(rules, ({ match }) => match);
  return hooks.removals(deletions, judging, pruner).flatMap((removal) => {
    const facts = sharedFacts(judging, removal);
    return rulesFor(removal.names).flatMap((rule): Finding | [] => {
      const verdict = !removal.origin || !reaches(rule, removal.names) || verdictOnRemoval(rule, removal.known, facts);
      if (verdict === true) return [];
      const finding = breach(rule, removal, verdict, evidence(rule, facts, hooks));
      return { ...finding, level: levelOf(rule, false), ...at(removal.origin) };
    });
  });
}

function judge(judging: Judging): Finding[] {
  const kinds = [...judging.policy.kinds];
  return [
    ...judgeNames(judging),
    ...kinds.flatMap(([kind, hooks]) => judgeResources(kind, hooks, judging)),
    ...kinds.flatMap(([kind, hooks]) => judgeRemovals(kind, hooks, judging)),
  ];
}

/** Naming and the rules, on everything declared as the plan would leave it, and on what the plan removes. */
export const checkPolicy: Check = ({ desired, base, before, after, changes }) =>
  desired?.policy ? judge({ desired, base, policy: desired.policy, before, after, changes, asFound: false }) : [];

/** Naming and the rules, on everything that the cluster holds, declared or not. */
export function auditPolicy(desired: Desired, state: State): Finding[] {
  const { policy } = desired;
  return policy ? judge({ desired, policy, before: state, after: state, changes: [], asFound: true }) : [];
}
