// A connector runs with its workers' rights and can read their secrets, so its team must own all that its config names.

import type { Claim, Use } from '../../core/ownership.ts';
import { classAlias, type DesiredConnector, listIn } from './connector.ts';
import { DEAD_LETTERS, GROUP_OVERRIDE, SOURCE_TOPIC_KEYS } from './flows.ts';
import { startOfMatches } from './patterns.ts';
import { PROVIDED } from './secrets.ts';
import { asConnector } from './view.ts';

/** Where the routers of Connect and Debezium send a source's records. */
const ROUTED_TO = /^transforms\..+\.(?:replacement|topic\.format)$/;

/** Topics in which a source keeps its own state. */
const STATE_TOPIC = /^offsets\.storage\.topic$|\.history(?:\.internal)?\.kafka\.topic$/;
/** The worker would send its own login to such an address. */
const LOGIN_ADDRESS = /^(?:consumer|producer|admin)\.override\.(?:bootstrap\.servers|sasl\..*\.url)$/;

/** From a placeholder on, the name could be anything. */
function claimOn(key: Claim['key'], name: string, isPrefix = false): Claim {
  const [start = ''] = name.split('$');
  return { key, name: start, isPrefix: isPrefix || start !== name };
}

/** Only the class tells a sink from a source here, since any key can be added to either. */
function claimsOfSetting(key: string, value: string, alias: string): Use['claim'][] {
  const [maySink, maySource] = [!alias.endsWith('Source'), !alias.endsWith('Sink')];
  if (LOGIN_ADDRESS.test(key)) return [undefined];
  if (key === 'producer.override.transactional.id') return [claimOn('transactionalIds', value)];
  if (key === GROUP_OVERRIDE) return [claimOn('groups', value)];
  if (
    key === DEAD_LETTERS ||
    STATE_TOPIC.test(key) ||
    (maySink && key === 'topics') ||
    (maySource && SOURCE_TOPIC_KEYS.includes(key))
  )
    return listIn(value).map((topic) => claimOn('topics', topic));
  if (maySink && key === 'topics.regex') return [claimOn('topics', startOfMatches(value), true)];
  if (maySource && (key === 'topic.prefix' || ROUTED_TO.test(key))) return [claimOn('topics', value, true)];
  return [];
}

/** A glob could not tell where `..` leads, so no team owns such a reference. */
function secretsIn(value: string): Use['claim'][] {
  return Array.from(value.matchAll(PROVIDED), ([reference]) =>
    reference.includes('..') ? undefined : { key: 'secrets', name: reference.slice(2, -1) },
  );
}

export function usesOf(connector: DesiredConnector): Use[] {
  if (connector.deleted) return [];
  const { config } = asConnector(connector);
  const alias = classAlias(config);
  return [...connector.config, ...connector.secrets].flatMap(([key, { origin }]) => {
    const value = config.get(key) ?? '';
    const deed = `set ${key} of connector ${connector.name} to this`;
    return [...claimsOfSetting(key, value, alias), ...secretsIn(value)].map((claim) => ({ deed, claim, origin }));
  });
}
