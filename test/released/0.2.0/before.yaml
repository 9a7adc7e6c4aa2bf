clusters:
  test: {journal: _kplan-depot}
brokerDefaults: {log.retention.ms: 14d}
topics:
  depot.orders:
    partitions: 1
    config: {retention.ms: 30d}
    placement: {assignment: [[1]]}
  depot.old: {partitions: 1, replicationFactor: 1}
