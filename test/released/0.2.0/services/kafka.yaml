clusters:
  test:
    vars: {registry: "https://registry.example", worker: "https://connect.example"}
    registry: {url: "${registry}"}
    connect:
      main: {url: "${worker}"}

topics:
  yard.orders:
    partitions: 1
    replicationFactor: 1
    schema: {file: order.avsc, compatibility: full}

subjects:
  yard.Money: money.proto

connectors:
  yard-archive:
    class: FileStreamSinkConnector
    topics: [yard.orders]
    state: paused
    config: {file: /dev/null}
    secrets: {api.key: "${env:LEDGER_PASSWORD}"}
