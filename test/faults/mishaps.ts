import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { eventually, type Fault, type ProxiedRequest } from '../support/index.ts';
import { type Bed, WRITE_APIS } from './bed.ts';
import type { Dice } from './dice.ts';
import { ALLOW, type Turn } from './seesaw.ts';

/** Runs an apply into a fault. It may give the arguments for the rerun. */
export type Mishap = (bed: Bed, turn: Turn, dice: Dice) => Promise<string[] | undefined>;

const IMPATIENT = [...ALLOW, '--timeout', '1s'];

/** Any but the last phase's two, so that something is always left to do. */
const someWrite = ({ writes, from }: Turn, dice: Dice) => from(dice.below(writes - 2));

/** Acts on the first request that `reached` holds for, which waits meanwhile. */
function once(bed: Bed, reached: (request: ProxiedRequest) => boolean, act: () => Promise<Fault | undefined>) {
  let acted = false;
  bed.proxy.onRequest = (request) => {
    if (acted || !reached(request)) return undefined;
    acted = true;
    return act();
  };
}

/** Half of the kills are of a saved plan, which is then applied again as it is. */
const kill: Mishap = async (bed, turn, dice) => {
  const saved = dice.chance(50);
  if (saved) expect((await bed.plan([...ALLOW, '--out', 'plan.json'])).status).toBe(0);
  const args = saved ? ['--plan', 'plan.json'] : ALLOW;
  const { child, result } = bed.apply(args);
  const [delay, reached, last] = [dice.below(25), someWrite(turn, dice), turn.from(turn.writes - 1)];
  bed.proxy.onRequest = (request) => {
    if (reached(request)) setTimeout(() => child.kill('SIGKILL'), delay);
    if (last(request)) child.kill('SIGKILL');
    return undefined;
  };
  expect((await result).signal).toBe('SIGKILL');
  return args;
};

/** The signal comes twice at once, as it does under npx, and counts as one. */
const interrupt: Mishap = async (bed, turn, dice) => {
  const { child, output, result } = bed.apply(ALLOW);
  const signal = dice.pick(['SIGINT', 'SIGTERM'] as const);
  once(bed, someWrite(turn, dice), async () => {
    child.kill(signal);
    child.kill(signal);
    await eventually(() => output.stderr.includes('Stopping'));
  });
  await turn.expectTrue(await result);
  expect((await result).status).toBe(1);
  expect((await result).stdout).toContain('nterrupted');
};

/** The batch in flight never gets its answer, and the time-out is far off. */
const interruptTwice: Mishap = async (bed, turn, dice) => {
  const { child, output, result } = bed.apply([...ALLOW, '--timeout', '1h']);
  const [signal, status] = dice.pick([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const);
  once(bed, someWrite(turn, dice), async () => {
    child.kill(signal);
    await eventually(() => output.stderr.includes('Stopping'));
    await sleep(300);
    child.kill(signal);
    return 'stall';
  });
  await turn.expectTrue(await result);
  expect((await result).status).toBe(status);
};

/** It strikes the first request of every type after the login, and the apply must still succeed. */
const passing =
  (fault: Fault): Mishap =>
  async (bed, turn) => {
    const struck = new Set([3, 17, 18, 36]);
    bed.proxy.onRequest = ({ apiKey }) => (struck.has(apiKey) ? undefined : struck.add(apiKey) && fault);
    const result = await bed.apply(ALLOW).result;
    await turn.expectTrue(result);
    expect(result.status, result.stdout).toBe(0);
    expect([...WRITE_APIS].filter((key) => struck.has(key)).length).toBeGreaterThan(8);
  };

const frequent =
  (fault: Fault): Mishap =>
  async (bed, turn, dice) => {
    const [reached, luck] = [turn.from(0), dice.fork()];
    bed.proxy.onRequest = (request) =>
      reached(request) && luck.chance(fault === 'stall' ? 3 : 15) ? fault : undefined;
    await turn.expectTrue(await bed.apply(fault === 'stall' ? [...ALLOW, '--timeout', '3s'] : ALLOW).result);
  };

const lasting =
  (fault: Fault, args = IMPATIENT): Mishap =>
  async (bed, turn, dice) => {
    const reached = someWrite(turn, dice);
    bed.proxy.onRequest = (request) => (reached(request) ? fault : undefined);
    const result = await bed.apply(args).result;
    await turn.expectTrue(result);
    expect(result.status).toBe(1);
  };

const oneBrokerCutOff: Mishap = async (bed, turn, dice) => {
  const [reached, broker, fault] = [
    someWrite(turn, dice),
    dice.pick(bed.brokers),
    dice.pick(['cut', 'stall'] as const),
  ];
  bed.proxy.onRequest = (request) => (reached(request) && request.broker === broker ? fault : undefined);
  await turn.expectTrue(await bed.apply([...ALLOW, '--timeout', '3s']).result);
};

/** The broker stays down until the apply has ended, or `returns` at once. */
const outage =
  (how: 'stopBroker' | 'killBroker', which: 'controller' | 'broker', returns = false): Mishap =>
  async (bed, turn, dice) => {
    const controller = await bed.activeController();
    const id = which === 'controller' ? controller : dice.pick(bed.brokers.filter((other) => other !== controller));
    let restart: Promise<void> | undefined;
    once(bed, someWrite(turn, dice), async () => {
      const down = bed.cluster[how](id);
      restart = returns ? down.then(() => bed.cluster.startBrokers([id])) : down;
    });
    const result = await bed.apply([...ALLOW, '--timeout', '20s']).result;
    expect(restart).toBeDefined();
    await restart;
    await bed.recover();
    await turn.expectTrue(result);
    if (result.status === 0) bed.count('applies that finished through an outage');
  };

const rivals: Mishap = async (bed, turn, dice) => {
  const delay = dice.pick([0, dice.below(600)]);
  const impatient = [...ALLOW, '--timeout', '10s'];
  const results = await Promise.all([
    bed.apply(impatient).result,
    sleep(delay).then(() => bed.apply(impatient).result),
  ]);
  for (const result of results) await turn.expectTrue(result, { rival: true });
};

/** The rate is low enough that one partition overdraws it for seconds, so a busy machine cannot outlast the wait. */
const mutationQuota =
  (rate: number, { interrupts = false } = {}): Mishap =>
  async (bed, turn) => {
    const limit = (value: number | null) =>
      bed.java.alterQuota({ user: 'applier' }, { controller_mutation_rate: value });
    await limit(rate);
    await bed.settle();
    const { child, output, result } = bed.apply(ALLOW);
    try {
      await eventually(() => output.stderr.includes('mutation quota'));
      if (interrupts) child.kill('SIGINT');
      expect((await result).status, output.stdout).toBe(interrupts ? 1 : 0);
    } finally {
      await limit(null);
    }
    await turn.expectTrue(await result);
  };

const NETWORK_FAULTS: Fault[] = ['cut', 'reset', 'lose-answer', 'stall'];

export const MISHAPS: Record<string, Mishap> = {
  SIGKILL: kill,
  'one signal': interrupt,
  'two signals': interruptTwice,
  ...Object.fromEntries(
    NETWORK_FAULTS.flatMap((fault) => [
      ...(fault === 'stall' ? [] : [[`${fault}, on each type of request`, passing(fault)]]),
      [`${fault}, now and then`, frequent(fault)],
      [`${fault}, for good`, lasting(fault)],
    ]),
  ),
  'stall, for good, with the default time-out': lasting('stall', ALLOW),
  'one broker cut off': oneBrokerCutOff,
  'a broker stops': outage('stopBroker', 'broker'),
  'a broker crashes': outage('killBroker', 'broker'),
  'the controller stops': outage('stopBroker', 'controller'),
  'the controller crashes': outage('killBroker', 'controller'),
  'the controller restarts': outage('stopBroker', 'controller', true),
  'two applies at once': rivals,
  'controller_mutation_rate, waited out': mutationQuota(0.2),
  'controller_mutation_rate, interrupted': mutationQuota(0.01, { interrupts: true }),
};
