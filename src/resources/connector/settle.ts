// Connect accepts a write long before it takes effect, and shows the old status meanwhile.

import { count } from '../../core/words.ts';
import type { TargetState } from './connector.ts';
import { failuresOf } from './read.ts';
import type { ListedConnector } from './routes.ts';
import { type RawConfig, WITHHELD } from './secrets.ts';
import { halt, type Worker } from './worker.ts';

/** How long tasks must stay as they are before that counts. */
const STEADY_MS = 3000;

const statesIn = ({ status }: ListedConnector): string[] =>
  [status.connector, ...status.tasks].map(({ state }) => state.toLowerCase());

function isIn(target: TargetState, listed: ListedConnector): boolean {
  const { tasks } = listed.status;
  const hasItsTasks = tasks.length === listed.info.tasks.length && (target !== 'running' || tasks.length > 0);
  return hasItsTasks && statesIn(listed).every((state) => state === target);
}

function timedOut(
  name: string,
  target: TargetState,
  listed: ListedConnector | undefined,
  { patienceMs }: Worker,
): never {
  const [state, ...tasks] = listed ? statesIn(listed) : ['without a status'];
  const ready = `${tasks.filter((each) => each === target).length} of ${count(tasks.length, 'task')} ${target}`;
  return halt(`after ${Math.round(patienceMs / 1000)} s the connector ${name} is ${state}, with ${ready}`);
}

/** A task commits its offsets as it ends, and loses its status only after that. A connector that has failed stays so. */
export async function untilStopped(worker: Worker, name: string): Promise<void> {
  const deadline = performance.now() + worker.patienceMs;
  for (;;) {
    const listed = await worker.nextStatus(name);
    if (listed?.info.tasks.length === 0 && /^(stopped|failed)$/.test(statesIn(listed).join())) return;
    if (performance.now() > deadline) timedOut(name, 'stopped', listed, worker);
  }
}

/** A trace may still be that of the config before, and quote its secrets. */
function causeOf(listed: ListedConnector, configs: readonly RawConfig[], { passwordKeys }: Worker): string {
  const causes = configs.map((config) => failuresOf(listed, config, passwordKeys).join('. '));
  return causes.find((cause) => cause.includes(WITHHELD)) ?? causes[0] ?? '';
}

/** Returns once the connector and its tasks have stayed in that state, and halts with the cause if they stay failed. */
export async function settle(worker: Worker, name: string, target: TargetState, former?: RawConfig): Promise<void> {
  const deadline = performance.now() + worker.patienceMs;
  let [seen, since] = ['', 0];
  const look = async (): Promise<ListedConnector | undefined> => {
    const listed = await worker.nextStatus(name);
    const states = listed ? statesIn(listed).join() : '';
    if (states !== seen) [seen, since] = [states, performance.now()];
    return listed;
  };
  for (;;) {
    const first = await look();
    const isFailed = seen.includes('failed');
    const steadyMs = isFailed || target === 'running' ? STEADY_MS : 0;
    const hasOutcome = first !== undefined && (isFailed || isIn(target, first));
    if (hasOutcome && performance.now() - since >= steadyMs) {
      const steadySince = since;
      // A worker answers this only between rebalances, so the status after it is no longer that of the old tasks.
      const config = await worker.existingConfig(name);
      const listed = await look();
      if (listed && since === steadySince) {
        if (isFailed) halt(causeOf(listed, former ? [config, former] : [config], worker));
        return;
      }
    }
    if (performance.now() > deadline + (hasOutcome ? 2 * STEADY_MS : 0)) timedOut(name, target, first, worker);
  }
}
