// What the journal's topic must be like, and making it so.
import { type Known, known } from '../../../core/known.ts';
import type { Brokers } from '../brokers.ts';
import { DescribeConfigs, TOPIC_RESOURCE } from '../protocol/configs.ts';
import { CODES, type ErrorStatus } from '../protocol/errors.ts';
import { BROKER_DECIDES, CreateTopics } from '../protocol/topics.ts';
import type { KafkaReader } from '../reader.ts';

const COPIES = 3;

/** The values with which records stay, and stay readable. A new topic gets the first. */
const FIT: Readonly<Record<string, readonly [string, ...string[]]>> = {
  'cleanup.policy': ['delete', ''],
  'retention.ms': ['-1', '9223372036854775807'],
  'retention.bytes': ['-1', '9223372036854775807'],
  'compression.type': ['producer', 'gzip', 'uncompressed'],
};

/** Each config of an existing topic that would lose records, as a clause. */
export async function readFaults(reader: KafkaReader, name: string): Promise<Known<string[]>> {
  const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: name, configurationKeys: Object.keys(FIT) }];
  const answer = await reader.checked(`DescribeConfigs on topic ${name}`, async (link) => {
    const { results } = await link.send(DescribeConfigs, { resources, includeSynonyms: false });
    return results[0] ?? { errorCode: CODES.UNKNOWN_SERVER_ERROR, configs: undefined };
  });
  if (!answer.known) return answer;
  return known(
    (answer.value.configs?.all() ?? []).flatMap(({ name: key, value }) => {
      const fit = FIT[key];
      return fit && value !== null && !fit.includes(value) ? [`its ${key} is ${value}, not ${fit[0]}`] : [];
    }),
  );
}

/** The best topic first, and then what a managed service with rules of its own may take instead. */
function candidates(brokers: number): { replicationFactor: number; config: [string, string][] }[] {
  const replicationFactor = Math.min(COPIES, brokers);
  const needed = Object.entries(FIT).map(([key, [value]]): [string, string] => [key, value]);
  const wanted = Object.entries({
    'min.insync.replicas': replicationFactor < COPIES ? '1' : '2',
    'unclean.leader.election.enable': 'false',
    'max.message.bytes': '1048588',
    // Searching by time then does not depend on the clocks of those who apply.
    'message.timestamp.type': 'LogAppendTime',
  });
  return [
    { replicationFactor, config: [...needed, ...wanted] },
    { replicationFactor: BROKER_DECIDES, config: needed },
    { replicationFactor: BROKER_DECIDES, config: needed.filter(([key]) => key !== 'compression.type') },
  ];
}

/** Gives the outcome of the last try. */
export async function createJournalTopic(brokers: Brokers, name: string): Promise<ErrorStatus> {
  const refusals: number[] = [CODES.POLICY_VIOLATION, CODES.INVALID_CONFIG, CODES.INVALID_REPLICATION_FACTOR];
  const options = { timeoutMs: brokers.options.timeoutMs, validateOnly: false };
  let outcome: ErrorStatus = { errorCode: CODES.UNKNOWN_SERVER_ERROR };
  for (const { replicationFactor, config } of candidates(brokers.info.brokers.length)) {
    const configs = config.map(([key, value]) => ({ name: key, value }));
    const topics = [{ name, numPartitions: 1, replicationFactor, assignments: [], configs }];
    outcome = (await (await brokers.any()).send(CreateTopics, { topics, ...options })).topics[0] ?? outcome;
    if (!refusals.includes(outcome.errorCode)) break;
  }
  if (outcome.errorCode === CODES.NOT_CONTROLLER) await brokers.followController();
  return outcome;
}
