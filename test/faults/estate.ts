import { expect } from 'vitest';
import { connectApi } from '../support/connect.ts';
import { eventually, startConnect, startRegistry, type TestService, writeFiles } from '../support/index.ts';
import { ask, ID, record } from '../support/subjects.ts';
import { type Bed, SAFEGUARD_ACLS } from './bed.ts';
import { type Declaration, toYaml } from './declaration.ts';
import { Relay } from './relay.ts';

const DAY_MS = 86_400_000;
/** Holds old records, which the groups, the connectors and the subject `own.orders-value` are about. */
export const ORDERS = 'own.orders';
export const RECORDS = 5;
/** It is given by hand before each turn, and no turn declares it. */
export const STRAY_GRANT = { principal: 'User:guest', operation: 'READ', resourceType: 'TOPIC', name: ORDERS };

/** The further rights that the manual lists for groups. */
const GROUP_ACLS = [
  { principal: 'User:planner', operation: 'DESCRIBE_CONFIGS', resourceType: 'GROUP', name: '*' },
  { principal: 'User:applier', operation: 'READ', resourceType: 'TOPIC', name: ORDERS },
  ...['READ', 'DELETE', 'ALTER_CONFIGS'].map((operation) => ({
    principal: 'User:applier',
    operation,
    resourceType: 'GROUP',
    name: '*',
  })),
];

const fieldsUpTo = (turn: number, more: object) =>
  Array.from({ length: turn }, (_, index) => ({ name: `field${index}`, type: 'long', ...more }));

function kafkaAt(turn: number): Declaration {
  const [login, noLogin] = [[{ password: '${env:SECRET}' }], []];
  return {
    prune: true,
    brokerDefaults: { 'log.retention.ms': `${(30 + turn) * DAY_MS}` },
    topics: { [ORDERS]: { config: { 'segment.ms': `${(7 + turn) * DAY_MS}` } }, [`own.turn-${turn}`]: {} },
    principals: {
      [STRAY_GRANT.principal]: { acls: [] },
      'User:app': { acls: [{ allow: ['Read'], topic: `own.turn-${turn}` }], quota: { producer_byte_rate: 1e6 + turn } },
      'User:even': { scram: turn % 2 === 0 ? login : noLogin },
      'User:odd': { scram: turn % 2 === 0 ? noLogin : login },
    },
  };
}

/** One broker, a registry and a Connect worker. Each turn's files differ from the last in a resource of every kind. */
export class Estate {
  private readonly api: ReturnType<typeof connectApi>;

  private constructor(
    readonly bed: Bed,
    readonly servers: Record<'registry' | 'worker', TestService>,
    readonly relays: Record<'registry' | 'worker', Relay>,
  ) {
    this.api = connectApi(servers.worker.url);
  }

  static async start(bed: Bed, onEnd: (stop: () => Promise<void>) => void) {
    const { java, cluster } = bed;
    const registry = await startRegistry({ own: true });
    onEnd(registry.stop);
    // A worker that is killed keeps its place in its group until its session ends.
    const worker = await startConnect({ bootstrap: cluster.bootstrap, properties: { 'session.timeout.ms': 10_000 } });
    onEnd(worker.stop);
    const relays = { registry: await Relay.start(registry.url), worker: await Relay.start(worker.url) };
    const estate = new Estate(bed, { registry, worker }, relays);
    bed.guarded = true;
    await java.createAcls([...SAFEGUARD_ACLS, ...GROUP_ACLS, STRAY_GRANT]);
    await java.createTopics([{ name: ORDERS }]);
    await java.alterBrokerConfig('default', { 'log.retention.ms': 29 * DAY_MS });
    await bed.settle();
    await bed.storeOldRecords(ORDERS, Array(RECORDS).fill(0));
    await java.commitOffsets('theirs', ORDERS, { 0: 1 });
    await ask(registry.url, '/subjects/theirs/versions', 'POST', { schema: record('Theirs', ID) });
    const config = { 'connector.class': 'FileStreamSink', topics: 'theirs.orders', label: 'theirs' };
    await estate.api.call('POST', '/connectors', { name: 'theirs', config, initial_state: 'STOPPED' });
    return estate;
  }

  /** Writes the turn's files, and gives what `look` must find once they are applied to `before`. */
  declare(turn: number, before: Awaited<ReturnType<Estate['look']>>) {
    const { bed, relays } = this;
    const kafka = kafkaAt(turn);
    const [own, last] = [`own.turn-${turn}`, `own.turn-${turn - 1}`];
    const sink = { class: 'FileStreamSink', topics: [ORDERS], config: { file: `${bed.folder}/out`, label: `${turn}` } };
    const schemas = {
      // A field without a default breaks the level, which the apply then lifts. No file says what to put back.
      [`${ORDERS}-value`]: record('Order', ID, ...fieldsUpTo(turn, {})),
      'own.evolving': record('Evolving', ID, ...fieldsUpTo(turn, { default: 0 })),
      [own]: record(`Turn${turn}`, ID),
    };
    const level = turn % 2 === 0 ? 'backward' : 'full';
    const others = {
      clusters: {
        dev: {
          bootstrap: bed.proxy.bootstrap,
          registry: { url: relays.registry.url },
          connect: { main: { url: relays.worker.url } },
        },
      },
      groups: {
        [own]: { start: { [ORDERS]: 'earliest' } },
        [last]: { deleted: true },
        'own.ledger': { config: { 'consumer.session.timeout.ms': 50_000 + turn } },
      },
      subjects: {
        [`${ORDERS}-value`]: { file: `${ORDERS}-value.avsc`, ...(turn === 0 && { compatibility: 'backward' }) },
        'own.evolving': { file: 'own.evolving.avsc', compatibility: level },
        [own]: `${own}.avsc`,
      },
      connectors: {
        'own.archive': { ...sink, secrets: { 'api.key': '${env:SECRET}' } },
        [own]: { ...sink, state: 'stopped' },
      },
    };
    writeFiles(bed.folder, {
      'kafka.yaml': toYaml({ ...kafka, ...others }, { subjects: ['own.*'], connectors: ['own.*'] }),
      ...Object.fromEntries(Object.entries(schemas).map(([name, text]) => [`${name}.avsc`, text])),
    });
    const fields = (name: string) => JSON.parse(schemas[name]).fields.length;
    return {
      ...bed.expected(before, kafka),
      [`group ${last}`]: undefined,
      [`group ${own}`]: { 0: 0 },
      'group own.ledger': { 'consumer.session.timeout.ms': `${50_000 + turn}` },
      [`subject ${last}`]: undefined,
      [`subject ${own}`]: { version: 1, fields: 1, level: expect.any(String) },
      [`subject ${ORDERS}-value`]: { version: turn + 1, fields: fields(`${ORDERS}-value`), level: 'BACKWARD' },
      'subject own.evolving': { version: turn + 1, fields: fields('own.evolving'), level: level.toUpperCase() },
      [`connector ${last}`]: undefined,
      [`connector ${own}`]: { label: `${turn}`, state: 'STOPPED' },
      'connector own.archive': { label: `${turn}`, state: 'RUNNING' },
    };
  }

  /** Every resource of every kind by its kind and name, as the Java client and the servers' own APIs show it. */
  async look(turn: number) {
    const { bed, api } = this;
    const { url } = this.servers.registry;
    const seen = await bed.settle();
    for (const name of ['theirs', `own.turn-${turn - 1}`, `own.turn-${turn}`]) {
      const offsets = await bed.java.committedOffsets(name, ORDERS);
      if (Object.keys(offsets).length > 0) seen[`group ${name}`] = offsets;
    }
    seen['group own.ledger'] = await bed.java.groupOverrides('own.ledger');
    for (const name of await ask(url, '/subjects')) {
      const { version, schema } = await ask(url, `/subjects/${name}/versions/latest`);
      const level = (await ask(url, `/config/${name}?defaultToGlobal=true`)).compatibilityLevel;
      seen[`subject ${name}`] = { version, fields: JSON.parse(schema).fields.length, level };
    }
    for (const name of await api.call('GET', '/connectors')) {
      // A connector has no state for a moment after it is created, and while the worker restarts it.
      const state = await eventually(
        async () => /^(RUNNING|STOPPED)/.exec((await api.states(name)) ?? '')?.[0] ?? false,
      );
      seen[`connector ${name}`] = { label: (await api.config(name)).label, state };
    }
    return seen;
  }
}
