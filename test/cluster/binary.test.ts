import { expect, onTestFinished } from 'vitest';
import { executable } from '../support/binary.ts';
import { gitRepository } from '../support/ci.ts';
import { tempFolder, witness, writeFiles } from '../support/index.ts';
import { longTest } from '../support/long.ts';

longTest(
  'the executable starts a sandbox, and runs every command that needs a cluster',
  async () => {
    const { run, succeed } = await executable();
    const { cwd, commit } = gitRepository();
    const env: Record<string, string> = { KPLAN_SANDBOX_DIR: tempFolder() };
    const output = async (words: string[], more = {}) =>
      (await succeed(words, { cwd, env: { ...env, ...more } })).stdout;
    onTestFinished(async () => void (await output(['kplan', 'sandbox', 'stop'])));
    env.KAFKA_BOOTSTRAP_SERVERS = (await output(['kplan', 'sandbox', 'start', '--brokers', '1'])).trim();
    const kafka = witness(env.KAFKA_BOOTSTRAP_SERVERS);

    // These start the executable again, as kplan and as kapply.
    commit({ 'kafka.yaml': 'topics:\n  orders: {partitions: 2}\n' });
    const job = { CI_PROJECT_DIR: tempFolder() };
    await output(['kplan', 'ci', 'plan'], job);
    await output(['kplan', 'ci', 'apply'], job);
    expect((await kafka.describeTopic('orders')).partitions).toHaveLength(2);
    expect(await output(['kplan', 'plan', '--detailed-exitcode'])).toContain('No changes');
    expect(await output(['kplan', 'drift'])).toContain('No drift');
    expect(await output(['kplan', 'import'])).toContain('orders:');
    expect(await output(['kplan', 'show', 'orders'])).toContain('orders');
    expect(await output(['kplan', 'log'])).toContain('+ topic orders');
    expect((await run(['kplan', 'audit', '--format=json'], { cwd, env })).json.findings).toContainEqual(
      expect.objectContaining({ kind: 'topic', resource: 'orders' }),
    );

    await kafka.produce('orders', 1);
    writeFiles(cwd, { 'kafka.yaml': 'topics:\n  orders: {deleted: true}\n' });
    await output(['kplan', 'allow', '--reason', 'It is not used']);
    await output(['kapply', '--auto-approve']);
    expect(await kafka.listTopics()).not.toContain('orders');
  },
  600_000,
);
