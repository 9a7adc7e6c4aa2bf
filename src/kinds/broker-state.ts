import { TOPIC_KEY_OF } from '../model/config-topic.ts';
import { CONFIG, fieldsUnder, withFields } from '../model/fields.ts';
import type { Phase } from '../model/kind.ts';
import { known, mapKnown } from '../model/known.ts';
import type { Change, Field } from '../model/plan.ts';
import type { DynamicConfig, State } from '../model/state.ts';

export function brokerPhase(change: Change, field: Field): Phase {
  return change.kind === 'broker-defaults' ? 'defaults' : field.after === null ? 'unset-brokers' : 'set-brokers';
}

/** The broker configs once these changes, of either broker kind, are made. */
export function projectBrokerConfigs(
  state: State,
  changes: readonly Change[],
): Pick<State, 'brokerDefaults' | 'brokers' | 'inherited'> {
  let { brokerDefaults } = state;
  const brokers = new Map(state.brokers);
  const inherited = new Map(state.inherited);
  for (const { kind, name, fields } of changes) {
    const broker = brokers.get(Number(name));
    if (kind === 'broker-defaults') {
      const live = brokerDefaults.known || state.cluster.known ? brokerDefaults : known<DynamicConfig>(new Map());
      brokerDefaults = mapKnown(live, (config) => withFields(config, fields));
    } else if (broker) {
      brokers.set(
        Number(name),
        mapKnown(broker, (live) => ({ ...live, dynamic: withFields(live.dynamic, fields) })),
      );
    }
    for (const key of fieldsUnder(CONFIG, fields).keys()) inherited.delete(TOPIC_KEY_OF.get(key) ?? key);
  }
  return { brokerDefaults, brokers, inherited };
}
