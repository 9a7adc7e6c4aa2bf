import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectApi, linesOf } from '../support/connect.ts';
import {
  eventually,
  type Running,
  type Sandbox,
  spawnKapply,
  startCluster,
  startConnect,
  type TestService,
  uniqueName,
  witness,
} from '../support/index.ts';
import { project } from '../support/project.ts';
import { Dice } from './dice.ts';
import { Figures } from './figures.ts';
import { Relay } from './relay.ts';
import { SEED, SIZES, upTo } from './settings.ts';

const figures = new Figures();
let cluster: Sandbox;
let bootstrap: string;
let worker: TestService;
let api: ReturnType<typeof connectApi>;

beforeAll(async () => {
  cluster = await startCluster({ brokers: 1 });
  bootstrap = cluster.bootstrap;
  // A worker that is killed keeps its place in its group, and its sinks theirs, until their sessions end.
  const properties = { 'session.timeout.ms': 10_000, 'consumer.session.timeout.ms': 10_000 };
  worker = await startConnect({ bootstrap, properties });
  api = connectApi(worker.url);
});
afterAll(async () => {
  figures.report('Connectors', cluster?.state);
  await worker?.stop();
  await cluster?.stop();
});

/** A project that reaches the worker through a relay. */
async function relayed(id: string) {
  const relay = await Relay.start(worker.url);
  const files = project(bootstrap);
  const clusters = { dev: { bootstrap, connect: { main: { url: relay.url } } } };
  const shared = { clusters, topics: { [id]: {} }, manage: { connectors: [`${id}*`], prune: true } };
  return {
    ...files,
    declare: (connectors: object) => files.declare(JSON.stringify({ ...shared, connectors })),
    /** Applies, and strikes after so many writes. Gives whether the apply got that far. */
    async applyUntil(writes: number, strike: (apply: Running) => unknown, ...args: string[]) {
      const apply = spawnKapply(['--auto-approve', '--format', 'json', ...args], { cwd: files.cwd });
      let left = writes;
      relay.afterWrite = async () => --left === 0 && strike(apply);
      const result = await apply.result;
      relay.afterWrite = async () => undefined;
      return { result, struck: left <= 0 };
    },
  };
}

const kill = ({ child, result }: Running) => child.kill('SIGKILL') && result;

test.concurrent.each(['source', 'sink'])(
  'a %s is renamed under load, with kapply killed after each write',
  async (renamed) => {
    const id = uniqueName(renamed);
    const files = await relayed(id);
    const [input, out] = [join(files.cwd, 'in.txt'), join(files.cwd, 'out.txt')];
    const { [renamed]: moving, ...staying } = {
      source: { class: 'FileStreamSource', config: { file: input, topic: id } },
      sink: { class: 'FileStreamSink', topics: [id], config: { file: out } },
    } as Record<string, object>;
    // Two names take turns, so each rename also meets the offsets that its name had before.
    const nameAt = (turn: number) => `${id}-${turn % 2}`;
    const declare = (turn: number) =>
      files.declare({
        [id]: Object.values(staying)[0],
        [nameAt(turn)]: { ...moving, renamedFrom: turn > 0 ? nameAt(turn - 1) : undefined },
      });
    let written = 0;
    let kills = 0;
    const load = setInterval(() => appendFileSync(input, `${written++}\n`), 20);
    try {
      await declare(0).converge();
      for (let struck = true; struck; kills += Number(struck)) {
        const seen = linesOf(out).length;
        await eventually(() => linesOf(out).length > seen, 120_000);
        declare(kills + 1);
        ({ struck } = await files.applyUntil(kills + 1, kill));
        await files.converge();
        expect(await api.config(nameAt(kills))).toBeUndefined();
      }
    } finally {
      clearInterval(load);
    }
    expect(kills).toBeGreaterThanOrEqual(6);
    await eventually(() => linesOf(out).includes(`${written - 1}`));
    const expected = Array.from({ length: written }, (_, index) => `${index}`);
    expect((await witness(bootstrap).consume(id)).map(({ value }) => value)).toEqual(expected);
    expect(linesOf(out)).toEqual(expected);
    await api.deleteAll(id);
    figures.count('kills of kapply in a rename', kills);
    figures.count('records delivered once and in order', written);
  },
);

test('connectors follow random declarations, with changes by hand, and kapply or the worker killed', async () => {
  const dice = new Dice(`${SEED} connectors`);
  const id = uniqueName('random');
  const files = await relayed(id);
  const names = ['a', 'b', 'c', 'd'].map((letter) => `${id}-${letter}`);
  const allow = ['pipeline-stop', 'replay', 'skip'].flatMap((code) => ['--allow', code]);
  const mishaps = { none: () => {}, kapply: kill, worker: () => worker.kill() };
  for (const round of upTo(SIZES.CONNECT_ROUNDS, 2)) {
    const touched = dice.pick(names);
    const byHand = dice.pick(['', 'PUT /pause', 'PUT /stop', 'DELETE ']).split(' ');
    if (byHand[0]) await api.call(byHand[0], `/connectors/${touched}${byHand[1]}`);
    const [spare, ...others] = dice.draw(names.length, names);
    const chosen = others.slice(0, 1 + dice.below(others.length));
    const mayRename = dice.chance(50) && !(await api.config(chosen[0]));
    const wanted = chosen.map((name, index) => ({
      name,
      class: 'FileStreamSink',
      topics: [id],
      tasks: 1 + dice.below(2),
      state: dice.pick(['running', 'running', 'paused', 'stopped']),
      config: {
        file: join(files.cwd, name),
        ...dice.some(50, { label: ['x', 'y'], 'errors.tolerance': ['all', 'none'] }),
      },
      renamedFrom: mayRename && index === 0 ? spare : undefined,
    }));
    files.declare(Object.fromEntries(wanted.map(({ name, ...entry }) => [name, entry])));
    const mishap = (['worker', 'kapply', 'none'] as const)[round % 3];
    const story = `Round ${round} of seed ${SEED}, ${mishap} killed: ${JSON.stringify(wanted)}`;

    const { result, struck } = await files.applyUntil(1 + dice.below(2), mishaps[mishap], ...allow);
    if (mishap === 'worker' && struck) {
      expect(result.status, `${story}\n${result.stdout}`).toBe(1);
      await worker.restart();
    }
    await files.converge(...allow);
    figures.count('rounds');
    if (struck && mishap !== 'none')
      figures.count(`kills of ${mishap === 'worker' ? 'the worker' : mishap} in a round`);
    for (const name of names) {
      const connector = wanted.find((each) => each.name === name);
      const { config, tasks = 0, state = '' } = connector ?? {};
      const basics = { 'connector.class': 'FileStreamSink', 'tasks.max': `${tasks}`, topics: id, name };
      expect(await api.config(name), story).toEqual(connector && { ...config, ...basics });
      // A paused connector keeps the tasks that it had, if any.
      const states = { running: `^RUNNING(,RUNNING){${tasks}}$`, paused: '^PAUSED(,PAUSED)*$', stopped: '^STOPPED$' }[
        state
      ];
      if (states) await eventually(async () => expect(await api.states(name), story).toMatch(new RegExp(states)));
    }
  }
});
