import type { Consent } from '../core/consent/consents.ts';
import { isDeletion, isGlob } from '../core/consent/entries.ts';
import { isDay } from '../core/consent/tokens.ts';
import { LOSS_CODES } from '../core/finding.ts';
import type { Kinds } from '../core/kinds.ts';
import type { Entry } from '../core/plan.ts';
import type { Written } from '../core/source.ts';
import { listOf } from '../core/words.ts';
import { VARIABLE } from './adopt/sharing.ts';
import { readGlobs } from './manage.ts';
import { child, given, itemsOf, scalarsIn, type YamlNode } from './nodes.ts';
import type { Reader } from './reader.ts';

const AS_PRINTED = 'Paste the entry as the plan printed it, or run "kplan allow"';

function readEntry(node: YamlNode, reader: Reader, kinds: Kinds): Entry | undefined {
  const faults = reader.findings.length;
  const refuse = (message: string, { origin }: Written<string>, hint: string): undefined =>
    reader.report('invalid-token', message, origin, hint);
  const read = (key: string): Written<string>[] => {
    if (itemsOf(child(node, key)).length > 0) return reader.names(child(node, key));
    reader.report('schema', `\`${key}\` cannot be empty`, child(node, key) ?? node, AS_PRINTED);
    return [];
  };
  const values = (list: readonly Written<string>[]): string[] => list.map(({ value }) => value);
  const [[loss], [until], resources, clusters] = [read('loss'), read('until'), read('resources'), read('clusters')];
  const change = values(read('change')).join(',');

  if (loss && !LOSS_CODES.some((code) => code === loss.value)) {
    const near = reader.nearest(loss.value, LOSS_CODES);
    const hint = near ? `Did you mean ${near}?` : `The losses are ${listOf(LOSS_CODES, LOSS_CODES.length)}`;
    refuse(`"${loss.value}" is not a loss that can be allowed`, loss, hint);
  }
  if (until && !isDay(until.value))
    refuse(`"${until.value}" is not a day`, until, 'Write the last day as YYYY-MM-DD, such as 2027-02-03');
  for (const cluster of clusters.filter(({ value }) => isGlob(value) && !reader.context.clusters.includes(value)))
    refuse(`Consent names each of its clusters, so "${cluster.value}" cannot be a glob`, cluster, 'List their names');
  const globs = resources.filter(({ value }) => isGlob(value));
  if (!isDeletion(change)) {
    const items = globs.map(({ origin }) => origin as YamlNode);
    if (items[0]) readGlobs({ ...node, kind: 'list', items } as YamlNode, reader, kinds);
  } else {
    for (const glob of globs) refuse(`A deletion cannot be allowed by the glob "${glob.value}"`, glob, AS_PRINTED);
  }
  const reason = reader.text(given(node, 'reason'))?.trim();
  if (!loss || !until || reader.findings.length > faults) return undefined;
  const entry = { loss: loss.value, change, resources: values(resources), clusters: values(clusters) };
  return { ...entry, until: until.value, ...(reason && { reason }) };
}

const hasVariable = (node: YamlNode): boolean => scalarsIn(node).some(({ text }) => VARIABLE.test(text));

/** The tokens and entries under a document's `allow`. */
export function readAllow(document: YamlNode, reader: Reader, kinds: Kinds): Consent[] {
  return itemsOf(child(document, 'allow')).flatMap((origin) => {
    const value = origin.kind === 'map' ? readEntry(origin, reader, kinds) : reader.name(origin);
    return value === undefined ? [] : [{ value, origin, ...(hasVariable(origin) && { varies: true }) }];
  });
}
