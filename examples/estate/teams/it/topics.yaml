# yaml-language-server: $schema=../../../../schemas/file.schema.json

topics:
  ${env}.it.monitoring.server-logs.text:
    description: Server logs. One replica in sync is enough, since losing a few lines beats blocking the servers
    owner: monitoring
    profile: busy
    config:
      retention.ms: 1d
      min.insync.replicas: 1

  ${env}.it.inventory.hosts.protobuf:
    description: Each host and what runs on it
    owner: infrastructure
    profile: table
