import { message, writeMessage } from './layout.ts';
import { ERROR_STATUS, THROTTLE } from './shared.ts';

export const Metadata = message({
  name: 'Metadata',
  key: 3,
  // Before version 4, asking for a topic can create it.
  versions: [4, 12],
  flexibleFrom: 9,
  request: {
    'topics?': [{ '-topicId 10+': 'uuid', name: 'string' }],
    allowAutoTopicCreation: 'bool',
    '-includeClusterAuthorizedOperations 8-10': 'bool',
    'includeTopicAuthorizedOperations 8+': 'bool',
  },
  response: {
    ...THROTTLE,
    brokers: [{ nodeId: 'int32', host: 'string', port: 'int32', 'rack?': 'string' }],
    'clusterId?': 'string',
    controllerId: 'int32',
    topics: [
      {
        errorCode: 'int16',
        name: 'string',
        'topicId 10+': 'uuid',
        isInternal: 'bool',
        partitions: [
          {
            '-errorCode': 'int16',
            partitionIndex: 'int32',
            leaderId: 'int32',
            '-leaderEpoch 7+': 'int32',
            replicaNodes: ['int32'],
            isrNodes: ['int32'],
            '-offlineReplicas 5+': ['int32'],
          },
        ],
        'topicAuthorizedOperations 8+': 'int32',
      },
    ],
    '-clusterAuthorizedOperations 8-10': 'int32',
  },
});

/** In place of a count of partitions or replicas. */
export const BROKER_DECIDES = -1;

export const CreateTopics = writeMessage({
  name: 'CreateTopics',
  key: 19,
  versions: [2, 7],
  flexibleFrom: 5,
  request: {
    topics: [
      {
        name: 'string',
        numPartitions: 'int32',
        replicationFactor: 'int16',
        assignments: [{ partitionIndex: 'int32', brokerIds: ['int32'] }],
        configs: [{ name: 'string', value: 'string' }],
      },
    ],
    timeoutMs: 'int32',
    validateOnly: 'bool',
  },
  response: {
    ...THROTTLE,
    topics: [
      {
        name: 'string',
        '-topicId 7+': 'uuid',
        ...ERROR_STATUS,
        '-numPartitions 5+': 'int32',
        '-replicationFactor 5+': 'int16',
        '-configs? 5+': [
          { name: 'string', 'value?': 'string', readOnly: 'bool', configSource: 'int8', isSensitive: 'bool' },
        ],
      },
    ],
  },
});

export const CreatePartitions = writeMessage({
  name: 'CreatePartitions',
  key: 37,
  versions: [0, 3],
  flexibleFrom: 2,
  request: {
    topics: [{ name: 'string', count: 'int32', 'assignments?': [{ brokerIds: ['int32'] }] }],
    timeoutMs: 'int32',
    validateOnly: 'bool',
  },
  response: { ...THROTTLE, results: [{ name: 'string', ...ERROR_STATUS }] },
});

export const DeleteTopics = writeMessage({
  name: 'DeleteTopics',
  key: 20,
  versions: [1, 6],
  flexibleFrom: 4,
  request: {
    'topics 6+': [{ 'name?': 'string', topicId: 'uuid' }],
    'topicNames 0-5': ['string'],
    timeoutMs: 'int32',
  },
  response: {
    ...THROTTLE,
    responses: [{ 'name?': 'string', 'topicId 6+': 'uuid', errorCode: 'int16', 'errorMessage? 5+': 'string' }],
  },
});

export const ListOffsets = message({
  name: 'ListOffsets',
  key: 2,
  versions: [2, 7],
  flexibleFrom: 6,
  request: {
    replicaId: 'int32',
    '-isolationLevel': 'int8',
    topics: [
      {
        name: 'string',
        partitions: [{ partitionIndex: 'int32', 'currentLeaderEpoch 4+': 'int32', timestamp: 'int64' }],
      },
    ],
  },
  response: {
    ...THROTTLE,
    topics: [
      {
        name: 'string',
        partitions: [
          {
            partitionIndex: 'int32',
            errorCode: 'int16',
            timestamp: 'int64',
            offset: 'int64',
            '-leaderEpoch 4+': 'int32',
          },
        ],
      },
    ],
  },
});
