brokerDefaults: {log.retention.ms: 7d}
topics:
  shop.orders:
    partitions: 1
    config: {retention.ms: 7d, max.message.bytes: 2MiB}
    placement: {assignment: [[1]]}
  shop.old: {partitions: 1, replicationFactor: 1}
principals:
  User:ledger:
    quota: {producer_byte_rate: 1MiB}
