import { contextOf } from '../core/check.ts';
import type { Desired } from '../core/desired.ts';
import { warning } from '../core/finding.ts';
import { groupBy, listAt, valueAt } from '../core/group-by.ts';
import { PLAIN_DIFF } from '../core/kind.ts';
import { type Change, type Field, type Finding, type Plan, refuses } from '../core/plan.ts';
import type { State } from '../core/state.ts';
import { listOf } from '../core/words.ts';
import type { Adoption } from '../files/adopt/adoption.ts';
import { CompanionEdits } from '../files/adopt/companions.ts';
import { type Obstacle, Sharing } from '../files/adopt/sharing.ts';
import { type Choice, type Declaration, parseDeclaration } from '../files/declaration.ts';
import { Editor } from '../files/edit/index.ts';
import { isRewritable, saveEdits } from '../files/edit/save.ts';
import { KINDS } from '../resources/index.ts';
import { resolve } from './resolve.ts';

export interface AdoptRequest extends Choice {
  readonly declaration: Declaration;
  readonly state: State;
  /** The drift to adopt. */
  readonly plan: Plan;
}

/** The files at some point of the adoption, and how they differ from the cluster. */
interface Reading {
  readonly declaration: Declaration;
  readonly desired: Desired;
  readonly changes: readonly Change[];
  readonly errors: readonly Finding[];
  readonly companions?: CompanionEdits;
}

/** A new topic's config follows its entry, and a removed key may uncover an inherited one that must be unset. */
const ROUNDS = 4;
/** How often a batch that does not read back is halved to save its sound part. */
const HALVINGS = 6;

const UNSETTLED: Obstacle = { reason: 'the edited files would still differ', hint: 'Edit the file by hand' };

const subjectOf = (change: Change): string =>
  `${change.kind} ${KINDS.of(change).adopting.subjectOf?.(change) ?? change.name}`;
const identityOf = ({ kind, action, name }: Change): string => `${kind} ${action} ${name}`;
const isEditable = (change: Change, { path }: Field): boolean => path !== KINDS.of(change).adopting.uneditable;
const partsOf = (change: Change): string[] => [
  ...(change.action === 'update' ? [] : [identityOf(change)]),
  ...change.fields.filter((field) => isEditable(change, field)).map(({ path }) => `${identityOf(change)} ${path}`),
];

/** The changes cut down to what is wanted, which is whole subjects, or single fields as `partsOf` names them. */
function selected(changes: readonly Change[], wanted: ReadonlySet<string>): Change[] {
  return changes.flatMap((change) => {
    if (wanted.has(subjectOf(change))) return change;
    const isWanted = ({ path }: Field): boolean => wanted.has(`${identityOf(change)} ${path}`);
    const fields = change.fields.filter((field) => isWanted(field) || !isEditable(change, field));
    return fields.some(isWanted) ? { ...change, fields } : [];
  });
}

class Adopter {
  /** By `identityOf`. */
  readonly obstacles = new Map<string, Obstacle>();
  private readonly request: AdoptRequest;
  /** The other clusters that its edits are for. It may write into the entries that it shares with them. */
  private readonly others: readonly Adopter[];

  constructor(request: AdoptRequest, others: readonly Adopter[] = []) {
    this.request = request;
    this.others = others;
  }

  async read(declaration: Declaration, companions?: CompanionEdits): Promise<Reading> {
    const { desired, findings } = await resolve(declaration, this.request);
    const diff = KINDS.diff(desired, this.request.state, { ...PLAIN_DIFF, listUndeclared: true });
    const breaches = desired.fences?.judge(
      contextOf({ kinds: KINDS, desired, before: this.request.state, changes: [] }),
    );
    const all = [...declaration.findings, ...findings, ...diff.findings, ...(breaches ?? [])];
    const errors = all.filter(({ level }) => level === 'error');
    return { declaration, desired, changes: diff.changes, errors, companions };
  }

  /** Adopts as many of the subjects as read back soundly, and of one that does not, as many of its fields. */
  async adopt(start: Reading, subjects: readonly string[], halvings = HALVINGS): Promise<Reading> {
    const wanted = new Set(subjects);
    const { end, flaw } = await this.attempt(start, wanted);
    if (!flaw) return end;
    if (subjects.length > 1 && halvings > 0) {
      const middle = subjects.length >> 1;
      const half = await this.adopt(start, subjects.slice(0, middle), halvings - 1);
      return this.adopt(half, subjects.slice(middle), halvings - 1);
    }
    const changes = selected(start.changes, wanted);
    for (const change of changes) this.obstacles.set(identityOf(change), flaw);
    const fields = changes.filter(({ action }) => action === 'update').flatMap(partsOf);
    return subjects.length === 1 && fields.length > 1 ? this.adopt(start, fields) : start;
  }

  /** Makes the edits, and then the overrides that the other clusters need beside them. */
  private async attempt(start: Reading, wanted: ReadonlySet<string>): Promise<{ end: Reading; flaw?: Obstacle }> {
    let end = await this.rewrite(start, wanted);
    let flaw = flawOf(start, end);
    for (const other of this.others) {
      end = await other.rewrite(await other.read(end.declaration, end.companions), wanted);
      flaw ??= flawOf(await other.read(start.declaration), end);
    }
    return { end: this.others.length > 0 ? await this.read(end.declaration, end.companions) : end, flaw };
  }

  private async rewrite(start: Reading, subjects: ReadonlySet<string>): Promise<Reading> {
    let reading = start;
    for (let round = 0; round < ROUNDS && newError(start, reading) === undefined; round++) {
      const changes = selected(reading.changes, subjects);
      if (changes.length === 0) break;
      const { files, sources, clusters } = reading.declaration;
      const editor = new Editor(files.filter((_, index) => sources[index] && isRewritable(sources[index])));
      const adoption: Adoption = {
        editor,
        files: new CompanionEdits(reading.declaration, reading.companions),
        sharing: new Sharing(
          reading.desired.cluster?.name,
          clusters,
          this.others.map(({ request }) => request.cluster as string),
        ),
        desired: reading.desired,
        state: this.request.state,
        leave: (change, obstacle) => obstacle && this.obstacles.set(identityOf(change), obstacle),
      };
      for (const [kind, own] of KINDS.split(changes)) kind.adopting.edit(adoption, own);
      const texts = editor.results();
      const { files: companions } = adoption;
      if (texts.size === 0 && !companions.hasGrown) break;
      const byName = new Map([...texts].map(([{ file }, text]) => [file.name, text]));
      const edited = sources.map((source) => ({
        ...source,
        companions: companions.open,
        text: byName.get(source.name) ?? source.text,
      }));
      reading = await this.read(parseDeclaration(edited), companions);
    }
    return reading;
  }
}

function newError(start: Reading, end: Reading): Finding | undefined {
  const known = new Set(start.errors.map(({ message }) => message));
  return end.errors.find(({ message }) => !known.has(message));
}

/** Edits are sound if they bring no error, and no difference from the cluster that was not there before. */
function flawOf(start: Reading, end: Reading): Obstacle | undefined {
  const error = newError(start, end);
  if (error) return { reason: 'the edited files would be in error', hint: error.message };
  const known = new Set(start.changes.flatMap(partsOf));
  const added = end.changes.find((change) => partsOf(change).some((part) => !known.has(part)));
  const hint = 'A profile may be giving it settings or grants that the cluster lacks. Declare it by hand';
  return added && { reason: `the edited files would plan to ${added.action} ${added.kind} ${added.name}`, hint };
}

function notAdopted(change: Change, { reason, hint }: Obstacle): Finding {
  const { kind, name: resource, source, sentence, action, fields } = change;
  const left =
    sentence ?? (action === 'update' ? listOf(fields.map(({ path }) => KINDS.of(change).wording.field(path))) : 'it');
  return warning('not-adopted', `Did not adopt ${left}: ${reason}`, { kind, resource, hint, source });
}

/** A live value can break the policy or another rule, which is better learnt now than from the next plan. */
function newRefusals(start: Reading, end: Reading, before: State): Finding[] {
  const refusals = ({ desired, changes }: Reading): Finding[] =>
    KINDS.validity(contextOf({ kinds: KINDS, desired, before, changes })).filter(refuses);
  const identity = ({ code, resource, message }: Finding): string => `${code} ${resource} ${message}`;
  const found = refusals(end);
  const known = new Set(found.length > 0 ? refusals(start).map(identity) : []);
  return found
    .filter((finding) => !known.has(identity(finding)))
    .map((finding) => ({ ...finding, level: 'warning', message: `The next plan will be refused: ${finding.message}` }));
}

/** Each part of a change, with what another cluster must have to share its edit. A name may hold a variable, so its line counts. */
function liveValuesOf(change: Change): { part: string; value: string }[] {
  const { kind, action, name, source, fields } = change;
  if (action !== 'update') return [{ part: subjectOf(change), value: identityOf(change) }];
  return fields.map(({ path, before }) => ({
    part: `${identityOf(change)} ${path}`,
    value: JSON.stringify([kind, source ?? name, path, before]),
  }));
}

/** What several clusters can adopt in one edit: the drift that all of them have, and undeclared resources that some have. */
function sharedDrift(requests: readonly AdoptRequest[]): { sharers: AdoptRequest[]; wanted: string[] }[] {
  const holders = new Map<string, AdoptRequest[]>();
  for (const request of requests.length > 1 ? requests : [])
    for (const { value } of request.plan.changes.flatMap(liveValuesOf)) listAt(holders, value).push(request);
  const sharersOf = (value: string): AdoptRequest[] => [...new Set(holders.get(value))];
  const keyOf = (value: string): string => JSON.stringify(sharersOf(value).map(({ cluster }) => cluster));
  const shared = new Map<string, { sharers: AdoptRequest[]; wanted: string[] }>();
  for (const request of requests) {
    for (const [subject, changes] of groupBy(request.plan.changes, subjectOf)) {
      const values = changes.flatMap(liveValuesOf);
      // A whole subject takes all its changes along, so the same clusters must have each.
      const isUniform = new Set(values.map(({ value }) => keyOf(value))).size === 1;
      const fewest = changes.every(({ undeclared }) => undeclared) ? 2 : requests.length;
      for (const { part, value } of values) {
        const sharers = sharersOf(value);
        if (sharers[0] !== request || sharers.length < fewest || (part === subject && !isUniform)) continue;
        valueAt(shared, keyOf(value), () => ({ sharers, wanted: [] })).wanted.push(part);
      }
    }
  }
  return [...shared.values()];
}

/**
 * Writes the live values of each cluster in turn into the files, which all requests share. Each plan comes back with its
 * patch, which builds on those before it, and a finding for each thing left.
 */
export async function adoptDrift(requests: readonly AdoptRequest[]): Promise<Plan[]> {
  let { declaration } = requests[0] as AdoptRequest;
  const save = (end: Reading): string => {
    const { patch } = saveEdits(declaration, end.declaration);
    declaration = end.declaration;
    return patch + (end.companions?.save() ?? '');
  };
  let sharedPatch = '';
  for (const { sharers, wanted } of sharedDrift(requests)) {
    const [first, ...others] = sharers as [AdoptRequest, ...AdoptRequest[]];
    const adopter = new Adopter(
      first,
      others.map((other) => new Adopter(other)),
    );
    sharedPatch += save(await adopter.adopt(await adopter.read(declaration), [...new Set(wanted)]));
  }
  const plans: Plan[] = [];
  for (const request of requests) {
    const { plan } = request;
    const adopter = new Adopter(request);
    const subjects = new Set(plan.changes.map(subjectOf));
    const start = await adopter.read(declaration);
    const end = await adopter.adopt(start, [...subjects]);
    const patch = (plans.length === 0 ? sharedPatch : '') + save(end);
    const original = sharedPatch ? await adopter.read(request.declaration) : start;
    const left = end.changes
      .filter((change) => subjects.has(subjectOf(change)))
      .map((change) => notAdopted(change, adopter.obstacles.get(identityOf(change)) ?? UNSETTLED));
    const findings = [...plan.findings, ...left, ...newRefusals(original, end, request.state)];
    plans.push({ ...plan, findings, patch });
  }
  return plans;
}
