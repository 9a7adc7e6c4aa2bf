import { warning } from '../core/finding.ts';
import { groupBy, listAt } from '../core/group-by.ts';
import { type FilePart, type Inventory, partOfEach } from '../core/inventory.ts';
import type { Finding } from '../core/plan.ts';
import { byText } from '../core/words.ts';
import { type Fields, sortedSection, type Value, writeDocument } from '../files/write-yaml.ts';
import { KINDS } from '../resources/index.ts';
import { shareSections } from './share-sections.ts';

/** Every cluster that the files declare. With it, the inventories of some of them are written as one declaration. */
type ClusterNames = readonly string[] | undefined;

/** An empty cluster gets the section that users come for, to fill in. */
const FIRST_SECTION = KINDS.all.find(({ importing }) => importing.readSelected)?.ownership.sections[0];

function manageParts(inventories: readonly Inventory[], declared: ClusterNames): FilePart[] {
  const sections = (some: readonly Inventory[]): Fields => {
    const ignoreConfig = some.flatMap((inventory) => [...inventory.ignoreConfig]).sort(byText);
    return { manage: ignoreConfig.length === 0 ? undefined : { ignoreConfig } };
  };
  if (declared) return partOfEach(inventories, 'manage', (inventory) => sections([inventory]));
  return [{ file: 'manage', sections: sections(inventories) }];
}

function partsOf(inventories: readonly Inventory[], split: boolean, declared: ClusterNames): FilePart[] {
  const clusters = inventories.flatMap((inventory) => [...inventory.clusters]);
  const parts: FilePart[] = [
    { file: 'clusters', sections: { clusters: sortedSection(clusters, (cluster) => ({ ...cluster })) } },
    ...KINDS.all.flatMap((kind) => kind.importing.write(inventories, split)),
    ...manageParts(inventories, declared),
  ];
  const rank = (part: FilePart): number => inventories.findIndex(({ only }) => only === part.only);
  return [...groupBy(parts, ({ file }) => file).values()]
    .flatMap((ofFile) => ofFile.sort((left, right) => rank(left) - rank(right)))
    .filter(({ sections }) => Object.values(sections).some((value) => value !== undefined));
}

/** Several kinds write into one entry, such as that of a principal. */
function joined(earlier: Value | undefined, later: Value | undefined): Value | undefined {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!(earlier instanceof Map && later instanceof Map)) return later ?? earlier;
  const entries = new Map(earlier);
  for (const [name, entry] of later)
    entries.set(name, entry instanceof Map ? entry : { ...entries.get(name), ...entry });
  return entries;
}

/** A document for what all clusters share, then one for each cluster. */
function writeParts(parts: readonly FilePart[], inventories: readonly Inventory[], declared: ClusterNames): string {
  const documents = new Map<string | undefined, Record<string, Value | undefined>>([[undefined, {}]]);
  for (const { only, sections } of parts) {
    const document = documents.get(only) ?? {};
    for (const [name, section] of Object.entries(sections)) document[name] = joined(document[name], section);
    documents.set(only, document);
  }
  const own = new Map([...documents].flatMap(([only, sections]) => (only === undefined ? [] : [[only, sections]])));
  const clusters = inventories.flatMap(({ only }) => only ?? []);
  const { shared, apart } = declared ? shareSections(own, clusters) : { shared: {}, apart: own };
  const common = { ...documents.get(undefined), ...shared };
  const isForSome = declared && clusters.length < declared.length;
  return [
    isForSome ? { only: clusters, ...common } : common,
    ...Array.from(apart, ([only, sections]) => ({ only: [only], ...sections })),
  ]
    .map(writeDocument)
    .filter(Boolean)
    .join('\n---\n');
}

/** Everything as one kplan file. */
export function emitFile(inventories: readonly Inventory[], declared?: ClusterNames): string {
  return writeParts(partsOf(inventories, false, declared), inventories, declared) || `${FIRST_SECTION}: {}\n`;
}

/** The same as the files of a folder, by name. */
export function emitFolder(inventories: readonly Inventory[], declared?: ClusterNames): Map<string, string> {
  const files = new Map<string, FilePart[]>();
  const all = partsOf(inventories, true, declared);
  for (const part of all) listAt(files, `${part.file}.yaml`).push(part);
  if (files.size === 0) return new Map([[`${FIRST_SECTION}.yaml`, emitFile(inventories)]]);
  const yaml = [...files]
    .sort(([a], [b]) => byText(a, b))
    .map(([name, parts]) => [name, writeParts(parts, inventories, declared)] as const);
  return new Map([...yaml, ...all.flatMap(({ companions = [] }) => [...companions])]);
}

/** Takes out of the inventories what one file cannot hold, and says so. */
export function dropWhatNeedsFolder(
  inventories: readonly Inventory[],
  code: 'not-imported' | 'not-converted',
): Finding[] {
  return KINDS.all.flatMap(({ importing }) => {
    const amount = importing.needsFolder && importing.tally(inventories);
    if (!amount) return [];
    for (const inventory of inventories) Object.assign(inventory, importing.empty());
    return warning(code, `This leaves out ${amount}, for which further files must be written`, {
      hint: 'Add --out FOLDER',
    });
  });
}
