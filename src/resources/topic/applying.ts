import { setTimeout as sleep } from 'node:timers/promises';
import { readTopics } from '../../backends/kafka/metadata.ts';
import type { ApplyOptions } from '../../core/applying/apply.ts';
import { contextOf } from '../../core/check.ts';
import { parseToken } from '../../core/consent/tokens.ts';
import type { Applying, ApplyingHooks, Failures } from '../../core/hooks.ts';
import { assuming, possibly, surely } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import { IS_BACK } from '../../core/planning/change-status.ts';
import { type Phase, phaseOf, type Step } from '../../core/step.ts';
import { listOf } from '../../core/words.ts';
import { adviceOnConfig, CONFIG, diffConfig, IGNORE_ADVICE, readOverrides } from '../config/index.ts';
import { riskOfDeletion } from './checks/deletion.ts';
import { contentsReaderOf, judgeRisks } from './checks/measure.ts';
import { riskOfGrowth } from './checks/partitions.ts';
import type { RiskCheck } from './checks/risk.ts';
import { moveClusterOf } from './replicas/cluster.ts';
import type { MoveOptions } from './replicas/move-batch.ts';
import { hasMoveRecord } from './replicas/move-record.ts';
import { abandonMoves, runMoves } from './replicas/moves.ts';
import { existingTopic } from './state.ts';
import { touchedTopics } from './touched.ts';
import type { TopicWrite } from './write.ts';

type TopicStep = Step<TopicWrite>;

/** The plan's measurements of a topic are trusted for this long, and then taken again. */
const MEASURED_FOR_MS = 2000;
/** A client asks for a missing topic again within a second, and that can create it. */
const RETURN_MS = 2500;
const CREATED_AGAIN =
  ': a client that still uses it has created it again. Stop that client, or turn off auto.create.topics.enable, and apply again';
/** The phases that cannot be undone, and that may start hours after the plan measured them. */
const MEASURED_AGAIN: Partial<Record<Phase, RiskCheck>> = {
  'add-partitions': riskOfGrowth,
  'delete-topics': riskOfDeletion,
};

function moveOptions({ throttle, signal, timeoutMs }: ApplyOptions): MoveOptions {
  return { throttle, signal, deadline: timeoutMs === undefined ? undefined : Date.now() + timeoutMs };
}

/** Deleting a topic deletes its `MoveRecord` too, so the move is ended and its throttle removed first. */
async function endMovesOf(deletions: readonly TopicStep[], { cluster, planned, options }: Applying): Promise<Failures> {
  const moving = deletions
    .map(({ change }) => change)
    .filter(({ name }) => surely(existingTopic(planned.state, name)?.overrides, hasMoveRecord));
  try {
    if (moving.length > 0)
      await abandonMoves(
        moving.map(({ name }) => name),
        moveClusterOf(cluster),
        moveOptions(options),
      );
    return new Map();
  } catch (cause) {
    const why = `Not deleted, since its unfinished move could not be ended: ${(cause as Error).message}`;
    return new Map(moving.map((change) => [change, why]));
  }
}

/** Measures a phase again. Gives the changes that would now cause a loss that nobody allowed, with why. */
async function newLosses(
  steps: readonly TopicStep[],
  { kinds, cluster, planned, started }: Applying,
): Promise<Failures> {
  const { plan, state } = planned;
  const losses = new Map<Change, string>();
  const check = MEASURED_AGAIN[phaseOf(steps) as Phase];
  if (!check || Date.now() - started <= MEASURED_FOR_MS) return losses;
  const context = contextOf({ kinds, before: state, changes: plan.changes });
  const allowed = new Set(
    plan.findings.flatMap(({ allowed, token = '' }) => (allowed ? parseToken(token)?.subject : [])),
  );
  const changes = new Map(steps.map(({ change }) => [change.name, change]));
  const findings = await judgeRisks(
    check(context, touchedTopics(context)),
    contentsReaderOf(cluster),
    state,
    Date.now(),
  );
  for (const { level, code, resource = '', message, token = '', details = [] } of findings) {
    const change = changes.get(resource);
    if (level !== 'blocked' || !change || losses.has(change) || allowed.has(token)) continue;
    losses.set(
      change,
      `Held back, since ${code} has arisen after the plan and is not allowed. ${[message, ...details].join('; ')}`,
    );
  }
  return losses;
}

/** Waits a moment after deleting topics that were in use. Gives those that a client has created again. */
async function returnedTopics(deletions: readonly TopicStep[], { cluster, planned }: Applying): Promise<Failures> {
  const inUse = new Set(planned.plan.findings.flatMap(({ code, resource }) => (code === 'in-use' ? resource : [])));
  const watched = deletions.map(({ change }) => change).filter(({ name }) => inUse.has(name));
  if (watched.length === 0) return new Map();
  await sleep(RETURN_MS);
  const topics = await readTopics(
    cluster.kafka,
    watched.map(({ name }) => name),
  );
  const back = watched.filter(({ name }) => surely(topics.get(name), Boolean));
  return new Map(back.map((change) => [change, `Kafka deleted the topic, but ${IS_BACK}${CREATED_AGAIN}`]));
}

/** Some services add overrides to a new topic, which the next plan would then remove. */
async function unaskedOverrides(steps: readonly TopicStep[], { cluster, planned }: Applying): Promise<Failures> {
  const created = steps.flatMap(({ write, change }) => (write.op === 'create-topic' ? change : []));
  const { desired } = planned;
  if (!desired || created.length === 0) return new Map();
  const { byTopic } = await readOverrides(
    cluster.kafka,
    created.map(({ name }) => name),
  );
  return new Map(
    created.flatMap((change) => {
      const [declared, live] = [desired.topics.get(change.name), assuming(byTopic.get(change.name), null)];
      const fields = declared && live ? diffConfig(declared.config, live, desired) : [];
      const keys = [...CONFIG.among(fields).keys()];
      return keys.length > 0
        ? [[change, `The topic was created, but the cluster also set ${listOf(keys)}. ${IGNORE_ADVICE}`]]
        : [];
    }),
  );
}

export const TOPIC_APPLYING: ApplyingHooks<TopicWrite> = {
  shapeOf(write, state) {
    if (write.op === 'create-topic') {
      // In ZooKeeper mode, only validating a name tells whether a topic that is marked for deletion still holds it.
      const name = surely(state.cluster, ({ zookeeper }) => zookeeper) ? write.topic : '';
      return `create ${name} ${write.partitions} ${write.replicationFactor} ${[...write.config]}`;
    }
    if (write.op !== 'alter-topic') return undefined;
    // Kafka judges a topic's new keys together with those that it has.
    return `alter ${[...write.entries]} over ${[...assuming(existingTopic(state, write.topic)?.overrides, [])]}`;
  },
  async prepare(steps, applying) {
    const stuck = phaseOf(steps) === 'delete-topics' ? await endMovesOf(steps, applying) : [];
    return new Map([...(await newLosses(steps, applying)), ...stuck]);
  },
  send: (steps, { cluster, options }, onProgress) =>
    phaseOf(steps) === 'reassign-replicas'
      ? runMoves(steps, moveClusterOf(cluster), { ...moveOptions(options), onProgress })
      : undefined,
  async overfulfilled(steps, reader) {
    const raced = steps.flatMap(({ write }) => (write.op === 'create-topic' ? write.topic : []));
    const { byTopic } = await readOverrides(reader.kafka, raced);
    return steps.filter(
      ({ write }) =>
        write.op === 'create-topic' && possibly(byTopic.get(write.topic), (own) => own?.size !== write.config.size),
    );
  },
  adviceOn: (change, isBack) => (isBack ? CREATED_AGAIN : adviceOnConfig(change)),
  verify: (steps, applying) =>
    (phaseOf(steps) === 'delete-topics' ? returnedTopics : unaskedOverrides)(steps, applying),
};
