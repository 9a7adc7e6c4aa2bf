import { child, type Span, type YamlEntry, type YamlList, type YamlMap, type YamlNode } from '../model/yaml.ts';
import {
  blockLines,
  type Content,
  type Edits,
  flowEntries,
  flowText,
  MERGE_KEY,
  overlaid,
  REMOVE,
} from './adopt-edit.ts';

interface Splice extends Span {
  readonly text: string;
}

/** An entry or item of a collection, as it stands in the text. */
interface Member extends Span {
  readonly removed: boolean;
}

const spanOf = (node: YamlNode): Span => node.alias ?? node;

/** Turns edits into replacements at offsets, so that every other byte of the file stays as it is. */
export class Splicer {
  private readonly text: string;
  private readonly eol: string;
  private readonly step: string;
  private readonly splices: Splice[] = [];

  constructor(text: string) {
    this.text = text;
    this.eol = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
    this.step = /^( +)[^\s#-]/m.exec(text)?.[1] ?? '  ';
  }

  addDocument(edits: Edits): void {
    const lines = ['---', ...blockLines(edits, this.step), ''];
    this.replace(
      this.text.length,
      this.text.length,
      (/[\r\n]$/.test(this.text) ? '' : this.eol) + lines.join(this.eol),
    );
  }

  /** Splices at one offset keep their order, which puts a nested map's new entries before its parent's. */
  result(): string {
    let position = 0;
    let result = '';
    for (const { offset, end, text } of this.splices.toSorted((a, b) => a.offset - b.offset || a.end - b.end)) {
      result += this.text.slice(position, Math.max(position, offset)) + text;
      position = Math.max(position, end);
    }
    return result + this.text.slice(position);
  }

  private replace(offset: number, end: number, text: string): void {
    this.splices.push({ offset, end, text });
  }

  private after(offset: number, pattern: RegExp): number {
    pattern.lastIndex = offset;
    return offset + (pattern.exec(this.text)?.[0].length ?? 0);
  }

  /** Where the run of such characters that ends at the offset begins. */
  private before(offset: number, character: RegExp): number {
    let start = offset;
    while (start > 0 && character.test(this.text.charAt(start - 1))) start--;
    return start;
  }

  /** The end of the last line that holds something before the offset. A block scalar's span runs past that. */
  private lineEnd(offset: number): number {
    return this.after(this.before(offset, /\s/), /[^\r\n]*/y);
  }

  private margin(offset: number): string {
    return ' '.repeat(offset - this.before(offset, /[^\r\n\ufeff]/));
  }

  private addLines(after: number, margin: string, lines: readonly string[]): void {
    const end = this.lineEnd(after);
    this.replace(end, end, lines.map((line) => this.eol + margin + line).join(''));
  }

  editMap(map: YamlMap, edits: Edits): void {
    const added: Edits = new Map();
    for (const [key, edit] of edits) {
      const entry = map.entries.get(key);
      if (!entry || entry.merged) added.set(key, overlaid(entry?.value, edit));
      else if (edit !== REMOVE) this.editValue(entry, edit, map.flow);
    }
    const members = [...map.entries]
      .filter(([, entry]) => !entry.merged)
      .map(([name, { key, value }]) => ({
        offset: spanOf(key).offset,
        end: spanOf(value).end,
        removed: edits.get(name) === REMOVE,
      }));
    if (map.flow) this.editFlow(map, members, flowEntries(added));
    else this.editBlock(map, members, blockLines(added, this.step));
  }

  private editList(list: YamlList, edit: Edits | string[]): void {
    const edits: Edits = Array.isArray(edit) ? new Map([['', edit]]) : edit;
    const members = list.items.map((item, index) => {
      const below = edits.get(String(index));
      if (below instanceof Map && item.kind === 'map') this.editMap(item, below);
      const { offset, end } = spanOf(item);
      return { offset: list.flow ? offset : this.before(offset, /\s/) - 1, end, removed: below === REMOVE };
    });
    const added = [...edits.values()].filter((items) => Array.isArray(items)).flat();
    if (list.flow) this.editFlow(list, members, added);
    else
      this.editBlock(
        list,
        members,
        added.map((item) => `- ${item}`),
      );
  }

  private editBlock(collection: Span, members: readonly Member[], lines: readonly string[]): void {
    for (const { offset, end } of members.filter(({ removed }) => removed)) {
      const start = this.before(offset, / /);
      const lineBreak = /\r?\n$|\r$/.exec(this.text.slice(Math.max(0, start - 2), start))?.[0];
      // The first key of a list's item shares its line with the dash, which stays.
      this.replace(lineBreak ? start - lineBreak.length : start, this.lineEnd(end), '');
    }
    this.addLines(collection.end, this.margin(collection.offset), lines);
  }

  private editFlow(collection: YamlMap | YamlList, members: readonly Member[], added: readonly string[]): void {
    const lastKept = members.findLastIndex(({ removed }) => !removed);
    members.forEach(({ offset, end, removed }, index) => {
      if (!removed) return;
      const comma = this.before(offset, /\s/) - 1;
      if (index > lastKept && this.text[comma] === ',') this.replace(comma, end, '');
      else this.replace(offset, this.after(end, /\s*,\s*/y), '');
    });
    if (added.length === 0) return;
    const last = members[lastKept];
    if (!last) {
      const merges = collection.kind === 'map' && collection.entries.size > members.length;
      this.replace(collection.offset + 1, collection.offset + 1, added.join(', ') + (merges ? ', ' : ''));
      return;
    }
    const onOwnLine = /[\r\n]/.test(this.text.charAt(this.before(last.offset, / /) - 1));
    const separator = onOwnLine ? `,${this.eol}${this.margin(last.offset)}` : ', ';
    this.replace(last.end, last.end, added.map((text) => separator + text).join(''));
  }

  private editValue(entry: YamlEntry, edit: Content, inFlow: boolean): void {
    const { value } = entry;
    if (typeof edit === 'string') this.setValue(entry, edit);
    else if (value.alias && value.kind === 'map' && edit instanceof Map) {
      const merged: Edits = new Map([[MERGE_KEY, this.text.slice(value.alias.offset, value.alias.end)]]);
      for (const [key, below] of edit) merged.set(key, overlaid(child(value, key), below));
      this.setCollection(entry, merged, inFlow);
    } else if (value.alias || value.kind === 'scalar') this.setCollection(entry, overlaid(value, edit), inFlow);
    else this.editCollection(entry, value, edit);
  }

  private editCollection(entry: YamlEntry, value: YamlMap | YamlList, edit: Edits | string[]): void {
    if (value.kind === 'list') this.editList(value, edit);
    else if (edit instanceof Map) this.editMap(value, edit);
    if (value.flow || !isEmptied(value, edit)) return;
    const colon = this.afterColon(entry);
    this.replace(colon, colon, value.kind === 'map' ? ' {}' : ' []');
  }

  private afterColon({ key }: YamlEntry): number {
    return this.after(spanOf(key).end, /[ \t]*:/y);
  }

  private setValue(entry: YamlEntry, text: string): void {
    const { offset, end } = spanOf(entry.value);
    const keyEnd = spanOf(entry.key).end;
    const onKeyLine = offset < end && !/[\r\n]/.test(this.text.slice(keyEnd, offset));
    if (onKeyLine) this.replace(offset, end, text);
    else this.replace(keyEnd, Math.max(this.afterColon(entry), this.before(end, /\s/)), `: ${text}`);
  }

  /** Puts a new map or list in the place of a scalar or an alias. */
  private setCollection(entry: YamlEntry, edit: Content, inFlow: boolean): void {
    if (inFlow || !(edit instanceof Map)) {
      this.setValue(entry, flowText(edit));
      return;
    }
    const { offset, end } = spanOf(entry.value);
    if (offset < end) this.replace(this.afterColon(entry), end, '');
    this.addLines(end, this.margin(spanOf(entry.key).offset) + this.step, blockLines(edit, this.step));
  }
}

/** A block collection cannot be empty, and a blank in its place would mean something else. */
function isEmptied(collection: YamlMap | YamlList, edit: Edits | string[]): boolean {
  if (Array.isArray(edit) || [...edit.values()].some((below) => below !== REMOVE)) return false;
  return edit.size === (collection.kind === 'map' ? collection.entries.size : collection.items.length);
}
