// Edits users' YAML files in place, and changes no other byte. Import it only when needed: it loads the `yaml` package.

import { groupBy, listAt, mapAt, valueAt } from '../../core/group-by.ts';
import type { Origin } from '../../core/source.ts';
import { entriesOf, type YamlFile, type YamlNode } from '../nodes.ts';
import { type Value, writeInline } from '../write-yaml.ts';
import { Edit } from './edit.ts';
import { below, nodeAt, type YamlDocument, type YamlLocation } from './location.ts';
import { SyntaxTree } from './syntax-tree.ts';

function newItem(value: Value): Edit {
  if (!(value instanceof Map)) return new Edit(writeInline(value));
  const item = new Edit();
  for (const [key, inner] of value) item.inside.set(String(key), newItem(inner));
  return item;
}

/**
 * Collects edits, and then makes them all at once. What lies behind an alias or a merge is copied, never edited. An edit
 * under an anchor reaches its aliases too, so callers look at `anchored` first.
 */
export class Editor {
  readonly documents: YamlDocument[];
  private readonly byFile: Map<YamlFile, YamlDocument[]>;
  private readonly locations = new Map<Origin, YamlLocation>();
  private readonly edits = new Map<YamlDocument, Edit>();

  constructor(files: readonly YamlFile[]) {
    this.documents = files.flatMap((file) => file.documents.map((root) => ({ file, root })));
    this.byFile = groupBy(this.documents, ({ file }) => file);
    for (const document of this.documents) if (document.root) this.index(document.root, { document, path: [] });
  }

  /** Where a key, a value or an item is written. */
  locationOf(origin: Origin | undefined): YamlLocation | undefined {
    return origin && this.locations.get(origin);
  }

  /** Whether the location has text of its own, and is not seen through an alias or a merge. */
  isWritten(location: YamlLocation): boolean {
    const written = this.locationOf(nodeAt(location));
    return written?.document === location.document && written.path.join('\n') === location.path.join('\n');
  }

  documentsOf(file: YamlFile): YamlDocument[] {
    return listAt(this.byFile, file);
  }

  /** The one document that this editor adds to the end of the file. */
  newDocument(file: YamlFile): YamlDocument {
    const last = this.documentsOf(file).at(-1);
    if (last && !last.root) return last;
    const document = { file };
    this.documents.push(document);
    this.documentsOf(file).push(document);
    return document;
  }

  /** Writes a value on one line, and creates the maps above it if need be. */
  set(location: YamlLocation, value: Value | null): void {
    this.editAt(location).text = value === null ? 'null' : writeInline(value);
  }

  /** Adds an entry to a map, which is created if need be. Variables in its key stay variables. */
  addEntry(location: YamlLocation, key: string, fields: ReadonlyMap<string, Value>): void {
    const entry = Object.assign(newItem(fields), { key: key.includes('${') ? JSON.stringify(key) : undefined });
    this.editAt(location).inside.set(key, entry);
  }

  /** Adds items to a list, which is created if need be. An item that is a `Map` gets a line for each key. */
  append(location: YamlLocation, items: readonly Value[]): void {
    for (const item of items) this.editAt(location).appended.push(newItem(item));
  }

  /** Adds one item, as these lines unless the list is in brackets. */
  appendLines(location: YamlLocation, item: Value, lines: readonly string[]): void {
    this.editAt(location).appended.push(Object.assign(newItem(item), { lines }));
  }

  /** Removes an entry or an item. A key that `<<` brings in stays, since YAML cannot take it away. */
  remove(location: YamlLocation): void {
    if (nodeAt(location)) this.editAt(location).removed = true;
  }

  /** The new text of each file that has edits. */
  results(): Map<YamlFile, string> {
    const byFile = new Map<YamlFile, Map<YamlNode | undefined, Edit>>();
    for (const [{ file, root }, edit] of this.edits) mapAt(byFile, file).set(root, edit);
    return new Map(Array.from(byFile, ([file, edits]) => [file, new SyntaxTree(file, edits).toString()]));
  }

  private editAt({ document, path }: YamlLocation): Edit {
    const root = valueAt(this.edits, document, () => new Edit());
    return path.reduce((edit, step) => edit.at(step), root);
  }

  private index(node: YamlNode, location: YamlLocation): void {
    this.locations.set(node, location);
    if (node.alias) return;
    if (node.kind === 'list') for (const [at, item] of node.items.entries()) this.index(item, below(location, `${at}`));
    for (const [name, { key, value, merged }] of entriesOf(node)) {
      if (merged) continue;
      const entry = below(location, name);
      this.locations.set(key, entry);
      this.index(value, entry);
    }
  }
}
