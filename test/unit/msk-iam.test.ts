import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { connect } from '../../src/kafka/connect.ts';
import { mskSource } from '../../src/kafka/login/tokens.ts';
import { fakeBroker } from '../support/fake-broker.ts';

beforeEach(() => {
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'AKIDEXAMPLE');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy-secret');
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('AWS_PROFILE', undefined);
});

afterEach(() => vi.unstubAllEnvs());

const signedUrl = (token: string) => new URL(Buffer.from(token, 'base64url').toString());

test('logs in with a presigned URL as an OAUTHBEARER token', async () => {
  const broker = await fakeBroker({
    SaslHandshake: () => ({}),
    SaslAuthenticate: () => ({ authBytes: Buffer.from('{"version":"2020_10_22","request-id":"1"}') }),
  });
  const settings = { bootstrap: [broker.address], sasl: { mechanism: 'aws-msk-iam' } };
  const cluster = await connect({ settings, env: { AWS_REGION: 'eu-west-1' } });
  cluster.close();
  expect(broker.asked('SaslHandshake')).toEqual([{ mechanism: 'OAUTHBEARER' }]);
  const [header, bearer] = broker.asked('SaslAuthenticate')[0].authBytes.toString().split('\x01');
  const url = signedUrl(bearer.replace('auth=Bearer ', ''));
  expect([header, url.origin]).toEqual(['n,,', 'https://kafka.eu-west-1.amazonaws.com']);
  expect(Object.fromEntries(url.searchParams)).toMatchObject({
    Action: 'kafka-cluster:Connect',
    'X-Amz-Credential': expect.stringMatching(/^AKIDEXAMPLE\/\d{8}\/eu-west-1\/kafka-cluster\/aws4_request$/),
    'X-Amz-Signature': expect.stringMatching(/^[\da-f]{64}$/),
  });
  expect(cluster.principal()).toBeUndefined();
});

test.each([
  ['b-1.prod.abc123.c2.kafka.ap-southeast-2.amazonaws.com', 'ap-southeast-2'],
  ['boot-abc.c1.kafka-serverless.us-gov-west-1.amazonaws.com', 'us-gov-west-1'],
])('signs for the region in %s, whatever the environment says', async (host, region) => {
  const { value } = await mskSource({}, { AWS_REGION: 'eu-west-1' })({ host, port: 9098 });
  expect(signedUrl(value).host).toBe(`kafka.${region}.amazonaws.com`);
});

test('asks for the region where nothing tells it', () =>
  expect(mskSource({}, {})({ host: '127.0.0.1', port: 9098 })).rejects.toThrow('region is not known'));
