import type { Globs, Manage } from '../model/desired.ts';
import { child, given, itemsOf, type YamlEntry, type YamlNode } from '../model/yaml.ts';
import { compileGlobs } from './globs.ts';
import type { Reader } from './reader.ts';

const LONGEST_PATTERN = 2000;

/** A regular expression, or several patterns in one, would match nothing: in `except`, it would spare nothing. */
function strayCharacter(pattern: string): string | undefined {
  const isPrincipal = pattern.includes(':');
  return (isPrincipal ? /[“”‘’]/ : /[“”‘’\s,\\^$|()+]/).exec(pattern.replace(/\{[^{}\s]*\}/g, ''))?.[0];
}

function readPattern(node: YamlNode, reader: Reader): string | undefined {
  // It would widen `${team}*` to everything.
  const empty = reader.emptyVariable(node);
  if (empty !== undefined) {
    const message = `The variable ${empty} is empty, which would change what this pattern matches`;
    return reader.report('variable', message, node, 'Give it a value, or write the pattern without it');
  }
  const pattern = reader.name(node);
  if (pattern === undefined) return undefined;
  if (pattern.length > LONGEST_PATTERN) {
    return reader.report(
      'limit',
      `A pattern may have at most ${LONGEST_PATTERN} characters`,
      node,
      'Split it into several',
    );
  }
  const stray = strayCharacter(pattern);
  if (stray === undefined) return pattern;
  const hint =
    'Write a list of globs, such as [finance.*, "*.dlq"]. If a name does hold that character, write ? for it';
  return reader.report('schema', `This pattern holds "${stray}", which means nothing in a glob`, node, hint);
}

export function readGlobs(node: YamlNode | undefined, reader: Reader): Globs | undefined {
  return node && compileGlobs(itemsOf(node).flatMap((item) => readPattern(item, reader) ?? []));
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
