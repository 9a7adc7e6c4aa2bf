import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { type SandboxOptions, startSandbox } from '../../src/sandbox/start.ts';

export type { Sandbox };
export type ClusterOptions = Partial<SandboxOptions>;

/** Makes retention, compaction and group changes take effect within about a second. */
const PROMPT_BROKER = {
  'log.retention.check.interval.ms': 1000,
  'log.initial.task.delay.ms': 1000,
  'log.cleaner.backoff.ms': 1000,
  'group.consumer.min.heartbeat.interval.ms': 500,
  'group.consumer.heartbeat.interval.ms': 500,
};

/** No test stops these brokers, so one voter is enough, and a busy machine must not fence them. */
export const SHARED_CLUSTER: ClusterOptions = {
  controllers: 1,
  listeners: [{ name: 'PROXIED', protocol: 'PLAINTEXT', proxied: true }],
  properties: { 'broker.session.timeout.ms': 60_000, 'auto.leader.rebalance.enable': false },
};

/** Three brokers in rack-a, rack-b and rack-c. Use a topic prefix of your own, and change nothing cluster-wide. */
export function sharedCluster() {
  const sandbox = Sandbox.open(process.env.KPLAN_TEST_SANDBOX ?? '');
  if (!sandbox) throw new Error('KPLAN_TEST_SANDBOX does not name the folder of a running sandbox');
  return sandbox;
}

/** A private cluster. Start it in `beforeAll`, and call `stop()` in `afterAll`. */
export async function startCluster({ properties, ...options }: ClusterOptions = {}) {
  const folder = options.folder ?? mkdtempSync(join(tmpdir(), 'kplan-cluster-'));
  const sandbox = await startSandbox({
    env: process.env,
    ...options,
    folder,
    properties: (id) => ({ ...PROMPT_BROKER, ...(typeof properties === 'function' ? properties(id) : properties) }),
  });
  const stop = sandbox.stop.bind(sandbox);
  sandbox.stop = () => stop().then(() => rmSync(folder, { recursive: true, force: true }));
  return sandbox;
}
