import { join } from 'node:path';
import { fail } from '../core/finding.ts';
import { cacheFolder } from '../sandbox/maven.ts';
import { Sandbox, titleOf } from '../sandbox/sandbox.ts';
import type { ServiceName } from '../sandbox/services.ts';
import { addService, startSandbox } from '../sandbox/start.ts';
import type { SharedFlags } from './flags.ts';
import { printResult, requireFormat, say } from './output.ts';

interface StartFlags extends SharedFlags {
  brokers: number;
  kafkaVersion?: string;
  zookeeper?: boolean;
  registry?: boolean;
  connect?: boolean;
}

function sandboxFolder(): string {
  return process.env.KPLAN_SANDBOX_DIR || join(cacheFolder(process.env), 'sandbox');
}

export async function startSandboxCommand(flags: StartFlags): Promise<void> {
  requireFormat('sandbox', flags);
  const folder = sandboxFolder();
  const services = (['registry', 'connect'] as const).filter((name) => flags[name]);
  const existing = Sandbox.open(folder);
  const sandbox = existing
    ? await resume(existing, flags, services)
    : await startSandbox({ ...flags, folder, services, authorizer: true, env: process.env, report: say });
  const { bootstrap, urls } = sandbox;
  say('The sandbox is running. End it with: kplan sandbox stop');
  say(`To use it: export KAFKA_BOOTSTRAP_SERVERS=${bootstrap}`);
  for (const { name } of sandbox.services) if (urls[name]) say(`${titleOf(name)}: ${urls[name]}`);
  printResult('sandbox', flags, { bootstrap, ...urls }, `${bootstrap}\n`);
}

/** A sandbox keeps its addresses and its data until it is stopped, across a reboot too. It can gain services. */
async function resume(sandbox: Sandbox, flags: StartFlags, services: ServiceName[]): Promise<Sandbox> {
  const { brokers, kafkaVersion } = sandbox.state;
  const zookeeper = sandbox.members.includes('zookeeper');
  const hint = 'Run "kplan sandbox stop" first, which deletes its data';
  if (brokers.some(({ pid }) => pid === undefined)) {
    fail('sandbox', 'Another sandbox is starting, or its start was interrupted', { hint });
  }
  const otherKafka = (flags.kafkaVersion ?? kafkaVersion) !== kafkaVersion || (flags.zookeeper && !zookeeper);
  if (brokers.length !== flags.brokers || otherKafka) {
    const settings = `--brokers ${brokers.length} --kafka-version ${kafkaVersion}${zookeeper ? ' --zookeeper' : ''}`;
    fail('sandbox', `There is already a sandbox, started with ${settings}`, { hint });
  }
  for (const name of services) {
    if (!sandbox.members.includes(name)) await addService(sandbox, name, { env: process.env, report: say });
  }
  await sandbox.start();
  return sandbox;
}

export async function sandboxStatusCommand(flags: SharedFlags): Promise<void> {
  requireFormat('sandbox', flags);
  const sandbox = Sandbox.open(sandboxFolder());
  if (!sandbox) return printResult('sandbox', flags, { running: false, processes: [] }, 'No sandbox is running\n');
  const { bootstrap, urls, state } = sandbox;
  const processes = await Promise.all(
    sandbox.members.map(async (member) => ({
      name: titleOf(member),
      running: await sandbox.isRunning(member),
      address: (typeof member === 'string' && urls[member]) || sandbox.address(member),
    })),
  );
  const running = processes.every((each) => each.running);
  const rows = processes.map(
    (each) => `${each.name.padEnd(16)} ${each.running ? 'running' : 'stopped'}  ${each.address}\n`,
  );
  const text = `Apache Kafka ${state.kafkaVersion}, in ${sandbox.folder}\n${rows.join('')}`;
  printResult('sandbox', flags, { running, kafkaVersion: state.kafkaVersion, bootstrap, ...urls, processes }, text);
  if (!running) say(`To start what has stopped: kplan sandbox start --brokers ${state.brokers.length}`);
}

export async function stopSandboxCommand(flags: SharedFlags): Promise<void> {
  requireFormat('sandbox', flags);
  const sandbox = Sandbox.open(sandboxFolder());
  await sandbox?.stop();
  say(sandbox ? 'Stopped the sandbox and deleted its data' : 'No sandbox is running');
  printResult('sandbox', flags, { stopped: sandbox !== undefined });
}
