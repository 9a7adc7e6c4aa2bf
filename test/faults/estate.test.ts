// Applies with a change of every kind, during which kapply, the registry or the Connect worker is killed.
import { expect, onTestFinished, test } from 'vitest';
import * as library from '../../dist/index.js';
import type { Plan } from '../../src/core/plan.ts';
import { Bed, SECRET, WRITE_APIS } from './bed.ts';
import { brokenReplies, damageValue } from './damage.ts';
import { Dice } from './dice.ts';
import { Estate, ORDERS, RECORDS, STRAY_GRANT } from './estate.ts';
import { Figures } from './figures.ts';
import { asReport } from './model.ts';
import type { Relay } from './relay.ts';
import { SEED, SIZES, upTo } from './settings.ts';
import { keyOf } from './snapshot.ts';

const KINDS = ['acl', 'broker-defaults', 'connector', 'group', 'quota', 'scram', 'subject', 'topic'];
/** Who is killed, and after a write to whom. */
const STRIKES = [
  ['registry', 'registry'],
  ['worker', 'worker'],
  ['kapply', 'registry'],
  ['kapply', 'worker'],
  ['registry', 'registry'],
  ['kapply', 'kafka'],
] as const;
const HTTP_FAULTS_PER_ROUND = 12;
/** Metadata, the handshake and the login, without which a plan cannot begin. */
const CONNECTING = [3, 17, 18, 36];

const blockedIn = ({ findings }: Plan) => findings.filter(({ level }) => level === 'blocked');
const allowing = (plan: Plan) => blockedIn(plan).flatMap(({ token }) => ['--allow', token as string]);
const actionsOf = ({ changes }: Plan) => changes.map((change) => `${change.action} ${change.kind} ${change.name}`);

class Rounds {
  private readonly bed: Bed;
  private readonly relays: Relay[];

  constructor(private readonly estate: Estate) {
    this.bed = estate.bed;
    this.relays = Object.values(estate.relays);
  }

  /** The first turn creates everything, and no fault strikes it. */
  async run(turn: number, dice: Dice) {
    const { bed, estate } = this;
    const before = await estate.look(turn);
    const wanted = estate.declare(turn, before);
    const plan = await this.plan();
    expect([...new Set(plan.changes.map(({ kind }) => kind))].sort(), JSON.stringify(plan)).toEqual(KINDS);
    const consent = allowing(plan);
    if (turn > 0) {
      await this.planHalfBlind(plan, dice);
      expect((await bed.apply().result).status).toBe(1);
      expect(await estate.look(turn), 'a refused apply made a change').toEqual(before);
      await this.applyAndStrike(turn, consent, wanted, dice);
      // The apply that was struck may have spent its consent.
      consent.push(...allowing(await this.plan(consent)));
    }
    const { status, stdout } = await bed.apply(consent).result;
    expect(status, stdout).toBe(0);
    expect(await estate.look(turn)).toEqual(wanted);
    expect((await this.plan()).changes).toEqual([]);
    expect(await bed.java.consume(ORDERS)).toHaveLength(RECORDS);
    await this.undoByHand(consent);
  }

  private async plan(args: string[] = []) {
    for (const relay of this.relays) relay.seen = [];
    const { json } = await this.bed.plan(args);
    expect(this.relays.flatMap(({ writes }) => writes)).toEqual([]);
    expect(json.findings.filter(({ level }) => level === 'error')).toEqual([]);
    return json;
  }

  /** Plans again and again, with one of the plan's reads failing each time. */
  private async planHalfBlind(sighted: Plan, dice: Dice) {
    const { bed } = this;
    const project = await library.load([], { cwd: bed.folder });
    const planWith = async (fault: string, timeoutMs?: number) => {
      const plan = await library.plan(project, { ...bed.login('planner'), timeoutMs }).catch(asReport);
      const story = `With ${fault}: ${JSON.stringify(plan)}`;
      expect(story).not.toMatch(new RegExp(`${SECRET}|"code":"internal"`));
      return { plan, story };
    };
    const expectCaution = ({ plan, story }: { plan: Plan; story: string }) => {
      bed.count('plans with a read that failed');
      if (plan.findings.some(({ level }) => level === 'error')) return;
      expect(actionsOf(plan), story).toEqual(actionsOf(sighted));
      // Where it cannot check, a plan may only warn, since the apply checks before it writes.
      for (const { resource } of blockedIn(sighted)) {
        const says = plan.findings.filter(({ level, code }) => level === 'blocked' || code === 'unchecked-schema');
        expect(
          says.map((finding) => finding.resource),
          story,
        ).toContain(resource);
      }
    };

    const apiKeys = [...new Set(bed.proxy.requests.map(({ apiKey }) => apiKey))].filter(
      (key) => !CONNECTING.includes(key),
    );
    const reads = this.relays.flatMap((relay) =>
      [...new Set(relay.seen)].sort().map((request) => ({ relay, request })),
    );
    for (const lost of dice.draw(2, apiKeys.sort())) {
      bed.proxy.onRequest = ({ apiKey }) => (apiKey === lost ? 'lose-answer' : undefined);
      expectCaution(await planWith(`no answer to request type ${lost}`, 3000));
    }
    bed.proxy.onRequest = () => undefined;
    for (let left = 2 * HTTP_FAULTS_PER_ROUND; left > 0; left--) {
      const [{ relay, request }, luck, isBroken] = [dice.pick(reads), dice.fork(), left % 2 === 0];
      const given: unknown[] = [];
      relay.rewrite = (each, reply) => {
        if (each !== request) return reply;
        const other = isBroken
          ? luck.pick(brokenReplies(reply.text))
          : { ...reply, text: damageValue(luck, reply.text || '""').text };
        given.push({ ...other, text: other.text.slice(0, 300) });
        return other;
      };
      const { plan, story } = await planWith(request);
      relay.rewrite = (_, reply) => reply;
      // A damaged reply can be a valid one that says something else, so it must only not crash the plan.
      if (isBroken) expectCaution({ plan, story: `${JSON.stringify(given)} ${story}` });
      else bed.count('plans with a damaged reply');
    }
  }

  private async applyAndStrike(turn: number, consent: string[], wanted: object, dice: Dice) {
    const { bed, estate } = this;
    const [victim, after] = STRIKES[(turn - 1) % STRIKES.length];
    // A killed holder would make the rerun wait. The races cover that.
    const { child, result } = bed.apply([...consent, ...(victim === 'kapply' ? ['--no-lock'] : [])]);
    // A turn has at least so many writes, and something is left to do after each.
    let left = 1 + dice.below({ registry: 5, worker: 2, kafka: 8 }[after]);
    const countWrite = async () => {
      if (--left !== 0) return undefined;
      await (victim === 'kapply' ? child.kill('SIGKILL') && result : estate.servers[victim].kill());
    };
    if (after === 'kafka') bed.proxy.onRequest = ({ apiKey }) => (WRITE_APIS.has(apiKey) ? countWrite() : undefined);
    else estate.relays[after].afterWrite = countWrite;
    const ended = await result;
    bed.proxy.onRequest = () => undefined;
    for (const relay of this.relays) relay.afterWrite = async () => undefined;
    expect(left, ended.stdout).toBeLessThanOrEqual(0);
    bed.count(`kills of ${victim === 'kapply' ? victim : `the ${victim}`}`);
    if (victim === 'kapply') return expect(ended.signal).toBe('SIGKILL');

    await estate.servers[victim].restart();
    expect(ended.status, ended.stdout).toBe(1);
    const now = await estate.look(turn);
    const { changes } = ended.json;
    for (const key of new Set(changes.map(keyOf))) {
      const isMade = changes.every((change) => keyOf(change) !== key || change.status === 'applied');
      if (isMade) expect(now[key], `${key} in ${ended.stdout}`).toEqual(wanted[key]);
    }
  }

  /** Someone gives back the grant that the turn took away. The consent that was spent on it must not take it again. */
  private async undoByHand(consent: string[]) {
    const { bed } = this;
    await bed.java.createAcls([STRAY_GRANT]);
    const restored = await bed.settle();
    const { status, json } = await bed.apply(consent).result;
    expect([status, blockedIn(json).map(({ code }) => code)]).toEqual([1, ['access-loss']]);
    expect(JSON.stringify(blockedIn(json))).toContain('was spent');
    expect(await bed.settle()).toEqual(restored);
    bed.count('spent consents refused');
  }
}

test.runIf(SIZES.ESTATE_ROUNDS > 0)('every kind converges, whoever is killed in mid-apply', async () => {
  const figures = new Figures();
  const bed = await Bed.start(1, { kafkaVersion: '4.4.0' }, figures);
  onTestFinished(() => bed.stop());
  const rounds = new Rounds(await Estate.start(bed, onTestFinished));
  await rounds.run(0, new Dice(SEED));
  for (const round of upTo(SIZES.ESTATE_ROUNDS, 2)) {
    await rounds.run(round + 1, new Dice(`${SEED} estate ${round}`));
    figures.count('rounds');
  }
  expect(JSON.stringify(await bed.java.consume('_kplan'))).not.toContain(SECRET);
  figures.report('Every kind', bed.cluster.state);
});
