import { isNull, type YamlNode } from '../model/yaml.ts';
import { writeInline } from './yaml.ts';

export const REMOVE: unique symbol = Symbol('remove');

/** A value as YAML on one line, items to add to a list, or edits to the entries or items below. */
export type Content = string | string[] | Edits;
export type Edit = Content | typeof REMOVE;
/** By key, or by the index of a list's item. */
export type Edits = Map<string, Edit>;

export const MERGE_KEY = '<<';

function keyText(key: string): string {
  return key === MERGE_KEY ? key : writeInline(key);
}

export function flowEntries(edits: Edits): string[] {
  return [...edits].flatMap(([key, edit]) => (edit === REMOVE ? [] : `${keyText(key)}: ${flowText(edit)}`));
}

export function flowText(edit: Content): string {
  if (typeof edit === 'string') return edit;
  return Array.isArray(edit) ? `[${edit.join(', ')}]` : `{${flowEntries(edit).join(', ')}}`;
}

/** New entries in block style. `step` is the file's indentation. */
export function blockLines(edits: Edits, step: string): string[] {
  return [...edits].flatMap(([key, edit]) => {
    if (edit === REMOVE) return [];
    const isListOfMaps = Array.isArray(edit) && edit.some((item) => item.startsWith('{'));
    const items = isListOfMaps ? edit.map((item) => `- ${item}`) : [];
    const below = edit instanceof Map ? blockLines(edit, step) : items;
    if (below.length === 0) return `${keyText(key)}: ${flowText(edit)}`;
    return [`${keyText(key)}:`, ...below.map((line) => step + line)];
  });
}

/** The node as it could be written anew. Its variables stay variables. */
function copyOf(node: YamlNode): Content {
  if (node.kind === 'list') return node.items.map((item) => flowText(copyOf(item)));
  if (node.kind === 'map') return new Map([...node.entries].map(([key, { value }]) => [key, copyOf(value)]));
  return node.style === 'plain' && /^[\w.-]*$/.test(node.text) ? node.text : JSON.stringify(node.text);
}

/** The edit together with what it leaves of `node`, for a key that is about to hide a merged one. */
export function overlaid<T extends Edit>(node: YamlNode | undefined, edit: T): T | Content {
  if (node === undefined || isNull(node)) return edit;
  const copy = copyOf(node);
  if (Array.isArray(edit)) return [...(Array.isArray(copy) ? copy : [flowText(copy)]), ...edit];
  if (!(edit instanceof Map) || !(copy instanceof Map) || node.kind !== 'map') return edit;
  for (const [key, below] of edit) copy.set(key, overlaid(node.entries.get(key)?.value, below));
  return copy;
}
