import { expect } from 'vitest';
import * as library from '../../dist/index.js';
import { groupBy } from '../../src/core/group-by.ts';
import type { Finding, Plan } from '../../src/core/plan.ts';
import { eventually, witness } from '../support/index.ts';
import { type Bed, RECORD_AGE_MS, SAFEGUARD_ACLS, SECRET } from './bed.ts';
import { type Declaration, toYaml } from './declaration.ts';
import { Dice } from './dice.ts';
import { addDoubtfulValue, changeByHand, FAULTY_TOPICS, randomDeclaration, TOPICS } from './model-choices.ts';
import { upTo } from './settings.ts';
import { keeps, keyOf, type Snapshot } from './snapshot.ts';

export interface Tool {
  plan(): Promise<Plan>;
  /** Gives the report, and whether the tool claims success. */
  apply(allow: string[], skipBlocked?: boolean): Promise<{ report: Plan; ok: boolean }>;
}

const commands = (bed: Bed): Tool => ({
  plan: async () => (await bed.plan()).json,
  async apply(allow, skipBlocked) {
    const flags = [...allow.flatMap((token) => ['--allow', token]), ...(skipBlocked ? ['--skip-blocked'] : [])];
    const { json, status } = await bed.apply(flags).result;
    return { report: json, ok: status === 0 };
  },
});

/** What the library throws, as the commands would print it. */
export function asReport(cause: Error) {
  if (!(cause instanceof library.KplanError)) throw cause;
  return { changes: [], findings: cause.findings } as unknown as Plan;
}

/** The built library saves starting four processes a round. Unlike the commands here, it has a lock and a journal. */
function inProcess(bed: Bed): Tool {
  const load = () => library.load([], { cwd: bed.folder });
  const apply = async (allow: string[], skipBlocked?: boolean) => {
    const [project, options] = [await load(), { ...bed.login('applier'), allow, skipBlocked, env: { SECRET } }];
    return library.apply(project, await library.plan(project, options), options);
  };
  return {
    plan: () => bed.readOnly(async () => library.plan(await load(), bed.login('planner'))).catch(asReport),
    async apply(allow, skipBlocked) {
      const report = await apply(allow, skipBlocked).catch(asReport);
      expect(JSON.stringify(report)).not.toContain(SECRET);
      return { report, ok: library.succeeded(report) };
    },
  };
}

/** Random changes by hand and random declarations, round after round on one cluster. */
class Model {
  /** By topic, the offset of an old record that only an allowed loss may take. */
  private readonly guarded = new Map<string, number>();

  constructor(
    private readonly bed: Bed,
    private readonly dice: Dice,
    private now: Snapshot,
  ) {}

  async round(tool: Tool) {
    const { bed, dice } = this;
    for (let left = dice.below(3); left > 0; left--) {
      await changeByHand(dice, bed, this.now);
      this.now = await bed.settle();
      for (const name of this.guarded.keys()) if (!this.keeps(name)) this.guarded.delete(name);
      bed.count('changes by hand');
    }
    await this.guard(dice.pick(TOPICS));
    const declaration = randomDeclaration(dice, bed.brokers, this.now);
    const faulty = dice.chance(10);
    if (faulty) Object.assign(declaration.topics, dice.pick(FAULTY_TOPICS));
    const doubtful = !faulty && dice.chance(25);
    if (doubtful) addDoubtfulValue(dice, declaration);
    bed.declare(declaration);
    await this.converge(tool, declaration, { faulty, doubtful });
    await this.expectGuardedRecords();
    bed.count('rounds');
  }

  private async expectGuardedRecords() {
    for (const [name, offset] of this.guarded) {
      // A short retention on a broker without a replica takes nothing, and a move to it is judged in its own round.
      const hosts = this.now[`topic ${name}`]?.replicas.flat();
      const story = `${name} would lose records that nobody gave up, in ${JSON.stringify(this.now)}`;
      expect(hosts && keeps(this.now, name, RECORD_AGE_MS, hosts), story).toBe(true);
      expect((await this.bed.java.offsets(name))[0].earliest, `${name} lost records`).toBeLessThanOrEqual(offset);
    }
  }

  private giveUp(losses: Finding[]) {
    for (const { code, resource } of losses) if (code === 'data-loss') this.guarded.delete(resource as string);
    return losses.map(({ token }) => token as string);
  }

  /** Allows all but some of the losses. Each resource must then be as declared or as it was, just as the report says. */
  private async skipBlocked(tool: Tool, declaration: Declaration, losses: Finding[]) {
    const [before, wanted] = [this.now, this.bed.expected(this.now, declaration)];
    const allowed = this.dice.draw(this.dice.below(losses.length), losses);
    const { ok, report } = await tool.apply(this.giveUp(allowed), true);
    const story = `${toYaml(declaration)}\n${JSON.stringify(report)}`;
    expect([ok, report.changes.filter(({ status }) => status === 'failed')], story).toEqual([false, []]);
    this.now = await this.bed.settle();
    const byKey = groupBy(report.changes, keyOf);
    for (const key of Object.keys({ ...before, ...this.now }) as (keyof Snapshot)[]) {
      const made = (byKey.get(key) ?? []).map(({ status }) => status === 'applied');
      if (!made.includes(true)) expect(this.now[key], `${key} in ${story}`).toEqual(before[key]);
      else if (!made.includes(false)) expect(this.now[key], `${key} in ${story}`).toEqual(wanted[key]);
    }
    await this.expectGuardedRecords();
    this.bed.count('applies that skipped what was blocked');
    this.bed.count(
      'changes applied beside blocked ones',
      report.changes.filter(({ status }) => status === 'applied').length,
    );
  }

  private keeps(name: string) {
    return `topic ${name}` in this.now && keeps(this.now, name, RECORD_AGE_MS, this.bed.brokers);
  }

  private async guard(name: string) {
    if (this.guarded.has(name) || !this.keeps(name)) return;
    const { bed } = this;
    // In ZooKeeper mode, a broker describes a topic's longer retention a moment before its log has it.
    await bed.settle();
    const end = async () => (await bed.java.offsets(name))[0].latest;
    const offset = await end();
    this.guarded.set(name, offset);
    // Before Kafka 3.7, a minimum above the factor refuses every acks=all write.
    await bed.storeOldRecords(name, [0, 0, 0], witness(bed.cluster.bootstrap, { acks: 1 }));
    await eventually(async () => (await end()) >= offset + 3);
  }

  private async refuse(tool: Tool, figure: string) {
    const { ok, report } = await tool.apply([]);
    expect(ok, JSON.stringify(report)).toBe(false);
    expect(await this.bed.settle()).toEqual(this.now);
    this.bed.count(figure);
  }

  /** Whatever the plan passes, the apply must not refuse. */
  private async converge(
    tool: Tool,
    declaration: Declaration,
    { faulty = false, doubtful = false, maySkip = true },
  ): Promise<void> {
    const { findings } = await tool.plan();
    const errors = findings.filter(({ level }) => level === 'error');
    if (errors.length > 0 && (faulty || doubtful))
      return this.refuse(tool, faulty ? 'invalid plans refused' : 'doubtful values refused');
    if (errors.some(({ code }) => code === 'unsafe-order'))
      return this.refuse(tool, 'plans with no safe order refused');
    expect({ errors, faulty }, toYaml(declaration)).toEqual({ errors: [], faulty: false });
    if (doubtful) this.bed.count('doubtful values applied');
    const losses = findings.filter(({ level }) => level === 'blocked');
    if (losses.length > 0 && maySkip && this.dice.chance(50)) {
      await this.skipBlocked(tool, declaration, losses);
      return this.converge(tool, declaration, { maySkip: false });
    }
    if (losses.length > 0) await this.refuse(tool, 'losses refused until allowed');

    const { ok, report } = await tool.apply(this.giveUp(losses));
    expect(ok, JSON.stringify(report)).toBe(true);
    const wanted = this.bed.expected(this.now, declaration);
    this.now = await this.bed.snapshot();
    expect(this.now, toYaml(declaration)).toEqual(wanted);
    const next = await tool.plan();
    expect([next.changes, library.isRefused(next)]).toEqual([[], false]);
    this.bed.count('changes applied', report.changes.length);
  }
}

/** One round in `commandsEvery` goes through the commands, and the others through the library. */
export const toolFor = (bed: Bed, round: number, commandsEvery: number) =>
  round % commandsEvery === 0 ? commands(bed) : inProcess(bed);

export async function runModel(bed: Bed, seed: string, rounds: number, commandsEvery: number) {
  await bed.java.createAcls(SAFEGUARD_ACLS);
  const model = new Model(bed, new Dice(seed), await bed.clear());
  for (const round of upTo(rounds)) {
    await model.round(toolFor(bed, round, commandsEvery)).catch((cause) => {
      cause.message = `Round ${round} of seed ${seed}: ${cause.message}`;
      throw cause;
    });
  }
  await bed.java.deleteAcls(SAFEGUARD_ACLS);
}
