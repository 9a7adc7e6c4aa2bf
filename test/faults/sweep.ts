import { afterAll, expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { valueAt } from '../../src/core/group-by.ts';
import type { Finding, Plan } from '../../src/core/plan.ts';
import { tempFolder, uniqueName, writeFiles } from '../support/index.ts';
import type { Release } from './bed.ts';
import { SECRET } from './bed.ts';
import { Figures } from './figures.ts';
import { asReport } from './model.ts';
import { type Harms, type ProbedTopic, Rig } from './sweep-rig.ts';
import {
  brokerTrials,
  type Candidates,
  fileOf,
  isGenerous,
  type KeyFilter,
  kafkaTakes,
  nameOf,
  type Place,
  quotaTrials,
  type Trial,
  topicTrials,
} from './sweep-trials.ts';

/** An error is `refused`, and a loss that needs consent is `blocked`. */
type Verdict = 'passed' | 'blocked' | 'refused';

interface Failure {
  message: string;
  /** The trials that are to blame, where each has a topic of its own. */
  blamed?: Harms;
  /** Nothing was applied, since the values do not go together. */
  refused?: boolean;
  afterRestart?: boolean;
}

const KINDS: Record<Place, string> = {
  stream: 'topic',
  table: 'topic',
  brokerDefaults: 'broker',
  broker: 'broker',
  client: 'quota',
  ip: 'quota',
};

function verdictOf(findings: Finding[]): Verdict {
  if (findings.some(({ level }) => level === 'error')) return 'refused';
  return findings.some(({ level }) => level === 'blocked') ? 'blocked' : 'passed';
}

function topicsFor(trials: Trial[]): ProbedTopic[] {
  const own = trials.flatMap(({ topic, place }) =>
    topic ? { name: topic, table: place === 'table', clientId: place === 'client' ? topic : undefined } : [],
  );
  return own.length > 0 ? own : [false, true].map((table) => ({ name: uniqueName('inherits'), table }));
}

const halvesOf = (trials: Trial[]) => [0, 1].map((side) => trials.filter((_, index) => index % 2 === side));

/** Applies whatever needs no consent, and lets Kafka show whether it did harm. */
class Sweep {
  readonly figures = new Map<string, Figures>();
  /** What passed and did harm, and what is harmless and did not pass. */
  readonly faults: string[] = [];
  private readonly folder = tempFolder();
  private started?: Promise<Rig>;

  constructor(
    private readonly release: Release,
    private readonly keys: KeyFilter,
  ) {}

  async stop() {
    const rig = await this.started;
    this.started = undefined;
    await rig?.stop();
  }

  /** Each value has a topic of its own, so all are planned, applied and probed at once. */
  async topicsAndClients() {
    const rig = await this.rig();
    const trials = this.enter('topic', await topicTrials(rig.java, this.keys));
    const quotas = await this.passingAlone(this.enter('quota', await quotaTrials(rig.java, 'client', this.keys)));
    const readable: Trial[] = [];
    for (const trial of trials) {
      await this.load([trial]).then(
        () => readable.push(trial),
        (cause) => this.passes(trial, asReport(cause).findings),
      );
    }
    const topics = topicsFor([...readable, ...quotas]);
    await rig.create(topics);
    for (const { level, message } of (await this.plan(readable)).findings) {
      if (level === 'blocked') this.fault(`Blocked on a topic that was never written: ${message}`);
    }
    await rig.storeOldRecords(topics);
    const { findings } = await this.plan(readable);
    const about = ({ topic }: Trial) => findings.filter(({ resource }) => resource === topic);
    const passed = [...readable.filter((trial) => this.passes(trial, about(trial))), ...quotas];
    if (passed.length > 0) await this.narrow(passed, true, await this.attempt(passed, true, topicsFor(passed)));
    await this.stop();
  }

  /** These reach every topic, so they go in rounds that hold one value of as many keys as possible. */
  async brokersAndAddresses() {
    const rig = await this.rig();
    const sample = await this.prepare([]);
    const passed = await this.passingAlone([
      ...this.enter('broker', await brokerTrials(rig.java, this.keys)),
      ...this.enter('quota', await quotaTrials(rig.java, 'ip', this.keys)),
    ]);
    await rig.undo([], sample);
    for (let left = passed; left.length > 0; ) {
      const topics = await this.prepare([]);
      const [first, ...others] = left.filter(
        ({ key }, index) => left.findIndex((other) => other.key === key) === index,
      );
      const round = await this.widen([first], others);
      await this.narrow(round, true, await this.attempt(round, true, topics));
      left = left.filter((trial) => !round.includes(trial));
    }
  }

  /** Each is planned alone, so that none is blocked for the sake of another. */
  private async passingAlone(trials: Trial[]) {
    const passed: Trial[] = [];
    for (const trial of trials) if (this.passes(trial, (await this.plan([trial])).findings)) passed.push(trial);
    return passed;
  }

  /** Adds to a round those of the trials that still pass, and that Kafka still takes, beside the rest. */
  private async widen(round: Trial[], trials: Trial[]): Promise<Trial[]> {
    const all = [...round, ...trials];
    const taken = await kafkaTakes((await this.rig()).java, all);
    if (taken && verdictOf((await this.plan(all)).findings) === 'passed') return all;
    if (trials.length <= 1) return round;
    const [some, others] = halvesOf(trials);
    return this.widen(await this.widen(round, some), others);
  }

  private rig() {
    this.started ??= Rig.start(this.release);
    return this.started;
  }

  private count(kind: string, amounts: Record<string, number>) {
    const row = valueAt(this.figures, kind, () => new Figures());
    for (const [figure, amount] of Object.entries(amounts)) row.count(figure, amount);
  }

  /** Printed at once, since narrowing down the rest may take long. */
  private fault(text: string) {
    console.error(text);
    this.faults.push(text);
  }

  private enter(kind: string, { trials, keys, values }: Candidates) {
    this.count(kind, { keys, values, 'invalid to Kafka': values - trials.length, refused: 0, blocked: 0, passed: 0 });
    return trials;
  }

  private passes(trial: Trial, findings: Finding[]) {
    const verdict = verdictOf(findings);
    this.count(KINDS[trial.place], { [verdict]: 1 });
    const reasons = findings.filter(({ level }) => level === 'error' || level === 'blocked');
    expect(reasons.filter(({ code }) => code === 'connection' || code === 'internal')).toEqual([]);
    if (verdict !== 'passed' && isGenerous(trial)) this.fault(`${nameOf(trial)} is ${verdict}: ${reasons[0].message}`);
    return verdict === 'passed';
  }

  private load(trials: Trial[]) {
    writeFiles(this.folder, { 'kafka.yaml': fileOf(trials) });
    return library.load([], { cwd: this.folder });
  }

  private async options() {
    return { bootstrap: (await this.rig()).address, env: { SECRET } };
  }

  private async plan(trials: Trial[]): Promise<Plan> {
    const options = await this.options();
    return this.load(trials)
      .then((project) => library.plan(project, options))
      .catch(asReport);
  }

  private async apply(trials: Trial[]): Promise<Plan> {
    const [project, options] = [await this.load(trials), await this.options()];
    // A journal would be one more written topic for every broker key to be judged on.
    const bare = { ...options, lock: false, journal: false };
    return library.apply(project, await library.plan(project, bare), bare);
  }

  /** Gives the trials that failed. */
  private async judge(trials: Trial[], restart: boolean): Promise<Trial[]> {
    if (trials.length === 0) return [];
    return this.narrow(trials, restart, await this.attempt(trials, restart, await this.prepare(trials)));
  }

  private async prepare(trials: Trial[]) {
    const [rig, topics] = [await this.rig(), topicsFor(trials)];
    await rig.create(topics);
    await rig.storeOldRecords(topics);
    return topics;
  }

  private async attempt(trials: Trial[], restart: boolean, topics: ProbedTopic[]): Promise<Failure | undefined> {
    const rig = await this.rig();
    const probe = async (afterRestart: boolean): Promise<Failure | undefined> => {
      if (afterRestart) await rig.restart().finally(() => this.count('all', { restarts: 1 }));
      const refused = await rig.write(topics);
      const { harms, records } = await rig.read(topics);
      this.count('all', { 'records checked': records });
      const blamed = new Map([...harms, ...refused]);
      const [message] = blamed.values();
      return blamed.size > 0 ? { message, afterRestart, ...(trials[0].topic && { blamed }) } : undefined;
    };
    const survive = (afterRestart: boolean) =>
      probe(afterRestart).catch(({ message }: Error): Failure => ({ message, afterRestart }));

    const report = await this.apply(trials).catch(asReport);
    const error = report.changes.find(({ status }) => status === 'failed')?.error ?? report.findings[0]?.message;
    const failure = library.succeeded(report)
      ? ((await survive(false)) ?? (restart ? await survive(true) : undefined))
      : { message: `The apply failed: ${error}`, refused: report.changes.every(({ status }) => status !== 'applied') };
    if (failure && !failure.refused) await this.stop();
    else await rig.undo(trials, topics).catch(() => this.stop());
    return failure;
  }

  /** Finds the trials that are to blame, and gives the others their turn without them. */
  private async narrow(trials: Trial[], restart: boolean, failure: Failure | undefined): Promise<Trial[]> {
    if (!failure) return [];
    const { message, blamed, refused, afterRestart = false } = failure;
    const blame = (trial: Trial) => blamed?.get(trial.topic as string);
    let culprits = blamed ? trials.filter(blame) : trials;
    if (blamed || trials.length === 1) {
      for (const trial of culprits) this.fault(`${nameOf(trial)} passes. ${blame(trial) ?? message}`);
    } else {
      culprits = [];
      for (const half of halvesOf(trials)) culprits.push(...(await this.judge(half, refused ? restart : afterRestart)));
      if (refused) return culprits;
      if (culprits.length === 0) {
        this.fault(`${trials.map(nameOf).join(', ')} pass together. ${message}`);
        return trials;
      }
    }
    if (!restart || (afterRestart && !blamed)) return culprits;
    const others = trials.filter((trial) => !culprits.includes(trial));
    return [...culprits, ...(await this.judge(others, true))];
  }
}

export function sweepSuite(release: Release, keys: KeyFilter) {
  const sweep = new Sweep(release, keys);
  afterAll(async () => {
    await sweep.stop();
    for (const [kind, figures] of sweep.figures) figures.report(`Sweep of ${kind} keys`, release);
  });

  test('topic keys and quotas of clients', async () => {
    await sweep.topicsAndClients();
    expect(sweep.faults.splice(0)).toEqual([]);
  });

  test('broker keys and quotas of addresses', async () => {
    await sweep.brokersAndAddresses();
    expect(sweep.faults.splice(0)).toEqual([]);
  });
}
