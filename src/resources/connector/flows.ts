// What a connector reads and writes, as far as its config tells.

import type { State } from '../../core/state.ts';
import type { Acl } from '../acl/index.ts';
import { existingTopics } from '../topic/index.ts';
import { type Connector, classAlias, listIn } from './connector.ts';
import { matching, startingWith } from './patterns.ts';
import { isWithheld } from './secrets.ts';

type Configured = Pick<Connector, 'name' | 'config' | 'isSink'>;

export const SOURCE_TOPIC_KEYS = ['topic', 'kafka.topic'];
export const GROUP_OVERRIDE = 'consumer.override.group.id';
export const DEAD_LETTERS = 'errors.deadletterqueue.topic.name';
const OWN_LOGIN = /^(consumer|producer)\.override\.(sasl\.jaas\.config|ssl\.keystore\.)/;

/** Some sources have a key `topics` too, for the system that they read. */
export function isSink({ isSink, config }: Configured): boolean {
  return isSink ?? ((config.has('topics') || config.has('topics.regex')) && !/Source$/.test(classAlias(config)));
}

/** Only the worker knows what a placeholder or a secret stands for. */
const spelledOut = (names: readonly string[]): string[] =>
  names.filter((name) => !name.includes('${') && !isWithheld(name));

export function topicsRead(connector: Configured): string[] {
  return isSink(connector) ? spelledOut(listIn(connector.config.get('topics'))) : [];
}

function topicsWritten(connector: Configured): string[] {
  const keys = isSink(connector) ? [DEAD_LETTERS] : SOURCE_TOPIC_KEYS;
  return spelledOut(keys.flatMap((key) => listIn(connector.config.get(key))));
}

export function topicPrefix(connector: Configured): string | undefined {
  return isSink(connector) ? undefined : spelledOut(listIn(connector.config.get('topic.prefix')))[0];
}

/** The topics that it names, and those among the candidates that its pattern or prefix takes in. */
export function topicsUsed(connector: Configured, candidates: readonly string[]): Record<'Read' | 'Write', string[]> {
  const pattern = isSink(connector) && connector.config.get('topics.regex');
  const prefix = topicPrefix(connector);
  return {
    Read: pattern ? matching(pattern, candidates) : topicsRead(connector),
    Write: [...topicsWritten(connector), ...(prefix ? startingWith(prefix, candidates) : [])],
  };
}

export function groupOf({ name, config }: Configured): string {
  return config.get(GROUP_OVERRIDE) ?? `connect-${name}`;
}

export type Right = Pick<Acl, 'operation' | 'resourceType' | 'pattern' | 'resourceName'>;

export function right(
  operation: 'Read' | 'Write',
  resourceName: string,
  resourceType: Acl['resourceType'] = 'topic',
): Right {
  return { operation, resourceType, pattern: 'literal', resourceName };
}

/** What its workers' principal must be allowed. Nothing, if the connector logs in as someone else. */
export function rightsOf(connector: Configured, candidates: readonly string[] = []): Right[] {
  if ([...connector.config.keys()].some((key) => OWN_LOGIN.test(key))) return [];
  const used = topicsUsed(connector, candidates);
  const prefix = topicPrefix(connector);
  const groups = isSink(connector) ? spelledOut([groupOf(connector)]) : [];
  return [
    ...used.Read.map((topic) => right('Read', topic)),
    ...used.Write.map((topic) => right('Write', topic)),
    ...(prefix ? [{ ...right('Write', prefix), pattern: 'prefixed' as const }] : []),
    ...groups.map((group) => right('Read', group, 'group')),
  ];
}

/** The candidates for `topicsUsed`. */
export const topicNames = (state: State): string[] => Array.from(existingTopics(state), ({ name }) => name);
