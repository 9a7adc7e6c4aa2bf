# yaml-language-server: $schema=../../schemas/file.schema.json

clusters:
  dev:
    bootstrap: localhost:9092
    vars: {env: dev}
  prod:
    bootstrap: [kafka-1.example.com:9092, kafka-2.example.com:9092]
    vars: {env: prod}

overrides:
  prod:
    brokerDefaults:
      min.insync.replicas: 2
