import { CST, Parser } from 'yaml';
import { countLeading } from '../../core/bisect.ts';
import { fail } from '../../core/finding.ts';
import { child, entriesOf, type YamlFile, type YamlNode } from '../nodes.ts';
import { blockLines, Edit, editedCopy, flowMembers, flowText, isBlock, MERGE_KEY } from './edit.ts';
import { skipUnedited } from './skip-unedited.ts';

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;
type Part = CST.Token | CST.CollectionItem | null | undefined;
type Parts = Part | readonly Parts[];
type Leaf = Extract<CST.Token, { source: string }>;
/** The indexes of the first and the last token. */
type Range = readonly [number, number];

const BETWEEN_VALUES = new Set(['space', 'newline', 'comment', 'comma']);

const isList = (part: Parts): part is readonly Parts[] => Array.isArray(part);

/** Adds the tokens that hold the text of a part, in order. */
function addLeaves(leaves: Leaf[], part: Parts): Leaf[] {
  if (!part) return leaves;
  if (isList(part)) for (const inner of part) addLeaves(leaves, inner);
  else if (!('type' in part)) addLeaves(leaves, [part.start, part.key, part.sep, part.value]);
  else if (part.type === 'document') addLeaves(leaves, [part.start, part.value, part.end]);
  else if (part.type === 'flow-collection') addLeaves(leaves, [part.start, part.items, part.end]);
  else if (part.type === 'block-scalar') addLeaves(leaves, part.props).push(part);
  else if ('items' in part) addLeaves(leaves, part.items);
  else {
    leaves.push(part);
    if ('end' in part) addLeaves(leaves, part.end);
  }
  return leaves;
}

/** A file's concrete syntax tree, whose tokens hold every byte. An edit changes the text of some tokens and no other. */
export class SyntaxTree {
  private readonly file: YamlFile;
  private readonly documents: readonly CST.Document[];
  private readonly tokens: readonly Leaf[];
  private readonly indexes = new Map<Leaf, number>();
  /** What to write for each token. */
  private readonly texts: string[] = [];
  private readonly eol: string;
  private readonly step: string;
  /** The line break that the last line lacks. It is there while editing, so that all lines are alike. */
  private readonly padding: string;
  private added = '';

  /** The edits are by the root of their document. One without a root adds a document. */
  constructor(file: YamlFile, edits: ReadonlyMap<YamlNode | undefined, Edit>) {
    this.file = file;
    this.eol = /\r\n|\r|\n/.exec(file.text)?.[0] ?? '\n';
    this.step = /^( +)[^\s#-]/m.exec(file.text)?.[1] ?? '  ';
    this.padding = /[^\r\n]$/.test(file.text) ? this.eol : '';
    const text = file.text + this.padding;
    // The parser does not take a lone CR for a line break, though YAML does.
    const parsed = skipUnedited(text.replace(/\r(?!\n)/g, '\n'), file.documents, edits);
    const stream = [...new Parser().parse(parsed)];
    this.documents = stream.filter((token) => token.type === 'document');
    this.tokens = addLeaves([], stream);
    let offset = 0;
    for (const token of this.tokens) {
      if (token.type.includes('error')) this.refuse(offset);
      this.indexes.set(token, this.texts.length);
      this.texts.push(text.slice(offset, offset + token.source.length));
      offset += token.source.length;
    }
    for (const [root, edit] of edits) this.editDocument(root, edit);
  }

  private editDocument(root: YamlNode | undefined, edit: Edit): void {
    const token =
      root && this.documents[countLeading(this.documents, ({ offset }) => offset <= root.offset) - 1]?.value;
    if (!root) this.added = this.lines('', ['---', ...blockLines(edit, this.step)]);
    else if (CST.isCollection(token)) this.editCollection(token, root, edit);
    else this.refuse(root.offset);
  }

  toString(): string {
    const text = this.texts.join('') + this.added;
    return this.padding && !this.added ? text.slice(0, -this.padding.length) : text;
  }

  private refuse(offset: number): never {
    const source = this.file.file.locate(offset);
    return fail('output', 'kplan cannot edit the YAML here in place', { source, hint: 'Edit the file by hand' });
  }

  /** Says whether anything is left in it. */
  private editCollection(token: Collection, node: YamlNode, edit: Edit): boolean {
    const items = (token.items as CST.CollectionItem[]).filter((item) => this.rangeOf(item)[0] >= 0);
    const byKeyOffset = new Map(items.map((item) => [item.key?.offset, item]));
    const removed = new Set<CST.CollectionItem>();
    const added = new Edit();
    added.appended = edit.appended;
    for (const [step, inner] of edit.inside) {
      const entry = entriesOf(node).get(step);
      if (node.kind === 'map' && (!entry || entry.merged)) {
        added.inside.set(step, editedCopy(entry?.value, inner));
        continue;
      }
      const item = entry ? byKeyOffset.get((entry.key.alias ?? entry.key).offset) : items[Number(step)];
      const value = node.kind === 'list' ? node.items[Number(step)] : entry?.value;
      if (!item || !value) this.refuse(node.offset);
      if (inner.removed) removed.add(item);
      else this.editItem(token, item, value, inner);
    }
    if (token.type === 'flow-collection') this.editFlow(token, items, removed, flowMembers(added));
    else {
      for (const item of removed) this.erase(this.rangeOf(item));
      this.addLines(items.at(-1), ' '.repeat(token.indent), blockLines(added, this.step));
    }
    return removed.size < items.length || flowMembers(added).length > 0;
  }

  private editItem(parent: Collection, item: CST.CollectionItem, node: YamlNode, edit: Edit): void {
    const { value } = item;
    const inFlow = parent.type === 'flow-collection';
    const [, head] = this.rangeOf(item.start, item.key, item.sep);
    if (inFlow && parent.start.source === '[' && item.sep) {
      this.replace(this.rangeOf(item), flowText(editedCopy(node, edit)));
      return;
    }
    const outgrowsBrackets =
      node.kind === 'list' && node.items.length === 0 && edit.appended.some(({ lines }) => lines);
    if (CST.isCollection(value) && edit.text === undefined && !outgrowsBrackets) {
      // A block cannot be empty, and a blank in its place would mean null.
      const emptied = !this.editCollection(value, node, edit) && value.type !== 'flow-collection';
      if (emptied) this.texts[head] += node.kind === 'map' ? ' {}' : ' []';
      return;
    }
    const merges = value?.type === 'alias' && node.kind === 'map' && edit.text === undefined;
    const written = (merges && mergedWith(value.source, node, edit)) || editedCopy(node, edit);
    const inBlock = !inFlow && isBlock(written);
    if (value && !inBlock && value.type !== 'block-map' && value.type !== 'block-seq') {
      this.replace(this.rangeOf(value), flowText(written));
      return;
    }
    if (value) this.erase(this.rangeOf(value));
    const margin = ' '.repeat(parent.indent);
    const lacksColon = item.key && !item.sep?.some(({ type }) => type === 'map-value-ind');
    if (lacksColon) this.texts[head] += inFlow ? ':' : `${this.eol}${margin}:`;
    if (inBlock) this.addLines(item, margin + this.step, blockLines(written, this.step));
    else this.texts[head] += ` ${flowText(written)}`;
  }

  private editFlow(
    { start, items: all }: CST.FlowCollection,
    items: readonly CST.CollectionItem[],
    removed: ReadonlySet<CST.CollectionItem>,
    added: readonly string[],
  ): void {
    const lastKept = items.findLastIndex((item) => !removed.has(item));
    for (const [index, item] of items.entries()) {
      if (!removed.has(item)) continue;
      this.replace(this.rangeOf(item), '');
      // An item's tokens begin with the comma before it.
      this.eraseComma(lastKept >= 0 && index > lastKept ? item : all[index + 1]);
    }
    const [first, last] = this.rangeOf(items[lastKept] ?? start);
    const indentation = lastKept >= 0 && this.indentationOf(first);
    const separator = indentation === false ? ', ' : `,${this.eol}${indentation}`;
    this.texts[last] += (lastKept < 0 ? added : ['', ...added]).join(separator);
  }

  /** The blanks after it go too, unless a comment needs them. */
  private eraseComma(item: CST.CollectionItem | undefined): void {
    const comma = item?.start.find(({ type }) => type === 'comma');
    if (!comma) return;
    const index = this.indexes.get(comma) as number;
    const last = this.pass(index, 'space', 'newline');
    this.texts.fill('', index, this.tokens[last + 1]?.type === 'comment' ? index + 1 : last + 1);
  }

  /** Leaves out the blanks, comments and commas at either end. It is -1 to -1 if nothing else is there. */
  private rangeOf(...parts: Parts[]): Range {
    const tokens = addLeaves([], parts).filter(({ type }) => !BETWEEN_VALUES.has(type));
    return [this.indexes.get(tokens[0] as Leaf) ?? -1, this.indexes.get(tokens.at(-1) as Leaf) ?? -1];
  }

  /** The last of the tokens of these types that follow the index, or else the index. */
  private pass(index: number, ...types: string[]): number {
    let last = index;
    while (types.includes(this.tokens[last + 1]?.type ?? '')) last++;
    return last;
  }

  /** The token with the line break that ends this token's line. A block scalar holds its own. */
  private lineEnd(index: number): number {
    return this.tokens[index]?.type === 'block-scalar' ? index : this.pass(index, 'space', 'comment') + 1;
  }

  /** False if the token is not the first on its line. */
  private indentationOf(index: number): string | false {
    const before = this.tokens[index - 1];
    const indentation = before?.type === 'space' ? before.source : '';
    return /^\ufeff?$|\n$/.test(this.tokens[index - (indentation ? 2 : 1)]?.source ?? '') && indentation;
  }

  private replace([first, last]: Range, text: string): void {
    this.texts.fill('', first, last + 1);
    this.texts[first] = text;
    if (this.tokens[last]?.type === 'block-scalar') this.texts[last] += this.eol;
  }

  /** Takes the space before it too, and the whole of its lines if it begins one. */
  private erase([first, last]: Range): void {
    const start = this.tokens[first - 1]?.type === 'space' ? first - 1 : first;
    if (this.indentationOf(first) === false) this.replace([start, last], '');
    else this.texts.fill('', start, this.lineEnd(last) + 1);
  }

  private addLines(after: Part, margin: string, lines: readonly string[]): void {
    this.texts[this.lineEnd(this.rangeOf(after)[1])] += this.lines(margin, lines);
  }

  private lines(margin: string, lines: readonly string[]): string {
    return lines.map((line) => margin + line + this.eol).join('');
  }
}

/** An edit to an aliased map, as a merge with what differs. A merge cannot leave a key out. */
function mergedWith(alias: string, map: YamlNode, { inside }: Edit): Edit | undefined {
  const merged = new Edit();
  merged.at(MERGE_KEY).text = alias;
  for (const [key, edit] of inside) merged.inside.set(key, editedCopy(child(map, key), edit));
  return [...inside.values()].some(({ removed }) => removed) ? undefined : merged;
}
