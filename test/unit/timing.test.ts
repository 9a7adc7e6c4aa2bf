import { expect, test } from 'vitest';
import { firstOf, pause } from '../../src/backends/timing.ts';

test('a server keeps its head start while this process is too busy to talk to it', async () => {
  const needsTwoTurns = async () => {
    await pause(0);
    await pause(0);
    return 'first';
  };
  const winner = firstOf([needsTwoTurns, async () => 'second'], 400);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
  expect(await winner).toBe('first');
});
