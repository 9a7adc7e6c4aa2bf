import {
  type AliasEvent,
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import type { Code } from '../core/codes.ts';
import { error, fail, KplanError } from '../core/finding.ts';
import type { Finding } from '../core/plan.ts';
import { remembering } from '../core/remember.ts';
import { at, describeOrigin, type SourceFile } from '../core/source.ts';
import { aliasBudget, MAX_DEPTH, MAX_FAULTS, tooManyFaults } from './limits.ts';
import {
  isNull,
  itemsOf,
  type YamlEntry,
  type YamlList,
  type YamlMap,
  type YamlNode,
  type YamlScalar,
} from './nodes.ts';
import { isQuotable } from './source-file.ts';

export const TOO_DEEP = `The file nests deeper than the limit of ${MAX_DEPTH} levels`;
const QUOTE_IT = 'If it is meant as text, put quotes around it';
/** Long text counts as several values, so that an alias cannot multiply it for free. */
const CHARACTERS_PER_VALUE = 64;
const STANDARD_TAG = /^!!(?:str|int|float|bool|null|map|seq|merge)$/;

interface Anchor {
  readonly node: YamlNode;
  readonly size: number;
  readonly height: number;
}

/** Builds nodes from parser events. An alias shares its original's children, so nothing is expanded here. */
export class Walk {
  readonly findings: Finding[] = [];
  private readonly file: SourceFile;
  private readonly text: string;
  private readonly events: readonly Event[];
  private readonly anchors = new Map<string, Anchor>();
  /** One copy of each key and value that a file repeats, which also makes looking them up quicker. */
  private readonly shared = remembering((text) => text);
  private next = 0;
  /** Where the last thing that was read ends. */
  private position = 0;
  /** Values so far, and the deepest level, as if aliases were written out. */
  private size = 0;
  private deepest = 0;
  private aliased = 0;

  constructor(file: SourceFile, text: string, events: readonly Event[]) {
    this.file = file;
    this.text = text;
    this.events = events;
  }

  documents(): YamlNode[] {
    const documents: YamlNode[] = [];
    while (this.next++ < this.events.length) {
      this.anchors.clear();
      while (!this.closes()) {
        const root = this.node(0);
        if (!isNull(root)) documents.push(root);
      }
    }
    return documents;
  }

  private closes(): boolean {
    if (this.events[this.next]?.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  private node(depth: number): YamlNode {
    const event = this.events[this.next++] as AliasEvent | ScalarEvent | SequenceEvent | MappingEvent;
    if (event.type === EVENT_ID.ALIAS) return this.alias(event, depth);
    if (event.tagStart >= 0 && !STANDARD_TAG.test(this.text.slice(event.tagStart, event.tagEnd))) {
      this.report('syntax', 'YAML reads a leading ! as a tag, and kplan has no tags', event.tagStart, QUOTE_IT);
    }
    if (event.anchorStart < 0) return this.content(event, depth);

    const { size, deepest } = this;
    this.deepest = depth;
    this.position = event.anchorEnd;
    const node = { anchored: true, ...this.content(event, depth) };
    const name = this.text.slice(event.anchorStart, event.anchorEnd);
    this.anchors.set(name, { node, size: this.size - size, height: this.deepest - depth });
    this.deepest = Math.max(deepest, this.deepest);
    return node;
  }

  private content(event: ScalarEvent | SequenceEvent | MappingEvent, depth: number): YamlNode {
    this.size++;
    if (depth > this.deepest) this.deepest = depth;
    if (event.type === EVENT_ID.SCALAR) return this.scalar(event);
    this.position = event.start;
    return event.type === EVENT_ID.MAPPING ? this.map(event, depth + 1) : this.list(event, depth + 1);
  }

  private alias({ anchorStart, anchorEnd }: AliasEvent, depth: number): YamlNode {
    const alias = { offset: anchorStart - 1, end: anchorEnd };
    const origin = { file: this.file, offset: alias.offset };
    const anchor = this.anchors.get(this.text.slice(anchorStart, anchorEnd));
    if (!anchor) {
      const message =
        'YAML reads a leading * as an alias, and no finished anchor above it in this document has that name';
      fail('syntax', message, { ...at(origin), hint: QUOTE_IT });
    }
    this.position = anchorEnd;
    this.size += anchor.size;
    this.aliased += anchor.size;
    this.deepest = Math.max(this.deepest, depth + anchor.height);
    if (this.deepest > MAX_DEPTH) fail('limit', TOO_DEEP, at(origin));
    const budget = aliasBudget(this.events.length);
    if (this.aliased > budget) {
      const message = `The aliases of this file expand past its limit of ${budget} values`;
      fail('limit', message, { ...at(origin), hint: 'Share settings through profiles instead' });
    }
    return { alias, ...anchor.node };
  }

  private scalar(event: ScalarEvent): YamlScalar {
    const text = this.shared(getScalarValue(this.text, event));
    const quotes = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
    const offset = event.valueStart < 0 ? this.position : event.valueStart - quotes;
    const end = event.valueStart < 0 ? offset : event.valueEnd + quotes;
    let style: YamlScalar['style'] = event.style === SCALAR_STYLE.PLAIN ? 'plain' : 'block';
    if (quotes || (style === 'plain' && event.tagStart >= 0 && this.text.startsWith('!!str', event.tagStart))) {
      style = 'quoted';
    }
    this.position = end;
    this.size += Math.floor(text.length / CHARACTERS_PER_VALUE);
    return { kind: 'scalar', file: this.file, offset, end, text, style };
  }

  private list(event: SequenceEvent, depth: number): YamlList {
    const items: YamlNode[] = [];
    while (!this.closes()) items.push(this.node(depth));
    const flow = event.style === COLLECTION_STYLE.FLOW;
    const end = flow ? this.passBracket(']') : this.position;
    return { kind: 'list', file: this.file, offset: event.start, end, flow, items };
  }

  private map(event: MappingEvent, depth: number): YamlMap {
    const entries = new Map<string, YamlEntry>();
    const merges: YamlNode[] = [];
    while (!this.closes()) {
      const key = this.node(depth);
      const value = this.node(depth);
      if (key.kind !== 'scalar') this.report('syntax', 'A key must be text, not a list or a map', key.offset, QUOTE_IT);
      else if (key.text === '<<' && key.style === 'plain') merges.push(value);
      else this.add(entries, key, value);
    }
    for (const sources of merges) for (const source of itemsOf(sources)) this.merge(entries, source);
    const flow = event.style === COLLECTION_STYLE.FLOW;
    // A lone pair in a flow list has no braces.
    const end = flow && this.text[event.start] === '{' ? this.passBracket('}') : this.position;
    return { kind: 'map', file: this.file, offset: event.start, end, flow, entries };
  }

  private add(entries: Map<string, YamlEntry>, key: YamlScalar, value: YamlNode): void {
    const first = entries.get(key.text);
    if (!first) {
      entries.set(key.text, { key, value });
      return;
    }
    const { offset } = key.alias ?? key;
    const name = isQuotable(key) ? `The key ${key.text}` : 'This key';
    const message = `${name} is given twice; the first is at ${describeOrigin(first.key)}`;
    this.report('duplicate', message, offset, 'Keep one of them, or join the two');
  }

  /** A map's own keys win, then those of earlier sources. */
  private merge(entries: Map<string, YamlEntry>, source: YamlNode): void {
    if (source.kind !== 'map') {
      this.report('syntax', 'Only maps can be merged with <<', (source.alias ?? source).offset, 'Write <<: *name');
      return;
    }
    for (const [name, entry] of source.entries) {
      if (!entries.has(name))
        entries.set(name, entry.merged ? entry : { key: entry.key, value: entry.value, merged: true });
    }
  }

  /** Events do not say where a flow collection ends. Only punctuation and comments can come before its bracket. */
  private passBracket(bracket: string): number {
    let inComment = false;
    while (this.position < this.text.length) {
      const character = this.text[this.position++];
      if (character === bracket && !inComment) break;
      inComment = character === '#' || (inComment && character !== '\n' && character !== '\r');
    }
    return this.position;
  }

  private report(code: Code, message: string, offset: number, hint: string): void {
    this.findings.push(error(code, message, { ...at({ file: this.file, offset }), hint }));
    if (this.findings.length >= MAX_FAULTS) throw new KplanError([...this.findings, tooManyFaults(this.file.name)]);
  }
}
