clusters:
  test:
    vars: {team: shop}

brokerDefaults: {log.retention.ms: 14d}
brokers:
  2: {log.cleaner.threads: 2}

profiles:
  default:
    partitions: 2
    replicationFactor: 1
    overrides:
      test: {replicationFactor: 2}
  changelog:
    config: {cleanup.policy: compact}

topics:
  ${team}.orders:
    description: Placed orders
    owner: shop
    config: {retention.ms: 30d}
    placement: {brokers: [1, 2]}
    producers: [User:shop]
    consumers: [{principal: User:ledger, group: ledger}]
  ${team}.stock:
    profile: changelog
    only: [test]
  ${team}.old:
    deleted: true

principals:
  User:ledger:
    produces: [shop.ledger.*]
    transactionalIds: [ledger-*]
    acls:
      - {allow: [DescribeConfigs], cluster: true}
    quota: {producer_byte_rate: 10MiB}
    scram: {mechanism: scram-sha-512, password: "${env:LEDGER_PASSWORD}"}
quotas:
  - {defaultClient: true, consumer_byte_rate: 50MiB}

manage:
  topics: [shop.*]
  groups: [ledger*]
  ignoreConfig: [confluent.*]

policy:
  naming:
    pattern: "{team}.{dataset}"
  rules:
    - name: replicated
      assert: topic.replicationFactor >= 2
      message: Topics need two replicas
