import type { Finding } from '../core/plan.ts';
import type { Origin, SourceFile } from '../core/source.ts';

/** Offsets count UTF-16 units of the text that was read, and `end` is exclusive. */
export interface Span {
  readonly offset: number;
  readonly end: number;
}

/** Every node is an `Origin`, so `at(node)` points a finding at it. Its span leaves out its anchor and tag. */
interface NodeBase extends Origin, Span {
  /** It carries `&name`, so an edit to it or inside it may change other places too. */
  readonly anchored?: boolean;
  /** Where `*name` stands, if the node was reached through one. Everything else describes the anchored original. */
  readonly alias?: Span;
}

export interface YamlScalar extends NodeBase {
  readonly kind: 'scalar';
  /** Unquoted and unescaped, but never converted: `007` stays `007`. Empty where nothing was written. */
  readonly text: string;
  /** The span includes the quotes, and for `|` and `>` only the lines below. `!!str x` counts as quoted. */
  readonly style: 'plain' | 'quoted' | 'block';
}

export interface YamlList extends NodeBase {
  readonly kind: 'list';
  readonly flow: boolean;
  readonly items: readonly YamlNode[];
}

export interface YamlMap extends NodeBase {
  readonly kind: 'map';
  readonly flow: boolean;
  /** By the key's text, in the order written; then what `<<` brought in. */
  readonly entries: ReadonlyMap<string, YamlEntry>;
}

export interface YamlEntry {
  readonly key: YamlScalar;
  readonly value: YamlNode;
  /** It came through `<<` and is written in another map. */
  readonly merged?: boolean;
}

export type YamlNode = YamlScalar | YamlList | YamlMap;

export interface YamlFile {
  readonly file: SourceFile;
  readonly text: string;
  /** Empty documents are left out. After a syntax error there are none. */
  readonly documents: readonly YamlNode[];
  readonly findings: readonly Finding[];
}

const NULL_SPELLINGS = new Set(['', '~', 'null', 'Null', 'NULL']);
const NO_ENTRIES: ReadonlyMap<string, YamlEntry> = new Map();

/** Nothing was written, as in `key:`. Its span is empty. */
export function isBlank(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.style === 'plain' && node.text === '';
}

/** Blank, or a spelled null. */
export function isNull(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.style === 'plain' && NULL_SPELLINGS.has(node.text);
}

/** The entries of a map; none for anything else. */
export function entriesOf(node: YamlNode | undefined): ReadonlyMap<string, YamlEntry> {
  return node?.kind === 'map' ? node.entries : NO_ENTRIES;
}

export function child(node: YamlNode | undefined, key: string): YamlNode | undefined {
  return entriesOf(node).get(key)?.value;
}

/** Like `child`, but a null counts as absent. */
export function given(node: YamlNode | undefined, key: string): YamlNode | undefined {
  const value = child(node, key);
  return value && !isNull(value) ? value : undefined;
}

/** The items of a list. A lone value counts as a list of one, and a null as an empty one. */
export function itemsOf(node: YamlNode | undefined): readonly YamlNode[] {
  if (!node || isNull(node)) return [];
  return node.kind === 'list' ? node.items : [node];
}

/** Every value at or below the node, without the keys. */
export function scalarsIn(node: YamlNode): YamlScalar[] {
  if (node.kind === 'scalar') return [node];
  return (node.kind === 'list' ? node.items : Array.from(node.entries.values(), ({ value }) => value)).flatMap(
    scalarsIn,
  );
}
