import { describe, expect, test, vi } from 'vitest';
import { Guard } from '../../src/core/applying/guard.ts';
import { fail } from '../../src/core/finding.ts';
import { succeeded } from '../../src/core/plan.ts';
import { applyItems, MemoryCluster, memoryKinds, outcomes, planItems, refused } from '../support/memory-kind.ts';

/** From here, `WANTED` deletes a, updates b and creates c and d. */
const cluster = () => new MemoryCluster({ a: { size: '1' }, b: { size: '1' } });
const WANTED = { b: { size: '2' }, c: { size: '3' }, d: { size: '4' } };
const NEW = { c: { size: '3' } };

describe('the apply loop', () => {
  test('goes phase by phase, whatever the order of the plan, and leaves nothing to do', async () => {
    const memory = cluster();
    expect(succeeded(await applyItems(memory, WANTED))).toBe(true);
    expect(memory.log).toEqual(['create c', 'create d', 'update b', 'delete a']);
    expect((await planItems(memory, WANTED)).plan.changes).toEqual([]);
  });

  test('finishes the phase in which a change fails, and starts no other', async () => {
    const memory = cluster();
    memory.onWrite = ({ name }) => (name === 'c' ? refused('DENIED', 'No') : undefined);
    const skipped = 'skipped: Not made: another change failed';
    expect(outcomes(await applyItems(memory, WANTED))).toEqual([
      `a ${skipped}`,
      `b ${skipped}`,
      'c failed: No',
      'd applied',
    ]);
    expect(memory.log).toEqual(['create c', 'create d']);
  });

  test('reports a write that threw as one that may have been made', async () => {
    const memory = new MemoryCluster();
    memory.onWrite = () => fail('connection', 'gone');
    expect(outcomes(await applyItems(memory, NEW))).toEqual(['c failed: It may or may not have been made: gone']);
  });

  test('sends nothing more after an interrupt, and still reports what was made', async () => {
    const [memory, interrupt] = [cluster(), new AbortController()];
    memory.onWrite = () => void interrupt.abort();
    const skipped = 'skipped: Not made: the run was interrupted';
    const report = await applyItems(memory, WANTED, { signal: interrupt.signal });
    expect(outcomes(report)).toEqual([`a ${skipped}`, `b ${skipped}`, 'c applied', `d ${skipped}`]);
    expect(memory.log).toEqual(['create c']);
  });

  test('reads the secrets of later phases before the first write', async () => {
    const memory = cluster();
    const secret = () => fail('input', 'PASSWORD is not set');
    await expect(applyItems(memory, { ...NEW, b: { key: '${env:PASSWORD}' } }, { secret })).rejects.toThrow('not set');
    expect(memory.log).toEqual([]);
  });

  test('sends a secret, and masks it where a server quotes it', async () => {
    const memory = new MemoryCluster();
    memory.onWrite = ({ name }) => (name === 'b' ? refused('INVALID', 'hunter2 is too short') : undefined);
    const report = await applyItems(memory, { a: { key: '${env:KEY}' }, b: { key: '${env:KEY}' } });
    expect(memory.items).toEqual({ a: { key: 'hunter2' } });
    expect(outcomes(report)).toEqual(['a applied', 'b failed: *** is too short']);
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });

  test('lets a kind hold a phase back just before it is sent', async () => {
    const memory = cluster();
    const kinds = memoryKinds({
      prepare: async (steps) =>
        new Map(steps.flatMap(({ change }) => (change.action === 'delete' ? [[change, 'In use']] : []))),
    });
    expect(outcomes(await applyItems(memory, WANTED, {}, kinds))[0]).toBe('a failed: In use');
    expect(memory.items.a).toBeDefined();
  });

  test('validates one write of each shape first, and writes nothing if one is invalid', async () => {
    const memory = cluster();
    memory.onWrite = ({ op }) => (op === 'create' ? refused('INVALID', 'Bad size') : undefined);
    const report = await applyItems(memory, WANTED, {}, memoryKinds({ shapeOf: ({ op }) => op }));
    expect(memory.log).toEqual(['validate delete a', 'validate update b', 'validate create d']);
    expect(report.changes.map(({ status }) => status)).toEqual(['skipped', 'skipped', 'failed', 'failed']);
  });

  test('a dry run asks about every step and changes nothing', async () => {
    const memory = cluster();
    memory.onWrite = ({ name }) => ({ a: { status: 'unsent' } as const, c: refused('INVALID', 'Bad size') })[name];
    expect(outcomes(await applyItems(memory, WANTED, { dryRun: true }))).toEqual([
      'a skipped: Memory cannot validate this kind of change',
      'b skipped',
      'c failed: Bad size',
      'd skipped',
    ]);
    expect(memory.items).toEqual(cluster().items);
  });
});

describe('the read-back', () => {
  test('holds the next phase until the slowest server shows this one', async () => {
    const memory = cluster();
    memory.server('3').lagMs = 5000;
    const shown: unknown[] = [];
    memory.onWrite = ({ op }) => void (op === 'update' && shown.push(memory.read('3')));
    expect(succeeded(await applyItems(memory, WANTED))).toBe(true);
    expect(shown).toMatchObject([{ value: { c: WANTED.c, d: WANTED.d } }]);
  });

  test.each([
    [{ lagMs: 3_600_000 }, 'on server 2 it does not exist'],
    [{ silent: true }, 'it cannot be read back from server 2: it does not answer'],
  ])('fails a change on a server that stays %o', async (fault, why) => {
    const memory = new MemoryCluster();
    Object.assign(memory.server('2'), fault);
    expect(outcomes(await applyItems(memory, NEW))).toEqual([`c failed: Memory accepted the change, but ${why}`]);
  });

  test('polls few of many changes, and still finds one that never shows', async () => {
    const memory = new MemoryCluster();
    memory.server('2').lagMs = 5000;
    memory.onWrite = ({ name }) => (name === 'i100' ? { status: 'done' } : undefined);
    const kinds = memoryKinds();
    const views = vi.spyOn(kinds, 'views');
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`i${100 + index}`, { size: '1' }]));
    const report = await applyItems(memory, many, {}, kinds);
    expect(outcomes(report).filter((outcome) => !outcome.endsWith('applied'))).toEqual([
      expect.stringMatching(/^i100 failed: .* it does not exist$/),
    ]);
    expect(views.mock.calls.filter(([changes]) => changes.length > 16)).toHaveLength(memory.servers.length);
  });

  test('does not wait for a server that leaves the cluster', async () => {
    const memory = new MemoryCluster();
    const server = Object.assign(memory.server('2'), { silent: true });
    memory.onWrite = () => void setTimeout(() => Object.assign(server, { up: false }), 1000);
    expect(outcomes(await applyItems(memory, NEW))).toEqual(['c applied']);
  });

  test('gives up soon after an interrupt', async () => {
    const [memory, interrupt] = [new MemoryCluster(), new AbortController()];
    memory.server('2').lagMs = 20_000;
    memory.onWrite = () => void interrupt.abort();
    expect(outcomes(await applyItems(memory, NEW, { signal: interrupt.signal }))).toEqual([
      'c failed: Memory accepted the change, but it cannot be read back: the run was interrupted',
    ]);
  });

  test.each([
    ['3', 'c applied'],
    ['9', 'c failed: It exists already'],
  ])('takes a repeat for done only if it is as planned: size %s', async (size, outcome) => {
    const memory = new MemoryCluster();
    memory.onWrite = () => void Object.assign(memory, { items: { c: { size } } });
    expect(outcomes(await applyItems(memory, NEW))).toEqual([outcome]);
  });
});

test('a step that only the journal could undo is refused where nothing records it', async () => {
  const planned = await planItems(new MemoryCluster(), { a: { size: '1' } });
  const guard = new Guard(memoryKinds(), {} as never, {});
  await guard.recordStart(planned);
  const steps = planned.steps.map((step) => ({ ...step, needsJournal: true }));
  await expect(guard.recordStart({ ...planned, steps })).rejects.toThrow('no journal would record it');
});
