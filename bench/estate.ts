export interface Topic {
  name: string;
  partitions: number;
  replicationFactor: number;
  config: Record<string, string>;
}

export const CONFIG = { 'cleanup.policy': 'delete', 'retention.ms': '259200000', 'max.message.bytes': '2097152' };
const TOPIC_NAME = /team\d+\.events\.t\d{6}/g;

/** The same size always gives the same topics, and a larger estate begins with every smaller one. */
export function estate(size: number, changes: Record<string, string> = {}): Topic[] {
  return Array.from({ length: size }, (_, index) => ({
    name: `team${Math.floor(index / 5)}.events.t${String(index).padStart(6, '0')}`,
    partitions: 2,
    replicationFactor: 1,
    config: { ...CONFIG, ...changes },
  }));
}

/** One topic in a hundred, the last among them, so that a tool must read to the end to find them all. */
export const sample = (topics: Topic[]) => topics.filter((_, index) => (topics.length - 1 - index) % 100 === 0);

export const namesOf = (topics: Topic[]) => topics.map(({ name }) => name);

export const topicsIn = (text: string) => [...new Set(text.match(TOPIC_NAME))];

export function chunks<T>(items: T[], size: number) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

export const byName = <T>(topics: Topic[], describe: (topic: Topic) => T) =>
  Object.fromEntries(topics.map((topic) => [topic.name, describe(topic)]));
