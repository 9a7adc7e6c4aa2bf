import assert from 'node:assert/strict';
import { connectCluster } from '../../src/sandbox/services.ts';
import { startService } from '../../src/sandbox/start.ts';
import { connectApi } from '../../test/support/connect.ts';
import { Bed } from '../bed.ts';
import type { Entry } from '../race.ts';
import { faster, kplanEntry, type Scenario } from '../scenario.ts';
import { yaml } from '../tools.ts';

const TOPIC = 'events';
const CLASS = 'FileStreamSinkConnector';

function jikkouFiles(names: string[], url: string) {
  const resources = names.map((name) => ({
    apiVersion: 'kafka.jikkou.io/v1',
    kind: 'KafkaConnector',
    metadata: { name, labels: { 'kafka.jikkou.io/connect-cluster': 'main' } },
    spec: { connectorClass: CLASS, tasksMax: 1, config: { topics: TOPIC, label: name }, state: 'STOPPED' },
  }));
  const configProps = {
    'provider.schemaregistry.enabled': false,
    'provider.kafkaconnect.enabled': true,
    'provider.kafkaconnect.type': 'io.jikkou.kafka.connect.KafkaConnectExtensionProvider',
    'provider.kafkaconnect.config.clusters': [{ name: 'main', url }],
  };
  return {
    'connectors.yaml': resources.map(yaml).join('---\n'),
    contexts: JSON.stringify({ currentContext: 'bench', bench: { configFile: null, configProps } }),
  };
}

/** The connectors are stopped, so that their tasks take no processor time from the tools. */
const connectors: Scenario = {
  sizes: ['small'],
  async run({ count, folder, race, privateBed, tools }) {
    const { bootstrap, kafka } = await privateBed();
    await kafka.createTopics([{ name: TOPIC }]);
    const properties = { 'bootstrap.servers': bootstrap, ...connectCluster('_connect') };
    const worker = await startService('connect', { folder: folder(), env: process.env, properties });
    Bed.running.add(worker);
    try {
      const url = String(worker.urls.connect);
      const api = connectApi(url);
      const names = Array.from({ length: 2 * count }, (_, index) => `sink-${index}`);
      for (const name of names) {
        const config = { 'connector.class': CLASS, 'tasks.max': '1', topics: TOPIC, label: name };
        await api.call('POST', '/connectors', { name, config, initial_state: 'STOPPED' });
      }
      for (const name of names) await api.until(name, 'STOPPED');
      const declared = names.map((name) => [
        name,
        { class: CLASS, topics: [TOPIC], state: 'stopped', config: { label: name } },
      ]);
      const file = {
        clusters: { bench: { bootstrap, connect: { main: { url } } } },
        connectors: Object.fromEntries(declared),
      };
      const peers = tools
        .filter(({ name }) => name === 'Jikkou')
        .map(
          ({ name, env }): Entry => ({
            label: name,
            argv: ['jikkou', 'diff', '--files', 'connectors.yaml', '--filter-resource-op', 'CREATE,UPDATE,DELETE'],
            cwd: folder(jikkouFiles(names, url)),
            env: env?.(bootstrap),
            check: (output) => assert.doesNotMatch(output, /sink-\d|error/i),
          }),
        );
      const timings = await race([kplanEntry('kplan', folder({ 'kafka.yaml': yaml(file) }), []), ...peers]);
      const [ours, ...others] = timings;
      return {
        title: `Plan ${names.length} connectors`,
        timings,
        verdicts: faster(4, ours, others),
      };
    } finally {
      await worker.stop();
      Bed.running.delete(worker);
    }
  },
};

export const CONNECTORS = { connectors };
