clusters:
  test: {journal: _kplan-depot}

brokerDefaults: {log.retention.ms: 21d}
brokers:
  1: {log.cleaner.threads: 2}

profiles:
  default: {partitions: 1, replicationFactor: 1}
  changelog:
    config: {cleanup.policy: compact}

topics:
  depot.orders:
    owner: depot
    labels: {tier: gold}
    replicationFactor: 2
    config: {retention.ms: 7d}
    producers: [User:depot]
    consumers: [{principal: User:depot-audit, group: depot-audit}]
  depot.stock:
    protect: true
    overrides:
      "t*": {profile: changelog, partitions: 2, replicationFactor: 1}
  depot.old:
    deleted: true

groups:
  depot-audit:
    config: {consumer.session.timeout.ms: 50s}
    start: {depot.orders: earliest}

principals:
  User:depot-audit:
    description: Checks every order
    quota: {consumer_byte_rate: 10MiB}
    scram: {mechanism: scram-sha-512, password: "${env:LEDGER_PASSWORD}"}
quotas:
  - {clientId: depot-batch, producer_byte_rate: 50MiB}

manage:
  topics: [depot.*]

policy:
  rules:
    - name: narrow
      assert: topic.partitions <= 12
      message: Topics have at most twelve partitions
allow:
  - loss: data-loss
    change: retention.ms=30d..7d
    resources: [depot.orders]
    clusters: [AG-Az9NrR5V9-ZUTT1N5NQ]
    until: 2027-02-03
    reason: Orders are archived
