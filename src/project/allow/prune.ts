// `kplan allow --prune`: removes the consent that has expired, and takes a cluster out of the consent that is spent there.

import { unescape as percentDecode } from 'node:querystring';
import { type Consent, finderOf, termsOf } from '../../core/consent/consents.ts';
import { clusterWords } from '../../core/consent/gate.ts';
import { dayOf } from '../../core/consent/tokens.ts';
import { KplanError, tokenWord, unreadable, warning } from '../../core/finding.ts';
import type { RecordedConsent } from '../../core/journal/record.ts';
import type { Entry, Finding } from '../../core/plan.ts';
import { describeOrigin, describeSource, type Origin } from '../../core/source.ts';
import { type Declaration, patternsOf } from '../../files/declaration.ts';
import { Editor } from '../../files/edit/index.ts';
import { below, nodeAt } from '../../files/edit/location.ts';
import { edited, saveEdits } from '../../files/edit/save.ts';
import { child, entriesOf, itemsOf, type YamlNode } from '../../files/nodes.ts';
import {
  type ConnectionOptions,
  chooseAll,
  type Project,
  type Selection,
  soundProject,
  withCluster,
} from '../project.ts';
import { planProject } from '../run.ts';
import { optionsFor } from '../several.ts';
import type { ConsentEdit } from './add.ts';

/** A consent that is spent on a cluster, and what it may call that cluster. */
export interface SpentOn {
  readonly consent: Consent;
  readonly names: readonly string[];
}

/** The consents that the journal holds a token of. A resource's name may have colons, so each end of it is tried. */
function recorded(consents: readonly Consent[], spent: readonly RecordedConsent[]): Set<Consent> {
  const find = finderOf(consents);
  const found = spent.flatMap(({ subject, lastDay }) => {
    const [code = '', ...parts] = subject.split(':');
    const resources = parts.map((_, end) => percentDecode(parts.slice(0, end).join(':')));
    return resources
      .flatMap((resource) => find({ code, resource }, subject))
      .filter((consent) => termsOf(consent)?.lastDay === lastDay);
  });
  return new Set(found);
}

/** Consent is spent if it allows nothing in the whole plan, and an apply has used it. Only a journal can tell the second. */
async function spentOn(project: Project, options: ConnectionOptions): Promise<SpentOn[]> {
  const [{ plan, provenName }, past] = await withCluster(project, options, (cluster) =>
    Promise.all([planProject(cluster, project, {}, false), cluster.recall?.()]),
  );
  if (past?.known === false && past.why === 'no-answer') throw new KplanError([unreadable('the journal', past)]);
  const history = past?.known && past.value.history.everyLastApplied().length > 0 ? past.value.history : undefined;
  const spent = history?.spent(Date.now()).map(({ consent }) => consent);
  // An error may hide the loss that a consent is for.
  const errors = plan.findings.filter(({ level }) => level === 'error');
  if (errors.length > 0) throw new KplanError(errors);
  const places = new Set(
    plan.findings.flatMap(({ code, source }) => (code === 'spent-token' && source ? describeSource(source) : [])),
  );
  const idle = project.desired.allow.filter(
    ({ origin, varies }) => origin && !varies && places.has(describeOrigin(origin)),
  );
  const names = clusterWords(plan.cluster, provenName);
  return [...(spent ? recorded(idle, spent) : idle)].map((consent) => ({ consent, names }));
}

/** Whether a consent in date may be for this cluster. A name that is no entry's may be its id. */
function mayHaveSpent({ desired, cluster, declaration }: Project, now: number): boolean {
  const others = new Set(declaration.clusters.filter((name) => name !== cluster).map(tokenWord));
  return desired.allow
    .map(termsOf)
    .some((terms) => terms && terms.lastDay >= dayOf(now) && terms.clusters.some((name) => !others.has(name)));
}

/** An `allow` that would be left empty goes too, unless its document has nothing else. */
function removeItems(editor: Editor, items: ReadonlySet<Origin | undefined>): void {
  for (const document of editor.documents) {
    const list = { document, path: ['allow'] };
    const all = itemsOf(nodeAt(list));
    if (!all.some((item) => items.has(item))) continue;
    const isWhole = all.every((item) => items.has(item)) && editor.isWritten(list) && !nodeAt(list)?.anchored;
    if (isWhole && entriesOf(document.root).size > 1) editor.remove(list);
    else for (const [index, item] of all.entries()) if (items.has(item)) editor.remove(below(list, `${index}`));
  }
}

/** Edits the files. Gives what was removed. */
export function removeConsents(
  editor: Editor,
  expired: readonly Consent[],
  spent: readonly SpentOn[],
): (Entry | string)[] {
  const gone = new Map(expired.map(({ origin, value }) => [origin, value]));
  const shrunk: Entry[] = [];
  const byOrigin = new Map<Origin | undefined, SpentOn>();
  for (const { consent, names } of spent) {
    byOrigin.set(consent.origin, { consent, names: [...(byOrigin.get(consent.origin)?.names ?? []), ...names] });
  }
  for (const [
    origin,
    {
      consent: { value },
      names,
    },
  ] of byOrigin) {
    const isSpent = (cluster: string): boolean => names.includes(tokenWord(cluster));
    const location = editor.locationOf(origin);
    if (typeof value === 'string' || value.clusters.every(isSpent)) gone.set(origin, value);
    // Other entries may share a list that has an anchor.
    else if (location && !child(origin as YamlNode, 'clusters')?.anchored) {
      for (const [index, cluster] of value.clusters.entries())
        if (isSpent(cluster)) editor.remove(below(location, 'clusters', `${index}`));
      shrunk.push({ ...value, clusters: value.clusters.filter(isSpent) });
    }
  }
  removeItems(editor, new Set(gone.keys()));
  return [...gone.values(), ...shrunk];
}

/** Without a chosen cluster, it asks each that a consent names. One that cannot be asked keeps its consent. */
export async function pruneConsents(
  declaration: Declaration,
  { cluster: chosen, vars }: Selection,
  given: ConnectionOptions,
): Promise<ConsentEdit> {
  const now = Date.now();
  const isChosen = patternsOf(chosen).length > 0 || [given.bootstrap ?? []].flat().length > 0;
  const clusters = chooseAll(declaration, isChosen || declaration.clusters.length < 2 ? chosen : '*');
  const projects = await Promise.all(clusters.map((cluster) => soundProject(declaration, { cluster, vars })));
  // Without a choice, an address from the environment is no error, and only leaves that cluster's consent in place.
  const options = isChosen ? optionsFor(projects, given) : { ...given, ownAddressOnly: projects.length > 1 };
  const findings: Finding[] = [];
  const spent = projects
    .filter((project) => mayHaveSpent(project, now))
    .map((project) =>
      spentOn(project, options).catch((cause) => {
        if (!(cause instanceof KplanError)) throw cause;
        const { message, hint, source } = cause.findings[0] as Finding;
        const lead = `The consent for ${project.cluster ?? 'the cluster'} is kept, since what is spent there cannot be told`;
        findings.push(warning('not-pruned', `${lead}: ${message}`, { hint, source }));
        return [];
      }),
    );
  const expired = projects
    .flatMap(({ desired }) => desired.allow)
    .filter((consent) => (termsOf(consent)?.lastDay ?? '9') < dayOf(now));
  const editor = new Editor(declaration.files);
  const consents = removeConsents(editor, expired, (await Promise.all(spent)).flat());
  const result = edited(declaration, editor);
  for (const project of projects) await soundProject(result, project);
  return { consents, ...saveEdits(declaration, result), findings };
}
