# yaml-language-server: $schema=../../schemas/file.schema.json

policy:
  naming:
    pattern: "${env}.{department}.{team}.{dataset}.{format}[.{version}]"
    values:
      department: [finance, marketing, it]
      dataset: "[a-z][a-z0-9-]*"
      format: [avro, json, protobuf, text]
      version: "v[0-9]+"

  rules:
    - name: replicated
      only: [prod]
      assert: topic.replicationFactor >= 3
      message: Production topics need three replicas

    - name: two-in-sync
      only: [prod]
      except: [prod.it.monitoring.*]
      assert: topic.effective['min.insync.replicas'] >= 2
      message: Production writes must reach two replicas

    - name: partition-ceiling
      assert: topic.partitions <= 48
      message: Talk to the platform team before going past 48 partitions

    - name: owned
      assert: topic.owner != ''
      message: Every topic needs an owner

    - name: explained-min-isr
      assert: "!('min.insync.replicas' in topic.config) || topic.description != ''"
      message: Say in the description why this topic has its own min.insync.replicas

    - name: own-prefix
      assert: topic.name.startsWith('${env}.' + source.folder + '.')
      message: A team's folder declares only its own prefix
