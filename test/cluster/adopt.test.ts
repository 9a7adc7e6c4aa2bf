import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, kapply, kplan, type Sandbox, startCluster, tempFolder, witness } from '../support/index.ts';

let cluster: Sandbox;
beforeAll(async () => {
  const properties = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  };
  cluster = await startCluster({ brokers: 1, properties });
});
afterAll(() => cluster?.stop());

it('adopts broker configs, quotas and ACLs that were changed by hand, and says what it left', async () => {
  const file = `brokerDefaults:
  log.retention.ms: 7d
topics:
  gone:
principals:
  User:shop:
    produces: [orders, refunds]
    quota: {producer_byte_rate: 1MiB}
manage:
  principals: [User:*]
`;
  const options = { cwd: tempFolder({ 'kafka.yaml': file }), env: { KAFKA_BOOTSTRAP_SERVERS: cluster.bootstrap } };
  expect((await kapply(['--auto-approve', '--allow', 'access-loss'], options)).status).toBe(0);

  const kafka = witness(cluster.bootstrap);
  await kafka.alterBrokerConfig('default', { 'log.retention.ms': 1_209_600_000 });
  await kafka.deleteTopics(['gone']);
  await kafka.alterQuota({ user: 'shop' }, { producer_byte_rate: 2_097_152 });
  await kafka.deleteAcls([{ principal: 'User:shop', operation: 'WRITE', resourceType: 'TOPIC', name: 'refunds' }]);
  await kafka.createAcls([{ principal: 'User:audit', operation: 'READ', resourceType: 'TOPIC', name: 'orders' }]);
  const drift = async () => (await kplan(['drift', '--format', 'json'], options)).json.changes;
  await eventually(async () => expect(await drift()).toHaveLength(5));

  const adopted = await kplan(['drift', '--adopt', '--format', 'json'], options);
  expect(adopted.status).toBe(2);
  expect(adopted.json.findings).toMatchObject([{ code: 'not-adopted', resource: 'gone' }]);
  expect(readFileSync(join(options.cwd, 'kafka.yaml'), 'utf8')).toBe(
    file
      .replace('7d', '14d')
      .replace(', refunds', '')
      .replace('1MiB}\n', '2MiB}\n  User:audit:\n    consumes: [orders]\n'),
  );
  expect(await drift()).toMatchObject([{ name: 'gone', action: 'create' }]);
});
