import type { Globs, Manage } from '../model/desired.ts';
import { child, given, itemsOf, type YamlEntry, type YamlNode } from '../model/yaml.ts';
import { compileGlobs } from './globs.ts';
import type { Reader } from './reader.ts';

/** An empty variable would widen `${team}*` to everything, so it is refused like a blank pattern. */
export function readGlobs(node: YamlNode | undefined, reader: Reader): Globs | undefined {
  if (!node) return undefined;
  const patterns = itemsOf(node).flatMap((item) => {
    const empty = reader.emptyVariable(item);
    if (empty === undefined) return reader.name(item) ?? [];
    reader.report(
      'variable',
      `The variable ${empty} is empty, which would change what this pattern matches`,
      item,
      'Give it a value, or write the pattern without it',
    );
    return [];
  });
  return compileGlobs(patterns);
}

export function resolveManage(entry: YamlEntry | undefined, reader: Reader): Manage {
  const node = entry?.value;
  const globs = (key: string): Globs | undefined => {
    const value = child(node, key);
    if (value && !given(node, key))
      reader.report('schema', `\`${key}\` has no pattern`, value, 'List some, or remove it');
    return readGlobs(value, reader);
  };
  return {
    origin: entry?.key,
    topics: globs('topics'),
    groups: globs('groups'),
    principals: globs('principals'),
    except: globs('except'),
    ignoreConfig: globs('ignoreConfig'),
    prune: reader.flag(child(node, 'prune')) ?? false,
  };
}
