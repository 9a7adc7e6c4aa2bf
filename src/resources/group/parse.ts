import { isDay } from '../../core/consent/tokens.ts';
import type { ParseContext, PartOf } from '../../core/kind.ts';
import type { Written } from '../../core/source.ts';
import { readMetadata } from '../../files/metadata.ts';
import { child, entriesOf, given, isNull, itemsOf, type YamlNode } from '../../files/nodes.ts';
import { isHere, layersOf } from '../../files/per-cluster.ts';
import type { Reader } from '../../files/reader.ts';
import { ConfigReader } from '../config/index.ts';
import { topicNameProblem } from '../topic/index.ts';
import { resetText } from './fields.ts';
import { type DesiredGroup, groupNameProblem } from './state.ts';
import { OFFSET_RESET, reachOfReset } from './verdicts.ts';

type ByTopic = Map<string, Written<string>>;

/** A time without a zone would be off by hours for most people, and so replay or skip. */
const TIME = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,3})?)?) ?(Z|[+-]\d\d:\d\d)$/;

function readPosition(node: YamlNode, reader: Reader): string | undefined {
  const text = reader.text(node);
  if (text === undefined || text === 'earliest' || text === 'latest') return text;
  const [, day = '', time, zone] = TIME.exec(text) ?? [];
  const moment = isDay(day) ? Date.parse(`${day}T${time}${zone}`) : Number.NaN;
  if (moment >= 0) return new Date(moment).toISOString().replace('.000', '');
  const meant = reader.nearest(text, ['earliest', 'latest']);
  const hint = meant ? `Did you mean ${meant}?` : 'Write a time with its zone, such as 2027-01-03T10:00:00Z';
  return reader.report('schema', `A position is earliest, latest or a time, not "${text}"`, node, hint);
}

function readTopic(node: YamlNode, reader: Reader): string | undefined {
  const name = reader.name(node);
  const problem = name && topicNameProblem(name);
  if (!problem) return name;
  return reader.report('invalid-name', `"${name}" is not a valid topic name: ${problem}`, node, 'Name each topic');
}

function overlayStart(inherited: DesiredGroup['start'], node: YamlNode, reader: Reader): ByTopic {
  const start = new Map(isNull(node) ? [] : inherited);
  for (const { key, value } of entriesOf(node).values()) {
    const topic = readTopic(key, reader);
    if (topic === undefined || (isNull(value) && start.delete(topic))) continue;
    const position = readPosition(value, reader);
    if (position !== undefined) start.set(topic, { value: position, origin: key });
  }
  return start;
}

function readLastDay(node: YamlNode, reader: Reader): string | undefined {
  const text = reader.text(node);
  if (text === undefined || isDay(text)) return text;
  return reader.report('schema', `\`until\` is a day such as 2027-01-10, not "${text}"`, node);
}

function readReset(node: YamlNode, reader: Reader): ByTopic {
  const reset: ByTopic = new Map();
  if (isNull(node)) return reset;
  const [topics, to, until] = [itemsOf(child(node, 'topics')), given(node, 'to'), given(node, 'until')];
  if (topics.length === 0 || !to || !until) {
    const lacking = topics.length === 0 ? 'topics' : to ? 'until' : 'to';
    const hint =
      'Give it `topics`, a position under `to`, and under `until` the last day on which it may be made, as YYYY-MM-DD';
    reader.report('schema', `This reset lacks \`${lacking}\``, node, hint);
    return reset;
  }
  const [position, lastDay] = [readPosition(to, reader), readLastDay(until, reader)];
  for (const origin of topics) {
    const topic = readTopic(origin, reader);
    if (topic && position && lastDay) reset.set(topic, { value: resetText(position, lastDay), origin });
  }
  return reset;
}

function overlay(group: DesiredGroup, layer: YamlNode, reader: Reader, configs: ConfigReader): DesiredGroup {
  const [config, start, reset] = ['config', 'start', 'reset'].map((key) => child(layer, key));
  if (config && isNull(config))
    reader.report('schema', '`config` is empty', config, 'Write `config: {}` to remove every key, or leave it out');
  return {
    ...group,
    ...readMetadata(layer, reader, group),
    deleted: reader.flag(child(layer, 'deleted')) ?? group.deleted,
    ...(config && { config: configs.overlay(group.config ?? new Map(), config) }),
    ...(start && { start: overlayStart(group.start, start, reader) }),
    ...(reset && { reset: readReset(reset, reader) }),
  };
}

function checkOffsetReset({ config }: DesiredGroup, reader: Reader): void {
  const written = config?.get(OFFSET_RESET);
  if (!written || !Number.isNaN(reachOfReset(written.value))) return;
  const message = `${OFFSET_RESET} must be earliest, latest or by_duration, not "${written.value}"`;
  reader.report('invalid-config', message, written.origin, 'Write a duration as in by_duration:PT12H');
}

export function parseGroups({ documents, here, reader, cluster }: ParseContext): PartOf<'group', 'desired'> {
  const groups = new Map<string, DesiredGroup>();
  const configs = new ConfigReader('group', reader);
  const lock = reader.quiet().name(child(cluster, 'lock'));
  for (const document of documents.filter((each) => here.has(each))) {
    for (const { key: origin, value: node } of entriesOf(child(document, 'groups')).values()) {
      const name = isHere(node, reader) ? reader.text(origin) : undefined;
      if (name === undefined) continue;
      const [first, problem] = [groups.get(name), groupNameProblem(name, lock)];
      if (first) reader.duplicate(`Group ${name}`, first.origin, origin, 'Keep one, or give each its own `only`');
      else if (problem) reader.report('invalid-name', `Group ${name} cannot be declared: ${problem}`, origin);
      else {
        const bare: DesiredGroup = { name, origin, deleted: false, start: new Map(), reset: new Map() };
        const layers = layersOf(node, reader);
        const group = layers.reduce((below, layer) => overlay(below, layer, reader, configs), bare);
        checkOffsetReset(group, reader);
        groups.set(name, group.deleted ? { ...group, ...bare, config: undefined, deleted: true } : group);
      }
    }
  }
  return { groups };
}
