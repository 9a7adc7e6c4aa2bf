import { fail } from '../core/finding.ts';
import { at, type Origin } from '../core/source.ts';
import { parseInteger } from '../core/units.ts';
import { entriesOf, isNull, type YamlEntry, type YamlNode } from '../files/nodes.ts';

/** How a format marks what is filled in before the tool reads it, and how to have that done. */
export interface Templating {
  readonly marker: RegExp;
  readonly hint: string;
}

const LARGEST_INT = 2 ** 31 - 1;

export function failUnrendered(origin: Origin, hint: string): never {
  fail('template', 'This is a template that has not been rendered', { ...at(origin), hint });
}

function holdsNothing(node: YamlNode): boolean {
  return node.kind === 'scalar' ? isNull(node) : (node.kind === 'map' ? node.entries.size : node.items.length) === 0;
}

/** A place in another tool's file. It remembers what was asked of it, so that all the rest can be listed as left out. */
export class InputField {
  /** Such as `spec.acls[].resource`, and the same for every resource of a kind. */
  readonly path: string;
  /** Its key, or for an absent field the nearest thing that is there. */
  readonly origin: Origin;
  readonly node: YamlNode | undefined;
  private templating: Templating;
  private children: Map<string, InputField> | undefined;
  private dismissed = false;

  constructor(node: YamlNode | undefined, origin: Origin, path: string, templating: Templating) {
    this.node = node && !isNull(node) ? node : undefined;
    this.origin = origin;
    this.path = path;
    this.templating = templating;
  }

  get present(): boolean {
    return this.node !== undefined;
  }

  fail(problem: string, hint?: string): never {
    fail('schema', `${this.path.replace(/^\[\]\.?/, '') || 'The document'} ${problem}`, { ...at(this.origin), hint });
  }

  /** Holds for what is read from it afterwards. */
  templatedBy(templating: Templating): this {
    this.templating = templating;
    return this;
  }

  get(key: string, shownAs = key): InputField {
    const entry = this.entries().get(key);
    return this.child(key, entry?.value, entry?.key ?? this.origin, this.path ? `${this.path}.${shownAs}` : shownAs);
  }

  /** A key in camel case, or in the snake case of a format's older releases. */
  either(key: string): InputField {
    const field = this.get(key);
    const older = this.get(key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
    return field.present || !older.present ? field : older;
  }

  keys(): string[] {
    this.children ??= new Map();
    return [...this.entries().keys()];
  }

  /** The entries of a map whose keys are names. */
  named(): [string, InputField][] {
    return this.keys().map((name) => [name, this.get(name, '*')]);
  }

  /** A lone value counts as a list of one. */
  items(): InputField[] {
    if (this.node?.kind !== 'list') return this.node ? [this] : [];
    return this.node.items.map((item, index) => this.child(String(index), item, item, `${this.path}[]`));
  }

  /** For notes and labels, where a placeholder is no fault. */
  asWritten(): string | undefined {
    return this.node?.kind === 'scalar' ? this.node.text : undefined;
  }

  text(): string | undefined {
    if (!this.node) return undefined;
    if (this.node.kind !== 'scalar') this.fail('must be a single value', 'Check its indentation');
    this.refusePlaceholder(this.node.text);
    return this.node.text;
  }

  refusePlaceholder(text: string): void {
    if (this.templating.marker.test(text)) failUnrendered(this.origin, this.templating.hint);
  }

  required(hint = 'Add it'): string {
    return this.text() || this.fail('is missing', hint);
  }

  texts(): string[] {
    return this.items().map((item) => item.required());
  }

  integer(least: number): number | undefined {
    const text = this.text()?.trim();
    if (text === undefined) return undefined;
    const number = parseInteger(text);
    if (number !== undefined && number >= least && number <= LARGEST_INT) return Number(number);
    this.fail(`must be a whole number from ${least} to ${LARGEST_INT}, not "${text}"`);
  }

  flag(): boolean | undefined {
    return this.present ? this.choice({ true: true, yes: true, false: false, no: false }) : undefined;
  }

  /** In any letter case, and with `-` for `_`. */
  choice<T>(choices: Readonly<Record<string, T>>, fallback?: T): T {
    if (!this.text() && fallback !== undefined) return fallback;
    const word = this.required().trim().toLowerCase().replaceAll('_', '-');
    if (Object.hasOwn(choices, word)) return choices[word] as T;
    this.fail(`cannot be "${this.text()}"`, `Use one of ${Object.keys(choices).join(', ')}`);
  }

  oneOf<Word extends string>(words: readonly Word[], fallback?: Word): Word {
    return this.choice(Object.fromEntries(words.map((word) => [word, word])), fallback);
  }

  /** These keys mean nothing outside the other tool. */
  skip(...keys: string[]): this {
    for (const key of keys) this.get(key).dismiss();
    return this;
  }

  /** All of it is accounted for. */
  dismiss(): void {
    this.dismissed = true;
  }

  /** Every key that holds something and that nobody asked for. */
  *unread(): Generator<{ key: string; field: InputField }> {
    if (this.dismissed || !this.children) return;
    const asked = [...this.children.values()];
    for (const [key, { value }] of entriesOf(this.node)) {
      if (!this.children.has(key) && !holdsNothing(value)) yield { key, field: this.get(key) };
    }
    for (const field of asked) yield* field.unread();
  }

  private entries(): ReadonlyMap<string, YamlEntry> {
    if (this.node && this.node.kind !== 'map') this.fail('must be a map of keys and values', 'Check its indentation');
    return entriesOf(this.node);
  }

  private child(key: string, node: YamlNode | undefined, origin: Origin, path: string): InputField {
    this.children ??= new Map();
    const field = this.children.get(key) ?? new InputField(node, origin, path, this.templating);
    if (node) this.children.set(key, field);
    return field;
  }
}
