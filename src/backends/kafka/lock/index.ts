// The lock that keeps applies apart: whoever is the only member of a classic group holds it.
import { fail } from '../../../core/finding.ts';
import { type Known, known, type Unknown, unknown } from '../../../core/known.ts';
import type { HeldLock, LockOptions } from '../../../core/lock.ts';
import { count } from '../../../core/words.ts';
import { UnsupportedError } from '../../failure.ts';
import { backoffMs, pause } from '../../timing.ts';
import type { Brokers } from '../brokers.ts';
import type { Link } from '../link.ts';
import { OFFSETS_TOPIC, readTopics } from '../metadata.ts';
import { BROKER_RESOURCE, DescribeConfigs } from '../protocol/configs.ts';
import { UnsendableError } from '../protocol/encode.ts';
import { CODES, isUnauthorized } from '../protocol/errors.ts';
import { KafkaReader } from '../reader.ts';
import { belongsToOthers, describeGroup, findCoordinator, GroupError, isOfNewerType, isPassing } from './group.ts';
import { ANSWER_MS, holderOf, Membership, SESSION_MS, UNSTORED_LEASE_MS } from './membership.ts';
import { LeaveGroup } from './protocol.ts';

const OFFSETS_FACTOR = 'offsets.topic.replication.factor';
const POLL_MS = 250;
/** How long a broker gets to create the offsets topic. */
const CREATION_MS = 10_000;
/** A join is answered only after `group.initial.rebalance.delay.ms`, however long that is. */
const JOIN_MS = 600_000;

/** The instance id of the member that holds the lock, if any does. */
async function findHolder(coordinator: Link, name: string): Promise<string | undefined> {
  // Throws for a server without static members, before anything is joined.
  coordinator.version(LeaveGroup);
  const [group, newer] = await Promise.all([describeGroup(coordinator, name), isOfNewerType(coordinator, name)]);
  if (newer || belongsToOthers(group)) {
    fail('locked', `The group ${name} cannot be the lock, since an application uses it`, {
      hint: 'Give the lock another name with `lock` under this cluster, in every repository that applies to it',
    });
  }
  const [member] = group.members;
  return member && (member.groupInstanceId ?? '');
}

/** Gives the lock, or the instance id of its holder. */
async function tryOnce(brokers: Brokers, { name, holder }: LockOptions, waiting: boolean): Promise<HeldLock | string> {
  const coordinator = await findCoordinator(await brokers.any(), name);
  // A waiter looks over the usual connections, and opens its own only when it may get in.
  const still = waiting ? await findHolder(await brokers.at(coordinator), name) : undefined;
  if (still !== undefined) return still;
  const [own, joiner] = [brokers.separate(ANSWER_MS), brokers.separate(JOIN_MS)];
  let membership: Membership | undefined;
  let held = false;
  try {
    const looked = own.at(coordinator).then((link) => findHolder(link, name));
    const [other, joinLink] = await Promise.all([looked, joiner.at(coordinator)]);
    if (other !== undefined) return other;
    membership = new Membership(own, joiner, coordinator, name, holder);
    await membership.enter(joinLink);
    held = true;
    return membership;
  } catch (cause) {
    // A join whose answer was lost may have got in.
    if (isPassing(cause)) await membership?.release();
    throw cause;
  } finally {
    if (!held) for (const unused of [own, joiner]) unused.close();
  }
}

/** Why the cluster can have no groups at all, and so no holder. A coordinator that is only down is no such reason. */
async function lacksGroups(brokers: Brokers, waitedMs: number): Promise<Unknown | undefined> {
  const reader = new KafkaReader(brokers);
  const topic = (await readTopics(reader, [OFFSETS_TOPIC])).get(OFFSETS_TOPIC);
  if (!topic?.known || topic.value) return undefined;
  const lead = `this cluster has no groups, since it cannot create ${OFFSETS_TOPIC}`;
  if (waitedMs > CREATION_MS) return unknown('unsupported', lead);
  const up = brokers.info.brokers;
  if (!up[0]) return undefined;
  const resources = [
    { resourceType: BROKER_RESOURCE, resourceName: `${up[0].id}`, configurationKeys: [OFFSETS_FACTOR] },
  ];
  const answer = await reader.via(up[0].id).send(DescribeConfigs, { resources, includeSynonyms: false });
  const factor = answer.known ? Number(answer.value.results[0]?.configs.all()[0]?.value) : 0;
  if (!(factor > up.length)) return undefined;
  return unknown('unsupported', `${lead}: ${OFFSETS_FACTOR} is ${factor}, and it has ${count(up.length, 'broker')}`);
}

function refusalOf(cause: unknown): Unknown | undefined {
  if (cause instanceof UnsupportedError) return unknown('unsupported', cause.message);
  if (!(cause instanceof GroupError)) return undefined;
  if (isUnauthorized(cause.errorCode)) return unknown('unauthorized', cause.message);
  if (cause.errorCode === CODES.UNSUPPORTED_VERSION) return unknown('unsupported', cause.message);
  if (cause.errorCode !== CODES.INVALID_SESSION_TIMEOUT) return undefined;
  const limits = 'group.min.session.timeout.ms and group.max.session.timeout.ms';
  return unknown('unsupported', `the brokers' ${limits} do not allow a session of ${SESSION_MS / 1000} s`);
}

/**
 * Takes the lock, waiting for any other holder. It is unknown if this login may not use it or this server has no such
 * thing. Whenever another may still hold it, this fails as `locked` instead.
 */
export async function takeLock(brokers: Brokers, options: LockOptions): Promise<Known<HeldLock>> {
  const { name, signal, timeoutMs } = options;
  const started = performance.now();
  let answered = started;
  let other: string | undefined;
  for (let failures = 0; ; ) {
    signal?.throwIfAborted();
    let result: HeldLock | string;
    try {
      result = await tryOnce(brokers, options, other !== undefined);
    } catch (cause) {
      const refusal = refusalOf(cause);
      if (refusal) return refusal;
      const code = cause instanceof GroupError ? cause.errorCode : undefined;
      if (code === undefined && !isPassing(cause) && !(cause instanceof UnsendableError)) throw cause;
      const waitedMs = performance.now() - answered;
      const lack = code === CODES.COORDINATOR_NOT_AVAILABLE ? await lacksGroups(brokers, waitedMs) : undefined;
      if (lack) return lack;
      const outrun = code === CODES.INCONSISTENT_GROUP_PROTOCOL;
      if (!(outrun || isPassing(cause)) || brokers.closed || waitedMs > brokers.options.timeoutMs) {
        fail('locked', `Cannot take the lock ${name}: ${(cause as Error).message}`, {
          hint: 'Try again when the cluster is well, or pass --no-lock if you know that no other apply is running',
        });
      }
      // A new coordinator may not know the holder, which is given the time to notice that.
      await pause(other === undefined || outrun ? backoffMs(failures++) : UNSTORED_LEASE_MS, signal);
      continue;
    }
    if (typeof result !== 'string') {
      if (!signal?.aborted) return known(result);
      await result.release();
      continue;
    }
    answered = performance.now();
    if (answered - started >= timeoutMs) {
      fail('locked', `Another apply holds the lock ${name}: ${holderOf(result)}`, {
        hint: 'Run this again when it has ended, or wait longer with --lock-timeout. A killed apply lets go within 30 s',
      });
    }
    if (result !== other) options.onWaiting?.(holderOf(result));
    other = result;
    await pause(POLL_MS, signal);
  }
}
