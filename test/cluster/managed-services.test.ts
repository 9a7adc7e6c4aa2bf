import { expect, test } from 'vitest';
import { fakeBroker } from '../support/fake-broker.ts';
import { kapply, kplan, tempFolder } from '../support/index.ts';

/** A service with one topic, `orders`, that hides its brokers' configs and has few APIs. */
function service(more = {}) {
  const topics = new Set(['orders']);
  const described = (name: string) =>
    topics.has(name)
      ? { name, partitions: [{ leaderId: 1, replicaNodes: [1], isrNodes: [1] }] }
      : { name, errorCode: 3 };
  return fakeBroker({
    Metadata: (request) => ({ topics: (request.topics?.map(({ name }) => name) ?? [...topics]).map(described) }),
    DescribeConfigs: ({ resources }) => ({
      results: resources.map((resource) => ({
        ...resource,
        errorCode: resource.resourceType === 4 ? 42 : (described(resource.resourceName).errorCode ?? 0),
      })),
    }),
    CreateTopics: (request) => {
      for (const { name } of request.topics) topics.add(name);
      return { topics: request.topics };
    },
    ...more,
  });
}

const declaring = (topic: string) => ({ cwd: tempFolder({ 'kafka.yaml': `topics:\n  ${topic}` }) });
const DIRTY_RATIO = 'orders: {config: {min.cleanable.dirty.ratio: 0.1}}';

test('creates a topic without the APIs for moves, sizes, groups or ACLs', async () => {
  const { address, asked } = await service();
  expect(await kapply(['-b', address, '--auto-approve'], declaring('fresh: {partitions: 1}'))).toMatchObject({
    status: 0,
  });
  expect(asked('CreateTopics')).toMatchObject([{ topics: [{ name: 'fresh' }] }]);
});

test('refuses at plan time to change configs without IncrementalAlterConfigs', async () => {
  const { status, stdout } = await kplan(['-b', (await service()).address], declaring(DIRTY_RATIO));
  expect([status, stdout]).toEqual([1, expect.stringContaining('does not offer the IncrementalAlterConfigs API')]);
});

test('fails the read-back of a value that is accepted and ignored', async () => {
  const { address } = await service({ IncrementalAlterConfigs: ({ resources }) => ({ responses: resources }) });
  const { status, stdout } = await kapply(['-b', address, '--auto-approve', '--timeout', '3s'], declaring(DIRTY_RATIO));
  expect([status, stdout]).toEqual([1, expect.stringContaining('ignoreConfig')]);
});
