import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { byName, type Topic, topicsIn } from './estate.ts';
import { type Tool, topicsOnLines, yaml } from './tools.ts';

const documents = (list: unknown[]) => list.map(yaml).join('---\n');

const folderOnPath = (program: string) =>
  process.env.PATH?.split(delimiter).find((folder) => existsSync(join(folder, program)));

const PLACE = { environment: 'bench', region: 'bench' };
const TOPICCTL = ['topicctl', 'apply', '--cluster-config', 'cluster.yaml', '--skip-confirm', 'topics.yaml'];

const topicctl: Tool = {
  name: 'topicctl',
  version: ['topicctl', '--version'],
  files: (topics, bootstrap) => ({
    'cluster.yaml': yaml({ meta: { name: 'bench', ...PLACE }, spec: { bootstrapAddrs: bootstrap.split(',') } }),
    'topics.yaml': documents(
      topics.map(({ name, config, ...size }) => ({
        meta: { name, cluster: 'bench', ...PLACE },
        spec: { ...size, placement: { strategy: 'any' }, settings: config },
      })),
    ),
  }),
  commands: { plan: [...TOPICCTL, '--dry-run'], apply: TOPICCTL },
  changed: (output) =>
    topicsIn(
      output
        .split('Processing topic')
        .filter((section) => /with different values|doesn't already exist/.test(section))
        .join(),
    ),
};

const kdef: Tool = {
  name: 'kdef',
  version: ['kdef', '--version'],
  files: (topics, bootstrap) => ({
    'config.yml': yaml({ seedBrokers: bootstrap.split(',') }),
    'topics.yaml': documents(
      topics.map(({ name, config, ...size }) => ({
        apiVersion: 'v1',
        kind: 'topic',
        metadata: { name },
        spec: { ...size, configs: config },
      })),
    ),
  }),
  commands: {
    plan: ['kdef', 'apply', 'topics.yaml', '--dry-run'],
    apply: ['kdef', 'apply', 'topics.yaml'],
    export: ['kdef', 'export', 'topic', '--quiet'],
  },
  changed: topicsOnLines(/ diff \(local -> remote\)/),
};

const GITOPS = ['kafka-gitops', '--command-config', 'client.properties', '--skip-acls', '--no-delete'];

export const gitopsState = (topics: Topic[]) =>
  yaml({
    topics: byName(topics, ({ partitions, replicationFactor, config }) => ({
      partitions,
      replication: replicationFactor,
      configs: config,
    })),
  });

const gitops: Tool = {
  name: 'kafka-gitops',
  version: ['kafka-gitops', '--version'],
  files: (topics) => ({ 'client.properties': '', 'state.yaml': gitopsState(topics) }),
  commands: { plan: [...GITOPS, 'plan'], apply: [...GITOPS, 'apply'] },
  env: (bootstrap) => ({ KAFKA_BOOTSTRAP_SERVERS: bootstrap }),
  changed: topicsOnLines(/^[~+-] \[TOPIC\]/),
};

const PROVIDER = 'registry.opentofu.org/mongey/kafka';

const attributes = ({ name, partitions, replicationFactor, config }: Topic) => ({
  name,
  partitions,
  replication_factor: replicationFactor,
  config,
});

const tofu: Tool = {
  name: 'OpenTofu',
  version: ['tofu', '--version'],
  files: (topics, bootstrap, existing) => ({
    // Takes the provider from PATH, so that nothing is downloaded.
    tofurc: `provider_installation {
  dev_overrides { "${PROVIDER}" = ${JSON.stringify(folderOnPath('terraform-provider-kafka'))} }
}`,
    'main.tf.json': JSON.stringify({
      terraform: { required_providers: { kafka: { source: PROVIDER } } },
      provider: { kafka: { bootstrap_servers: bootstrap.split(','), tls_enabled: false } },
      resource: { kafka_topic: Object.fromEntries(topics.map((topic, index) => [`t${index}`, attributes(topic)])) },
    }),
    'terraform.tfstate': JSON.stringify({
      version: 4,
      serial: 1,
      lineage: 'bench',
      resources: existing.map((topic, index) => ({
        mode: 'managed',
        type: 'kafka_topic',
        name: `t${index}`,
        provider: `provider["${PROVIDER}"]`,
        instances: [{ schema_version: 0, attributes: { id: topic.name, ...attributes(topic) } }],
      })),
    }),
  }),
  commands: { plan: ['tofu', 'plan', '-input=false'], apply: ['tofu', 'apply', '-input=false', '-auto-approve'] },
  env: () => ({ TF_CLI_CONFIG_FILE: 'tofurc', CHECKPOINT_DISABLE: '1' }),
  changed: topicsOnLines(/^\s+(\+ )?(id|name)\s+= /),
};

const jikkou: Tool = {
  name: 'Jikkou',
  version: ['jikkou', '--version'],
  files: (topics) => ({
    'topics.yaml': yaml({
      apiVersion: 'kafka.jikkou.io/v1',
      kind: 'KafkaTopicList',
      items: topics.map(({ name, partitions, replicationFactor, config }) => ({
        metadata: { name },
        spec: { partitions, replicas: replicationFactor, configs: config },
      })),
    }),
    // Keeps the user's own contexts, and so their clusters, out of reach.
    contexts: JSON.stringify({
      currentContext: 'bench',
      bench: { configFile: null, configProps: { 'provider.schemaregistry.enabled': false } },
    }),
  }),
  commands: {
    plan: ['jikkou', 'diff', '--files', 'topics.yaml', '--filter-resource-op', 'CREATE,UPDATE,DELETE'],
    apply: ['jikkou', 'apply', '--files', 'topics.yaml'],
    export: ['jikkou', 'get', 'kafka', 'topics'],
  },
  env: (bootstrap) => ({ JIKKOUCONFIG: 'contexts', JIKKOU_DEFAULT_KAFKA_BOOTSTRAP_SERVERS: bootstrap }),
  changed: topicsIn,
};

export function peersOnPath() {
  const needs = (tool: Tool) => [tool.version[0], ...(tool === tofu ? ['terraform-provider-kafka'] : [])];
  return [gitops, jikkou, tofu, topicctl, kdef].filter((tool) => needs(tool).every(folderOnPath));
}
