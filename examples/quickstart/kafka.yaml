# yaml-language-server: $schema=../../schemas/file.schema.json

brokerDefaults:
  # With three replicas, writes survive one broker being down.
  min.insync.replicas: 2

topics:
  finance.billing.transactions.avro:
    description: Settled card payments
    owner: billing
    partitions: 3
    replicationFactor: 3
    config:
      cleanup.policy: delete
      retention.ms: 7d

  marketing.analytics.user_events.json:
    description: The latest event of each user
    owner: analytics
    partitions: 3
    replicationFactor: 3
    config:
      cleanup.policy: compact
      # Small values, so that compaction can be watched within seconds.
      min.cleanable.dirty.ratio: 0.001
      segment.ms: 5000

  it.monitoring.server_logs.text:
    description: Server logs. One replica in sync is enough, since losing a few lines beats blocking the servers
    owner: monitoring
    partitions: 3
    replicationFactor: 3
    config:
      retention.ms: 1d
      min.insync.replicas: 1
