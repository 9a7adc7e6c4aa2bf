import { groupBy } from '../core/group-by.ts';
import { type Change, type Command, type Field, type Finding, type Plan, refuses, type Source } from '../core/plan.ts';
import { count, sum } from '../core/words.ts';
import { KINDS } from '../resources/index.ts';
import { fieldLines, metadataLines, seriesOf } from './fields.ts';
import { findingLines, nounOf } from './findings.ts';
import { clustersPhrase, type Fold, foldItems, namesIn, seriesKey, sharedFindings, takesUnread } from './fold.ts';
import { type Item, isAlone, reportItems } from './items.ts';
import { indent, type Look, wrapList } from './paint.ts';
import { printable, printableLine } from './printable.ts';
import { changeName, remarks, sign } from './titles.ts';

/** Lines that belong together, with the changes and findings that they stand for. */
export interface Block {
  readonly lines: readonly string[];
  readonly changes: readonly Change[];
  readonly findings: readonly Finding[];
  readonly hasMetadata?: boolean;
}

interface Drawing extends Look {
  readonly command: Command;
  /** Something in the plan needs consent, and what does not should leave it room. */
  readonly isBlocked?: boolean;
}

const SOURCE_COLUMN = 62;
/** How many lines a block gives to the names of its resources, and where the others are. */
const NAMES = {
  pasted: [1, ', all named at the end'],
  few: [1, ' (--unfold names them)'],
  some: [12, ' (--unfold names them)'],
  all: [Infinity, ''],
} as const;
type Listing = keyof typeof NAMES;

function listingOf([{ changes, findings }]: Fold, { command, isBlocked }: Drawing): Listing {
  if (findings.some(({ level, token }) => level === 'blocked' && token !== undefined)) return 'pasted';
  const isPlainEdit = changes[0]?.action === 'update' && !findings.some((one) => one.allowed || refuses(one));
  if (isBlocked && isPlainEdit && changes[0]?.group === undefined) return 'few';
  // What drift finds missing was deleted, and no deletion goes unnamed.
  return command === 'drift' && changes.some(({ action }) => action === 'create') ? 'all' : 'some';
}

const lineOf = (source: Source | undefined): string => (source ? `${source.file}:${source.line}` : '');

/** The first line that has a part in every one of these, such as a profile's. Or else one line, and a count. */
function sharedPlace(sources: readonly (readonly (Source | undefined)[])[]): string {
  const places = sources.map((own) => new Set(own.map(lineOf).filter(Boolean)));
  const shared = [...(places[0] ?? [])].find((place) => places.every((own) => own.has(place)));
  const [first = '', ...others] = new Set(places.flatMap(([place]) => place ?? []));
  return shared ?? (others.length > 0 ? `${first} and ${count(others.length, 'more line')}` : first);
}

function placeOf(fold: Fold): string {
  const isOne = namesIn(fold).length === 1;
  return sharedPlace(
    fold.map(({ changes: [change], metadata }) => {
      const { source, fields = [] } = change ?? metadata ?? {};
      return isOne ? [source] : [...fields.map((field) => field.source), source];
    }),
  );
}

function titleLine(mark: string, title: string, rest: string, place: string, { paint }: Look, isInner = false): string {
  const [name, after] = [printable(title), printable(rest)];
  const gap = ' '.repeat(Math.max(2, SOURCE_COLUMN - name.length - after.length - (isInner ? 4 : 0)));
  return `${mark} ${isInner ? name : paint('bold', name)}${after}${place && gap + paint('dim', printable(place))}`;
}

function noteLines({ notes = [], error }: Change, { paint }: Look): string[] {
  const failure = error === undefined ? [] : [paint('red', printableLine(error))];
  return [...notes.map((note) => paint('dim', printableLine(note))), ...failure];
}

/** A group's changes, where creations whose sentences share a lead make one list. */
function sentenceLines(changes: readonly Change[], drawing: Drawing): string[] {
  const { command, unfold, paint } = drawing;
  const split = (change: Change): { lead: string; name: string } | undefined =>
    change.action === 'create' && !unfold && !change.notes
      ? KINDS.of(change).wording.splitSentence?.(change)
      : undefined;
  const keyOf = (change: Change): unknown => {
    const lead = split(change)?.lead;
    return lead === undefined ? change : JSON.stringify([lead, remarks(change, command), change.error]);
  };
  return [...groupBy(changes, keyOf).values()].flatMap((alike) => {
    const first = alike[0] as Change;
    const title = alike.length > 1 ? `${split(first)?.lead}:` : (first.sentence ?? changeName(first));
    const place = sharedPlace(alike.map(({ source }) => [source]));
    const names =
      alike.length > 1
        ? wrapList(
            '',
            alike.map((change) => split(change)?.name ?? ''),
          )
        : [];
    const fields = first.sentence === undefined ? fieldLines(first, command === 'drift', drawing) : [];
    return [
      titleLine(sign(first.action, command === 'drift', paint), title, remarks(first, command), place, drawing, true),
      ...indent([...names, ...fields, ...noteLines(first, drawing)], 4),
    ];
  });
}

/** The fields that the changes share. A series whose values differ between them is only counted. */
function sharedFieldLines(fold: Fold, drawing: Drawing): string[] {
  const changes = fold.map((item) => item.changes[0] as Change);
  const first = changes[0] as Change;
  const draw = (fields: Field[]): string[] =>
    first.sentence === undefined
      ? fieldLines({ ...first, fields }, drawing.command === 'drift', drawing, fold[0].metadata)
      : [];
  if (fold.length === 1 || new Set(changes.map(seriesKey)).size === 1) return draw(first.fields);
  const series = changes.flatMap((change) => change.fields.flatMap((field) => seriesOf(change, field) ?? []));
  const summary = `this covers ${count(series.length, series[0] as string)} in all (--unfold lists them)`;
  return [...draw(first.fields.filter((field) => !seriesOf(first, field))), drawing.paint('dim', summary)];
}

/** Who a fold stands for: the clusters for its title, and lines of names. Names are listed by cluster where those differ. */
function membersOf(fold: Fold, listing: Listing): { clusters: string; lines: string[] } {
  const clusters = clustersPhrase(fold);
  if (namesIn(fold).length <= 1) return { clusters, lines: [] };
  const resources = [...groupBy(fold, ({ name }) => name as string)];
  const byClusters = [...groupBy(resources, ([, items]) => clustersPhrase(items))];
  const [most, restIs] = NAMES[listing];
  const lines = byClusters.flatMap(([where, own]) =>
    wrapList(
      byClusters.length > 1 ? `${where.trim()}:` : '',
      own.map(([name]) => name),
      most,
      restIs,
    ),
  );
  return { clusters, lines };
}

function changeLines(fold: Fold, drawing: Drawing): string[] {
  const { command, paint } = drawing;
  const [{ kind, changes, metadata }] = fold;
  const first = (changes[0] ?? metadata) as Change;
  const isGroup = first.group !== undefined;
  const number = namesIn(fold).length;
  const title = number > 1 ? count(number, nounOf(kind)) : (first.group ?? first.sentence ?? changeName(first));
  const action = changes.every((change) => change.action === first.action) ? first.action : 'update';
  const remark = changes.length === 0 ? ' (in the files only)' : isGroup ? '' : remarks(first, command);
  const { clusters, lines: names } = membersOf(fold, listingOf(fold, drawing));
  const body =
    isGroup || changes.length === 0
      ? [...metadataLines(metadata, paint), ...sentenceLines(changes, drawing)]
      : [...sharedFieldLines(fold, drawing), ...noteLines(first, drawing)];
  const findings = sharedFindings(fold).flatMap((finding) => findingLines(finding, true, paint, drawing.unfold));
  const place = isGroup && changes.length > 0 ? '' : placeOf(fold);
  return [
    titleLine(sign(action, command === 'drift', paint), title, clusters + remark, place, drawing),
    ...indent([...names, ...body, ...findings], 4),
  ];
}

/** The finding of items that have no change, with whom it holds for as its first details. */
export function aloneFinding(fold: Fold, listing: Listing): Finding {
  const finding = sharedFindings(fold)[0] as Finding;
  const { clusters, lines } = membersOf(fold, listing);
  const number = namesIn(fold).length;
  const lead =
    number > 1
      ? `This applies to ${count(number, nounOf(finding.kind))}${clusters}:`
      : clusters && `This applies${clusters}`;
  return lead ? { ...finding, details: [lead, ...indent(lines, 2), ...(finding.details ?? [])] } : finding;
}

export function foldBlock(fold: Fold, command: Command, look: Look, isBlocked?: boolean): Block {
  const drawing = { ...look, command, isBlocked };
  const lines = isAlone(fold[0])
    ? findingLines(aloneFinding(fold, listingOf(fold, drawing)), false, look.paint, look.unfold)
    : changeLines(fold, drawing);
  const [changes, findings] = [fold.flatMap((item) => item.changes), fold.flatMap((item) => item.findings)];
  return { lines, changes, findings, hasMetadata: fold[0].metadata !== undefined };
}

/** From the worst to the mildest. */
const GRAVITY: readonly ((item: Item) => boolean)[] = [
  ({ findings, changes }) =>
    findings.some(({ level }) => level === 'error') || changes.some(({ status }) => status === 'failed'),
  ({ findings }) => findings.some((finding) => finding.level === 'blocked' && takesUnread(finding)),
  ({ findings }) => findings.some(({ level }) => level === 'blocked'),
  ({ findings }) => findings.some((finding) => finding.allowed && takesUnread(finding)),
  ({ findings }) => findings.some(({ allowed }) => allowed),
  ({ changes }) => changes.some(({ action }) => action === 'delete'),
  ({ findings }) => findings.some(({ level, standing }) => level === 'warning' && !standing),
  (item) => !isAlone(item),
  () => true,
];

export function worstFoldsFirst(folds: readonly Fold[]): Fold[] {
  const weighed = folds.map((fold) => ({
    fold,
    rank: GRAVITY.findIndex((fits) => fits(fold[0])),
    records: sum(fold.flatMap(({ findings }) => findings.map(({ impact }) => impact?.records ?? 0))),
  }));
  return weighed.sort((left, right) => left.rank - right.rank || right.records - left.records).map(({ fold }) => fold);
}

export function changeBlocks(plans: readonly Plan[], look: Look): Block[] {
  const { command } = plans[0] as Plan;
  const folds = foldItems(reportItems(plans, look.unfold), look.unfold);
  const isBlocked = plans.some(({ findings }) => findings.some(({ level }) => level === 'blocked'));
  return worstFoldsFirst(folds).map((fold) => foldBlock(fold, command, look, isBlocked));
}
