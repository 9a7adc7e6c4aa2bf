import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `attempt` until it neither throws nor returns false, and returns what it returned. */
export async function eventually<T>(attempt: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      const value = await attempt();
      if (value === false) throw new Error(`Still false after ${timeoutMs} ms: ${attempt}`);
      return value;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(100);
  }
}
