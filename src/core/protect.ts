import type { CheckContext } from './check.ts';
import { about, changeKey, findingKey } from './fields.ts';
import { error, type Loss } from './finding.ts';
import { protectedIn } from './journal/protections.ts';
import { protectedBy } from './ownership.ts';
import type { Change, Finding, ResourceRef } from './plan.ts';
import { describeOrigin } from './source.ts';

/** By protected resource, how to lift the protection. */
function hintsOf({ kinds, desired, base, before: { past }, stillProtected = [] }: CheckContext): Map<string, string> {
  const applied = past.known ? protectedIn(past.value.history) : [];
  const hints = new Map<string, string>();
  const advice = (protect: string): string =>
    `No consent allows this. If it is meant, first lift ${protect} in an apply of its own`;
  for (const resource of [...applied, ...stillProtected, ...protectedBy(kinds, base)])
    hints.set(changeKey(resource), advice('`protect`'));
  for (const resource of protectedBy(kinds, desired))
    hints.set(changeKey(resource), advice(`the \`protect\` at ${describeOrigin(resource.origin)}`));
  return hints;
}

/** The deletions of whole resources, by the name that they are declared under. A principal may lose a grant and stay. */
function deletionsIn({ kinds, desired, changes }: CheckContext): Map<string, Change> {
  const deletions = new Map<string, Change>();
  for (const [{ ownership }, own] of kinds.split(changes.filter(({ action }) => action === 'delete'))) {
    const entries = desired && own.some(({ group }) => group) ? ownership.declared(desired) : [];
    const deleted = new Set(Array.from(entries, (entry) => entry.deleted && entry.name));
    for (const change of own) {
      const { kind, group, undeclared } = change;
      deletions.set(changeKey(change), change);
      if (group !== undefined && (undeclared || deleted.has(group)))
        deletions.set(changeKey({ kind, name: group }), change);
    }
  }
  return deletions;
}

/** Turns every loss of data on a protected resource into an error, and refuses its deletion even if it holds none. */
export function withProtection(context: CheckContext, findings: readonly Loss[]): Loss[] {
  const hints = context.changes.length > 0 ? hintsOf(context) : undefined;
  if (!hints?.size) return [...findings];
  const titleOf = ({ kind, name }: ResourceRef): string => context.kinds.of({ kind }).wording.title(name);
  const refused = new Set<string>();
  const judged = findings.map((finding): Finding => {
    const { code, kind, resource: name, token, formerToken, details = [], ...rest } = finding;
    const hint = code === 'data-loss' ? hints.get(findingKey(finding)) : undefined;
    if (!hint || !kind || name === undefined) return finding;
    refused.add(findingKey(finding));
    const message = `This change could lose data in ${titleOf({ kind, name })}, which is protected`;
    return { ...rest, ...error('protected', message), kind, resource: name, details: [rest.message, ...details], hint };
  });
  for (const [key, change] of deletionsIn(context)) {
    const hint = hints.get(key);
    if (!hint || refused.has(key)) continue;
    const name = key === changeKey(change) ? change.name : (change.group as string);
    const message = `This would delete ${titleOf({ kind: change.kind, name })}, which is protected`;
    judged.push(error('protected', message, { ...about(change), resource: name, hint }));
  }
  for (const change of context.changes) {
    const { kind, name } = change;
    const former = context.kinds.of(change).ownership.replacedBy?.(change);
    if (former === undefined || !hints.has(changeKey({ kind, name: former })) || hints.has(changeKey(change))) continue;
    const message = `This would replace ${titleOf({ kind, name: former })}, which is protected, with one that is not`;
    judged.push(error('protected', message, { ...about(change), hint: `Give ${name} \`protect: true\` too` }));
  }
  return judged;
}
