// `kplan allow`: writes the consent that blocked plans ask for into the files that hold the edits.

import { countLeading } from '../../core/bisect.ts';
import { entryLines } from '../../core/consent/block.ts';
import { type Consent, finderOf, termsOf } from '../../core/consent/consents.ts';
import { allBut, entriesFor } from '../../core/consent/entries.ts';
import { dayOf, parseToken } from '../../core/consent/tokens.ts';
import { error, fail, KplanError, withDetail } from '../../core/finding.ts';
import { groupBy, listAt, mapAt, valueAt } from '../../core/group-by.ts';
import { type Entry, type Finding, type Plan, refuses } from '../../core/plan.ts';
import { faultsOf } from '../../core/planning/plan.ts';
import { sourceOf } from '../../core/source.ts';
import { type Declaration, readerFor } from '../../files/declaration.ts';
import { Editor } from '../../files/edit/index.ts';
import { below, type YamlDocument, type YamlLocation } from '../../files/edit/location.ts';
import { edited, type Saved, saveEdits } from '../../files/edit/save.ts';
import { child, type YamlNode } from '../../files/nodes.ts';
import { isHere } from '../../files/per-cluster.ts';
import { KINDS } from '../../resources/index.ts';
import { type Project, type Selection, soundProject } from '../project.ts';

/** A plan, and the files as its cluster sees them. */
interface ClusterPlan {
  readonly project: Project;
  readonly plan: Plan;
}

export interface ConsentEdit extends Saved {
  /** What was added or removed. Where an entry only grew or shrank, this is the part that came or went. */
  readonly consents: (Entry | string)[];
  readonly findings: Finding[];
}

/** The blocked findings that the files do not allow yet. A saved plan may be older than the consent for it. */
function unallowed({ project, plan }: ClusterPlan): Finding[] {
  const find = finderOf(project.desired.allow);
  return plan.findings.filter((finding) => {
    const token = finding.level === 'blocked' && parseToken(finding.token ?? '');
    const given = token ? find(finding, token.subject).map(termsOf) : [];
    return token && !given.some((terms) => terms?.lastDay === token.lastDay && terms.clusters.includes(token.cluster));
  });
}

/** Why no consent can be written from this plan. */
function obstaclesIn({ findings }: Plan, now: number): Finding[] {
  const faults = findings.filter((finding) => refuses(finding) && entriesFor([finding]).length === 0);
  if (faults.length > 0 || entriesFor(findings).every(({ until }) => until >= dayOf(now))) return faults;
  const hint = 'Make a new plan and review it';
  return [error('stale-plan', 'The consent that this plan asks for has expired', { hint })];
}

/** Finds the document for a finding's consent. What is pruned was edited nowhere, so its consent goes beside `manage`. */
function documentFinder(editor: Editor, project: Project): (finding: Finding) => YamlDocument {
  const reader = readerFor(project.declaration, project);
  const here = editor.documents.filter(({ root }) => root && isHere(root, reader));
  const byFile = groupBy(here, ({ file }) => file.file.name);
  const withAllow = new Map<YamlDocument[], YamlDocument | null>();
  return ({ source = sourceOf(project.desired.manage.origin).source }) => {
    const documents = (source ? byFile.get(source.file) : here) ?? [];
    const begun = source ? countLeading(documents, ({ root }) => (sourceOf(root).source?.line ?? 0) <= source.line) : 0;
    return (
      valueAt(withAllow, documents, () => documents.find(({ root }) => child(root, 'allow')) ?? null) ??
      documents[begun - 1] ??
      documents[0] ??
      fail('input', `The edit to allow is in ${source?.file}, which is not among these files`, {
        hint: 'Run this in the folder where the plan was made, and with the same paths',
      })
    );
  };
}

/** An entry that ends somewhat sooner will do, so that clusters can be allowed on different days. */
function endsInTime(entry: Entry, wanted: Entry, now: number): boolean {
  return entry.until <= wanted.until && entry.until >= dayOf((now + Date.parse(wanted.until)) / 2);
}

const SIDES = ['clusters', 'resources'] as const;

/** What an entry must share with a wanted one to grow on this side, apart from its last day. */
const likeness = (side: (typeof SIDES)[number], entry: Entry): string => side + allBut(side, { ...entry, until: '' });

/**
 * Gives a function that adds to an entry of the document that then stands for the wanted tokens and no further one, or
 * else adds an entry.
 */
function writerOf(
  editor: Editor,
  consents: readonly Consent[],
  now: number,
): (to: YamlDocument, wanted: Entry) => void {
  const alike = new Map<YamlDocument, Map<string, { entry: Entry; location: YamlLocation }[]>>();
  for (const { value: entry, origin, varies } of consents) {
    const location = editor.locationOf(origin);
    // A variable may give an entry another meaning on each cluster, so one that has any is left as it is.
    if (typeof entry === 'string' || varies || !location) continue;
    for (const side of SIDES.filter((each) => !child(origin as YamlNode, each)?.anchored))
      listAt(mapAt(alike, location.document), likeness(side, entry)).push({ entry, location });
  }
  // An entry that grew on both sides would stand for more than was asked.
  const grown = new Set<Entry>();
  return (document, wanted) => {
    for (const side of SIDES) {
      const names = new Set(wanted[side]);
      for (const { entry, location } of alike.get(document)?.get(likeness(side, wanted)) ?? []) {
        // What an entry names already and does not allow is spent.
        if (grown.has(entry) || !endsInTime(entry, wanted, now) || entry[side].some((one) => names.has(one))) continue;
        editor.append(below(location, side), wanted[side]);
        grown.add(entry);
        return;
      }
    }
    editor.appendLines({ document, path: ['allow'] }, new Map(Object.entries(wanted)), entryLines(wanted));
  };
}

/** Allows the losses that block these plans of one declaration, in the fewest entries. It writes all files or none. */
export async function allowLosses(
  declaration: Declaration,
  given: readonly Plan[],
  { reason, vars, now = Date.now() }: Pick<Selection, 'vars'> & { readonly reason: string; readonly now?: number },
): Promise<ConsentEdit> {
  if (reason.trim() === '') fail('usage', 'The reason is blank', { hint: 'Say why the loss is accepted' });
  const usable = given.filter((plan) => obstaclesIn(plan, now).length === 0);
  const findings = given.flatMap((plan) => {
    const remark = given.length > 1 ? `No consent was written for cluster ${plan.cluster.name}` : undefined;
    return obstaclesIn(plan, now).map((finding) => withDetail(finding, remark));
  });
  if (usable.length === 0 && findings.length > 0) throw new KplanError(findings);
  const plans = await Promise.all(
    usable.map(async (plan) => ({
      plan,
      project: await soundProject(declaration, {
        cluster: plan.cluster.name ?? undefined,
        vars: { ...plan.recheck?.vars, ...vars },
      }),
    })),
  );
  const editor = new Editor(declaration.files);
  const losses = plans.flatMap((each) => {
    const documentOf = documentFinder(editor, each.project);
    return unallowed(each).map((finding) => ({ finding, document: documentOf(finding) }));
  });
  const write = writerOf(editor, plans[0]?.project.desired.allow ?? [], now);
  const consents = [...groupBy(losses, ({ document }) => document)].flatMap(([document, own]) => {
    const entries = entriesFor(
      own.map(({ finding }) => finding),
      reason.trim(),
    );
    for (const entry of entries) write(document, entry);
    return entries;
  });
  const result = edited(declaration, editor);
  for (const { project } of plans) {
    // The file with the edit may be a team's, and the loss another's.
    const faults = await faultsOf(KINDS, (await soundProject(result, project)).desired, now);
    const breaches = faults.filter(({ code, level }) => code === 'fence' && level === 'error');
    if (breaches.length > 0) throw new KplanError(breaches.map(({ source, excerpt, ...breach }) => breach));
  }
  return { consents, ...saveEdits(declaration, result), findings };
}
