import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  type ClusterOptions,
  eventually,
  KafkaProxy,
  type Result,
  type Running,
  type Sandbox,
  spawnKapply,
  spawnKplan,
  startCluster,
  tempFolder,
  type Witness,
  type WitnessAcl,
  witness,
  writeFiles,
} from '../support/index.ts';
import { BYSTANDERS, type Declaration, expected, toYaml } from './declaration.ts';
import type { Figures } from './figures.ts';
import { BEACON, DEFAULTS, type Snapshot, takeSnapshot, topicsOf } from './snapshot.ts';

export type Release = Pick<ClusterOptions, 'kafkaVersion' | 'zookeeper'>;

/** Every password holds it. */
export const SECRET = 'secret-5d81c0';
/** The age of the records that a wrong step would expire. */
export const RECORD_AGE_MS = 10 * 86_400_000;
/** CreateTopics, DeleteTopics, the ACL and group writes, and every Alter, Elect and CreatePartitions request. */
export const WRITE_APIS = new Set([8, 19, 20, 30, 31, 33, 37, 42, 43, 44, 45, 47, 49, 51, 91]);
/**
 * A restarted broker forgets every SCRAM user if the first one in its hash table is one that was deleted. This name
 * hashes to the first place, and is never deleted.
 */
const FIRST_USER = 'theirs-28';
/** A run that takes longer has hung. */
const LONGEST_RUN_MS = 180_000;
const OUR_LINES =
  /^$|^[A-Z][\w' .,]+: [\d,]+ of [\d,]+|^Validating changes|^Finishing earlier moves|^Stopping once the requests|^Saved the plan/;

/** The rights that the manual lists, and none of a super user. */
const RIGHTS = {
  planner: { TOPIC: 'DESCRIBE DESCRIBE_CONFIGS', CLUSTER: 'DESCRIBE DESCRIBE_CONFIGS', GROUP: 'DESCRIBE' },
  applier: { TOPIC: 'CREATE ALTER ALTER_CONFIGS DELETE', CLUSTER: 'ALTER ALTER_CONFIGS', GROUP: 'DESCRIBE' },
  outsider: { CLUSTER: 'ALTER ALTER_CONFIGS', GROUP: 'DESCRIBE' },
};
export type User = keyof typeof RIGHTS;
const USERS = Object.keys(RIGHTS) as User[];
const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required';

const aclsOf = (user: User): WitnessAcl[] =>
  Object.entries(RIGHTS[user]).flatMap(([resourceType, operations]) =>
    operations.split(' ').map((operation) => ({
      principal: `User:${user}`,
      operation,
      resourceType,
      name: resourceType === 'CLUSTER' ? 'kafka-cluster' : '*',
    })),
  );

/** With these too, the planner reads the journal, and the applier takes the lock and writes the journal. */
export const SAFEGUARD_ACLS: WitnessAcl[] = [
  { principal: 'User:planner', operation: 'READ', resourceType: 'TOPIC', name: '_kplan' },
  { principal: 'User:applier', operation: 'READ', resourceType: 'GROUP', name: 'kplan' },
  { principal: 'User:applier', operation: 'READ', resourceType: 'TOPIC', name: '_kplan' },
  { principal: 'User:applier', operation: 'WRITE', resourceType: 'TOPIC', name: '_kplan' },
];

const loginOf = (user: User) =>
  `security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=${PLAIN} username="${user}" password="${SECRET}";\n`;

/** A private cluster that kplan reaches only through a proxy, and the Java client directly. */
export class Bed {
  readonly folder = tempFolder(Object.fromEntries(USERS.map((user) => [`${user}.properties`, loginOf(user)])));
  readonly java: Witness;
  readonly brokers: number[];
  /** Whether the commands have their lock and journal. */
  guarded = false;
  private beacon = 60_000;

  private constructor(
    readonly cluster: Sandbox,
    readonly proxy: KafkaProxy,
    private readonly figures: Figures,
  ) {
    this.java = witness(cluster.bootstrap);
    this.brokers = cluster.state.brokers.map(({ id }) => id);
  }

  static async start(brokers: number, release: Release, figures: Figures) {
    const passwords = USERS.map((user) => `user_${user}="${SECRET}"`).join(' ');
    const cluster = await startCluster({
      brokers,
      ...release,
      authorizer: true,
      listeners: [{ name: 'PROXIED', protocol: 'SASL_PLAINTEXT', proxied: true }],
      properties: {
        'sasl.enabled.mechanisms': 'PLAIN',
        'listener.name.proxied.plain.sasl.jaas.config': `${PLAIN} ${passwords};`,
        'auto.create.topics.enable': true,
        'auto.leader.rebalance.enable': false,
        'controller.quota.window.num': 1,
        // A setting that is wrong for even a moment then costs records.
        'log.retention.check.interval.ms': 50,
        'replica.fetch.wait.max.ms': 100,
        'replica.fetch.backoff.ms': 100,
      },
    });
    try {
      return await new Bed(cluster, await KafkaProxy.start(cluster), figures).furnish();
    } catch (cause) {
      await cluster.stop();
      throw cause;
    }
  }

  async stop() {
    await this.proxy.close();
    await this.cluster.stop();
  }

  private async furnish() {
    const config = { 'retention.ms': -1, 'cleanup.policy': 'delete', 'min.insync.replicas': 1 };
    await this.java.createAcls(USERS.flatMap(aclsOf));
    await this.java.alterQuota({ user: 'theirs' }, { producer_byte_rate: 1000 });
    await this.java.setScramUser(FIRST_USER, SECRET);
    await this.java.createTopics(BYSTANDERS.map((name) => ({ name, config })));
    return this;
  }

  count(figure: string, amount = 1) {
    this.figures.count(figure, amount);
  }

  snapshot() {
    return takeSnapshot(this.java, this.brokers);
  }

  expected(before: Snapshot, declaration: Declaration) {
    return expected(before, declaration, this.cluster.state.kafkaVersion);
  }

  /** Waits until every broker shows all that was written so far, and looks at the result. */
  async settle(brokers = this.brokers) {
    const value = String(++this.beacon);
    await eventually(() => this.java.alterBrokerConfig('default', { [BEACON]: value }));
    for (const id of brokers) await eventually(async () => (await this.java.brokerConfig(id))[BEACON].value === value);
    return takeSnapshot(this.java, brokers);
  }

  /** Removes the topics and broker configs of earlier tests. */
  async clear() {
    const now = await this.settle();
    const unset = (config: object) => Object.fromEntries(Object.keys(config).map((key) => [key, null]));
    await this.java.deleteTopics(topicsOf(now).filter((name) => !BYSTANDERS.includes(name)));
    await this.java.alterBrokerConfig('default', { ...unset(now[DEFAULTS]), 'min.insync.replicas': 1 });
    for (const id of this.brokers) await this.java.alterBrokerConfig(id, unset(now[`broker ${id}`]));
    return this.settle();
  }

  /** Records of RECORD_AGE_MS, each with a key of its own. */
  async storeOldRecords(topic: string, partitions: number[], producer = this.java) {
    const timestamp = Date.now() - RECORD_AGE_MS;
    await producer.produce(
      topic,
      partitions.map((partition, index) => ({ partition, timestamp, key: `${timestamp}-${index}` })),
    );
  }

  /** Starts the brokers that are down, and waits until every replica is in sync. */
  async recover() {
    const { java, cluster, brokers } = this;
    await cluster.startBrokers(brokers);
    await eventually(async () => {
      const topics = await Promise.all((await java.listTopics()).map(java.describeTopic));
      return topics.every(({ partitions }) => partitions.every(({ replicas, isr }) => isr.length === replicas.length));
    }, 120_000);
  }

  async activeController(): Promise<number> {
    // Under KRaft, the controller that a client is told of is a random broker.
    if (this.cluster.members.includes('zookeeper')) return (await this.java.describeCluster()).controller;
    const states = this.brokers.map((id) =>
      JSON.parse(readFileSync(join(this.cluster.path(id, 'data'), '__cluster_metadata-0', 'quorum-state'), 'utf8')),
    );
    return states.sort((left, right) => right.leaderEpoch - left.leaderEpoch || right.leaderId - left.leaderId)[0]
      .leaderId;
  }

  declare(declaration: Declaration) {
    writeFiles(this.folder, { 'kafka.yaml': toYaml(declaration) });
  }

  login(user: User) {
    return { bootstrap: this.proxy.bootstrap, commandConfig: join(this.folder, `${user}.properties`) };
  }

  flags(user: User) {
    const { bootstrap, commandConfig } = this.login(user);
    return ['-b', bootstrap, '--command-config', commandConfig];
  }

  /** Fails if the plan sends any request that could write. */
  async readOnly<T>(planning: () => Promise<T>) {
    this.proxy.requests = [];
    const result = await planning();
    expect(this.proxy.requests.filter(({ apiKey }) => WRITE_APIS.has(apiKey))).toEqual([]);
    return result;
  }

  plan(args: string[] = [], user: User = 'planner') {
    return this.readOnly(() => this.launch(spawnKplan, args, user).result);
  }

  apply(args: string[] = [], user: User = 'applier') {
    return this.launch(spawnKapply, args.includes('--plan') ? args : ['--auto-approve', ...args], user);
  }

  /** Every run must end, keep the secret, and print nothing on stderr that is not ours. */
  private launch(spawn: typeof spawnKplan, args: string[], user: User): Running {
    const running = spawn([...this.flags(user), '--format', 'json', ...args], {
      cwd: this.folder,
      env: { SECRET },
      guarded: this.guarded,
    });
    const started = Date.now();
    const watchdog = setTimeout(() => running.child.kill('SIGKILL'), LONGEST_RUN_MS);
    const judge = (result: Result) => {
      clearTimeout(watchdog);
      expect(Date.now() - started, result.stderr).toBeLessThan(LONGEST_RUN_MS);
      expect(result.stdout + result.stderr).not.toContain(SECRET);
      expect(result.stdout).not.toContain('"code": "internal"');
      expect(result.stderr.split('\n').filter((line) => !OUR_LINES.test(line))).toEqual([]);
      return result;
    };
    return { ...running, result: running.result.then(judge) };
  }
}
