import type { ClusterReader } from '../core/backend.ts';
import type { Desired } from '../core/desired.ts';
import {
  aboutFinder,
  addUp,
  amountHeading,
  amountText,
  labelsText,
  loadShowings,
  showContext,
  sortedGroups,
  usedHeadings,
} from '../core/estate.ts';
import { fail } from '../core/finding.ts';
import type { Finding } from '../core/plan.ts';
import type { About, Cells, Listed, Section, Showable, ShowContext, Showing, Shown } from '../core/showing.ts';
import { byText, capitalized, count, listOf } from '../core/words.ts';
import { compileGlobs, hasWildcards } from '../files/globs.ts';
import { KINDS } from '../resources/index.ts';

export interface ShowChoices {
  /** Totals the list by `owner` or by `label:KEY`. */
  readonly by?: string;
}

/** The answer as data, and as people read it. */
export interface ShowAnswer {
  readonly shown: Shown;
  /** For one resource. */
  readonly title?: string;
  readonly facts?: Cells;
  readonly sections: readonly Section[];
}

type Found = Omit<ShowAnswer, 'shown'> & { readonly data: object; readonly findings?: readonly Finding[] };
type Described = Listed['rows'][number] & { readonly about: About };

/** A question that was understood, and is ready to be put to a cluster. */
export type Question = (reader: ClusterReader, desired: Desired) => Promise<ShowAnswer>;

async function describe(
  showable: Showable,
  name: string,
  about: About,
  all: Showing[],
  context: ShowContext,
): Promise<Found> {
  const own = await showable.describe(name, context);
  const added = await Promise.all(all.flatMap(({ adds }) => adds?.[showable.noun]?.(name, context) ?? []));
  const told = { Owner: about.owner ?? '', Description: about.description ?? '', Labels: labelsText(about) };
  const parts = [own, ...added];
  return {
    data: { [showable.noun]: Object.assign({ name }, about, ...parts.map(({ data }) => data)) },
    title: name,
    facts: Object.assign(told, ...parts.map(({ facts }) => facts)),
    // A resource's own tables can be long, and would push the others out of sight.
    sections: [...added, own].flatMap(({ sections = [] }) => sections),
    findings: parts.flatMap(({ findings = [] }) => findings),
  };
}

function summary({ noun, plural }: Showable, rows: readonly Described[]): string {
  const counted = Object.entries(addUp(rows)).flatMap(([name, amount]) =>
    name === 'bytes' || amount === null ? [] : [count(amount, name.replace(/s$/, ''), name)],
  );
  return `${[count(rows.length, noun, plural), ...counted].join(', ')}.`;
}

function listed(showable: Showable, rows: readonly Described[]): Found {
  const cells = rows.map(({ cells, about }): Cells => ({ ...cells, Owner: about.owner ?? '' }));
  const headings = usedHeadings(cells);
  const table = {
    headings: [capitalized(showable.noun), ...headings],
    rows: rows.map(({ name }, index) => [name, ...headings.map((heading) => cells[index]?.[heading] ?? '')]),
  };
  return {
    data: { [showable.plural]: rows.map(({ name, about, data }) => ({ name, ...about, ...data })) },
    sections: [table, summary(showable, rows)],
  };
}

function totalled(showable: Showable, rows: readonly Described[], by: string): Found {
  const key = by === 'owner' ? undefined : by.slice('label:'.length);
  const valueIn = ({ about: { owner, labels } }: Described): string | null =>
    key === undefined ? owner : Object.hasOwn(labels, key) ? (labels[key] as string) : null;
  const groups = sortedGroups(rows, valueIn).map(([value, members]) => ({
    value,
    amounts: { [showable.plural]: members.length, ...addUp(members) },
  }));
  const table = {
    headings: [key === undefined ? 'Owner' : 'Label', ...Object.keys(groups[0]?.amounts ?? {}).map(amountHeading)],
    rows: groups.map(({ value, amounts }) => [
      value === null ? '(none)' : key === undefined ? value : `${key}=${value}`,
      ...Object.entries(amounts).map(([name, amount]) => amountText(name, amount)),
    ]),
  };
  return {
    data: { by, totals: groups.map(({ value, amounts }) => ({ value, ...amounts })) },
    sections: [table, summary(showable, rows)],
  };
}

/** Which kind of resource is meant, and the name or glob without its `NOUN:`. */
function chooseShowable<T extends Showable>(showables: readonly T[], text: string): [T, string] {
  const prefixed = showables.find(({ noun }) => text.startsWith(`${noun}:`));
  if (prefixed) return [prefixed, text.slice(prefixed.noun.length + 1)];
  const claimed = showables.find((showable) => showable.claims?.(text));
  if (claimed) return [claimed, text];
  const forms = showables.map(({ noun }) => `${noun}:NAME`);
  return fail('invalid-name', `"${text}" names nothing that can be shown`, {
    hint: `Write ${listOf(forms, 9, 'or')}. Paths come after the name, which may be '*'`,
  });
}

/** `isListed` tells which kind of resource a flag asks for, by its plural. */
export async function questionOf(
  text = '*',
  { by }: ShowChoices = {},
  isListed?: (plural: string) => boolean,
): Promise<Question> {
  if (by !== undefined && !/^(owner|label:.+)$/s.test(by)) {
    fail('usage', `Cannot total by "${by}"`, { hint: 'Write --by owner, or --by label:KEY' });
  }
  const all = await loadShowings(KINDS);
  const showables = all.flatMap(({ showable, kind }) => (showable ? { ...showable, kind } : []));
  const flagged = showables.find(({ plural }) => isListed?.(plural));
  const [showable, name] = flagged ? [flagged, text] : chooseShowable(showables, text);
  const globs = name === '*' ? undefined : compileGlobs([name]);

  const find = async (context: ShowContext): Promise<Found> => {
    const aboutOf = aboutFinder(showable.kind, context.desired);
    const describeOne = (): Promise<Found> => describe(showable, name, aboutOf(name), all, context);
    if (!hasWildcards(name) && by === undefined) return describeOne();
    const { rows, findings } = await showable.list(globs, context);
    // A name may hold the characters of a glob.
    if (rows.length === 1 && rows[0]?.name === name && by === undefined) return describeOne();
    const described = rows
      .map((row) => ({ ...row, about: aboutOf(row.name) }))
      .sort((left, right) => byText(left.name, right.name));
    const found = by === undefined ? listed(showable, described) : totalled(showable, described, by);
    const absent = globs ? `No ${showable.noun} matches ${name}.` : `No ${showable.plural}.`;
    const none = findings?.length ? `No ${showable.plural} could be seen.` : absent;
    return { ...found, findings, ...(rows.length === 0 && { sections: [none] }) };
  };
  return async (reader, desired) => {
    const { data, findings = [], ...layout } = await find(showContext(KINDS, reader, desired));
    const { id, address } = await reader.info();
    const cluster = { name: desired.cluster?.name ?? null, id, address };
    return { shown: { formatVersion: 1, command: 'show', cluster, ...data, findings: [...findings] }, ...layout };
  };
}
