import type { Origin } from '../model/source.ts';
import { child, entriesOf, type YamlFile, type YamlNode } from '../model/yaml.ts';
import type { Edit, Edits } from './adopt-edit.ts';
import { Splicer } from './adopt-splice.ts';

/** A document and what is to change in it. A new one has no root yet. */
export interface Draft {
  readonly file: YamlFile;
  readonly root?: YamlNode;
  readonly edits: Edits;
}

/** A spot in a document, which need not exist yet. Steps are keys, or indexes in a list. */
export interface Place {
  readonly draft: Draft;
  readonly path: readonly string[];
}

export function below({ draft, path }: Place, ...steps: string[]): Place {
  return { draft, path: [...path, ...steps] };
}

/** The nodes from the root down to the place, as far as they exist. */
export function nodesTo({ draft, path }: Place): YamlNode[] {
  const nodes: YamlNode[] = [];
  let node = draft.root;
  for (let depth = 0; node; depth++) {
    nodes.push(node);
    const step = path[depth];
    if (step === undefined) break;
    node = node.kind === 'list' ? node.items[Number(step)] : child(node, step);
  }
  return nodes;
}

export function nodeAt(place: Place): YamlNode | undefined {
  return nodesTo(place)[place.path.length];
}

/** Collects edits to the documents of some files, and then makes them all at once. */
export class Editor {
  readonly drafts: Draft[];
  private readonly places = new Map<Origin, Place>();

  constructor(files: readonly YamlFile[]) {
    this.drafts = files.flatMap((file) => file.documents.map((root) => ({ file, root, edits: new Map() })));
    for (const draft of this.drafts) if (draft.root) this.index(draft.root, { draft, path: [] });
  }

  /** Where a key, a value or an item is written. */
  placeOf(origin: Origin | undefined): Place | undefined {
    return origin && this.places.get(origin);
  }

  /** Whether the place has text of its own, and is not seen through an alias or a merge. */
  isWritten(place: Place): boolean {
    const written = this.placeOf(nodeAt(place));
    return written?.draft === place.draft && written.path.join('\n') === place.path.join('\n');
  }

  /** The one document that this editor adds to the end of the file. */
  newDocument(file: YamlFile): Draft {
    const last = this.drafts.findLast((draft) => draft.file === file);
    if (last && !last.root) return last;
    const draft: Draft = { file, edits: new Map() };
    this.drafts.push(draft);
    return draft;
  }

  edit({ draft, path }: Place, edit: Edit): void {
    let edits = draft.edits;
    for (const step of path.slice(0, -1)) {
      const next = edits.get(step);
      edits = next instanceof Map ? next : (edits.set(step, new Map()).get(step) as Edits);
    }
    edits.set(path.at(-1) ?? '', edit);
  }

  /** Adds items to a list, which is created if need be. */
  append(place: Place, items: readonly string[]): void {
    let pending: Edit | undefined = place.draft.edits;
    for (const step of place.path) pending = pending instanceof Map ? pending.get(step) : undefined;
    if (Array.isArray(pending)) pending.push(...items);
    else if (pending instanceof Map) pending.set(`+${pending.size}`, [...items]);
    else this.edit(place, [...items]);
  }

  /** The new text of each file that has edits. */
  results(): Map<YamlFile, string> {
    const splicers = new Map<YamlFile, Splicer>();
    for (const { file, root, edits } of this.drafts.filter((draft) => draft.edits.size > 0)) {
      const splicer = splicers.get(file) ?? new Splicer(file.text);
      splicers.set(file, splicer);
      if (root?.kind === 'map') splicer.editMap(root, edits);
      else splicer.addDocument(edits);
    }
    return new Map([...splicers].map(([file, splicer]) => [file, splicer.result()]));
  }

  private index(node: YamlNode, place: Place): void {
    this.places.set(node, place);
    if (node.alias) return;
    if (node.kind === 'list') for (const [at, item] of node.items.entries()) this.index(item, below(place, String(at)));
    for (const [name, { key, value, merged }] of entriesOf(node)) {
      if (merged) continue;
      const entry = below(place, name);
      this.places.set(key, entry);
      this.index(value, entry);
    }
  }
}
