import { basename, dirname } from 'node:path';
import type { KindName } from '../core/kind.ts';
import type { Kinds } from '../core/kinds.ts';
import type { Origin } from '../core/source.ts';
import { listOf } from '../core/words.ts';
import { readGlobs } from '../files/manage.ts';
import { child, entriesOf, given, itemsOf, type YamlEntry, type YamlNode, type YamlScalar } from '../files/nodes.ts';
import { shownPath } from '../files/paths.ts';
import { isHere } from '../files/per-cluster.ts';
import type { Reader } from '../files/reader.ts';
import type { NamingPolicy, Policy, PolicyHooks, Reach, Rule, RuleSubject, SourceFacts } from './index.ts';
import { type Allowed, parseNamePattern, segmentsOf } from './name-pattern.ts';
import { hooksFor, hooksForChanges } from './subjects.ts';

/** The kind that `naming` judges, and a rule without `for`. */
const defaultKind = (kinds: Kinds): KindName => kinds.all.find((kind) => kind.policy?.namingHints)?.name as KindName;

function readReach(node: YamlNode, reader: Reader, kinds: Kinds): Reach {
  return {
    match: readGlobs(given(node, 'match'), reader, kinds),
    except: readGlobs(given(node, 'except'), reader, kinds),
    level: (reader.text(child(node, 'level')) ?? 'error') as Reach['level'],
    newOnly: reader.flag(child(node, 'newOnly')) ?? false,
  };
}

function readAllowed(node: YamlNode, reader: Reader): Allowed | undefined {
  if (node.kind === 'list') return { words: new Set(reader.names(node).map(({ value }) => value)) };
  const written = reader.name(node);
  if (written === undefined) return undefined;
  try {
    return { regex: new RegExp(`^(?:${new RegExp(written).source})$`), written };
  } catch (cause) {
    const hint = 'Write a regular expression for the whole segment, or a list of words';
    return reader.report('naming', (cause as SyntaxError).message, node, hint);
  }
}

function readNaming(node: YamlNode, reader: Reader, kinds: Kinds): NamingPolicy | undefined {
  const entries = entriesOf(child(node, 'values'));
  const values = new Map<string, Allowed>();
  for (const [name, { value }] of entries) {
    const allowed = readAllowed(value, reader);
    if (allowed) values.set(name, allowed);
  }
  const written = itemsOf(child(node, 'pattern'));
  const patterns = reader.names(child(node, 'pattern')).flatMap(({ value, origin }) => {
    const pattern = parseNamePattern(value, values, defaultKind(kinds));
    if (typeof pattern !== 'string') return { ...pattern, text: (origin as YamlScalar).text };
    const hint = 'Write it like "{team}.{dataset}[.{version}]", and put regular expressions under `values`';
    return reader.report('naming', `This pattern is not valid: ${pattern}`, origin, hint) ?? [];
  });
  if (patterns.length === 0 || patterns.length < written.length) return undefined;

  const names = [...new Set(patterns.flatMap(({ forms }) => segmentsOf(forms[0]).map(({ name }) => name)))];
  for (const [name, { key }] of entries) {
    if (names.includes(name)) continue;
    const meant = reader.nearest(name, names);
    const hint = meant ? `Did you mean ${meant}?` : `The segments are ${listOf(names, names.length)}`;
    reader.report('naming', `No pattern has a segment named ${name}`, key, hint);
  }
  return { ...readReach(node, reader, kinds), patterns };
}

async function readRules(
  nodes: readonly YamlNode[],
  reader: Reader,
  kinds: Kinds,
  hooks: Policy['kinds'],
): Promise<Rule[]> {
  if (nodes.length === 0) return [];
  const { compileRule } = await import('./cel.ts');
  const rules: Rule[] = [];
  const named = new Map<string, Origin>();
  for (const node of nodes) {
    const name = reader.name(child(node, 'name'));
    const origin = child(node, 'assert');
    const expression = reader.text(origin);
    if (name === undefined || origin === undefined || expression === undefined) continue;
    const first = named.get(name);
    if (first) reader.duplicate(`Rule ${name}`, first, node, 'Give each rule its own name');
    else named.set(name, node);

    const kind = (reader.text(child(node, 'for')) as RuleSubject | undefined) ?? defaultKind(kinds);
    const compiled = compileRule(expression, kind, hooks.get(kind) as PolicyHooks, reader.nearest);
    if ('message' in compiled) {
      reader.report('policy', `Rule ${name} does not compile: ${compiled.message}`, origin, compiled.hint);
      continue;
    }
    const message = reader.text(given(node, 'message'))?.trim();
    rules.push({ ...readReach(node, reader, kinds), ...compiled, name, origin, kind, expression, message });
  }
  return rules;
}

function sourceDescriber(policy: Origin, reader: Reader): Policy['sourceFacts'] {
  const home = reader.path('.', policy);
  const described = new Map<string, SourceFacts>();
  for (const [{ name }, path] of reader.context.paths) {
    described.set(name, {
      file: name,
      path: shownPath(home, path),
      folder: basename(dirname(path)),
    });
  }
  return ({ name }) => described.get(name) as SourceFacts;
}

export async function resolvePolicy({ key, value: node }: YamlEntry, reader: Reader, kinds: Kinds): Promise<Policy> {
  const naming = child(node, 'naming');
  const rules = itemsOf(child(node, 'rules')).filter((rule) => isHere(rule, reader));
  const hooks = new Map<RuleSubject, PolicyHooks>(kinds.all.map((kind) => [kind.name, kind.policy ?? hooksFor(kind)]));
  hooks.set('change', hooksForChanges(kinds));
  return {
    kinds: hooks,
    naming: naming && isHere(naming, reader) ? readNaming(naming, reader, kinds) : undefined,
    rules: await readRules(rules, reader, kinds, hooks),
    sourceFacts: sourceDescriber(key, reader),
  };
}
