// This file has over 4,000 replicas, which keep three brokers busy long after the apply has ended.
import { afterAll, beforeAll, describe } from 'vitest';
import { type Sandbox, startCluster } from '../support/index.ts';
import { strimziFileTest } from '../support/strimzi-corpus.ts';

describe.runIf(process.env.KPLAN_TEST_LONG)('a large Strimzi file', () => {
  let cluster: Sandbox;
  beforeAll(async () => {
    cluster = await startCluster({ controllers: 1 });
  });
  afterAll(() => cluster?.stop());

  strimziFileTest('RedHatInsights--platform-mq--kafka-topics.yaml', 118, () => cluster.bootstrap);
});
