// The single executable, as far as it needs no broker. test/cluster has the rest, in binary.test.ts and kerberos.test.ts.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';
import forge from 'node-forge';
import { beforeAll, describe, expect, it } from 'vitest';
import { version } from '../../package.json';
import { COMMANDS } from '../../src/cli/commands.ts';
import { type Executable, executable } from '../support/binary.ts';
import { issue } from '../support/certificates.ts';
import { gitRepository } from '../support/ci.ts';
import { tempFolder } from '../support/commands.ts';
import { fakeBroker } from '../support/fake-broker.ts';
import { type Files, ROOT, writeFiles } from '../support/files.ts';
import { httpProxy, httpServer, json } from '../support/http.ts';
import { hasKerberosAddon } from '../support/kdc.ts';
import { IS_LONG } from '../support/long.ts';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const TOPIC = 'topics: {a: {partitions: 1}}';
const record = (field: string) => `{"type": "record", "name": "A", "fields": [\n{"name": "${field}", "type": "int"}]}`;
const withRegistry = (schema: string) =>
  `clusters: {test: {registry: {url: "https://registry.example"}}}\nsubjects: {a-value: ${schema}}`;

interface Use {
  /** The files of dist/ that it is the test of. */
  loads: string[];
  words: string;
  prints: string;
  given?(): Promise<{ files: Files; before?: Files; env?: Record<string, string> }>;
}
const files = (given: Files, before?: Files) => async () => ({ files: given, before });
const loginBroker = () =>
  fakeBroker({ SaslHandshake: () => ({}), SaslAuthenticate: () => ({ authBytes: Buffer.alloc(0) }) });

const USES: Use[] = [
  { loads: ['cli.cjs'], words: 'kapply --help', prints: 'Usage: kapply' },
  { loads: ['cli-rest.cjs'], words: 'kplan completion bash', prints: '--auto-approve' },
  { loads: [], words: 'kplan init --repository acme/kplan@v1', prints: 'Created  kafka.schema.json' },
  { loads: [], words: 'kplan catalog --out pages', prints: 'pages', given: files({ 'kafka.yaml': TOPIC }) },
  {
    loads: [],
    words: 'kplan convert topic.yaml',
    prints: 'partitions: 7',
    given: files({
      'topic.yaml':
        '{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaTopic, metadata: {name: a}, spec: {partitions: 7}}',
    }),
  },
  {
    loads: ['lib-cel-js.cjs'],
    words: 'kplan validate',
    prints: 'Too few',
    given: files({
      'kafka.yaml': `${TOPIC}\npolicy: {rules: [{name: wide, assert: topic.partitions > 1, message: Too few}]}`,
    }),
  },
  {
    loads: ['lib-protobufjs.cjs'],
    words: 'kplan validate',
    prints: 'Valid',
    given: files({ 'kafka.yaml': withRegistry('a.proto'), 'a.proto': 'syntax = "proto3"; message A { int32 a = 1; }' }),
  },
  {
    loads: ['lib-avsc.cjs', 'lib-diff.cjs'],
    words: 'kplan diff HEAD',
    prints: '"name": "later"',
    given: files({ 'a.avsc': record('later') }, { 'kafka.yaml': withRegistry('a.avsc'), 'a.avsc': record('first') }),
  },
  {
    loads: ['lib-yaml.cjs'],
    words: 'kplan retire --base HEAD',
    prints: 'Wrote 1 deletion',
    given: files({ 'kafka.yaml': 'topics:\n  b: {}\n' }, { 'kafka.yaml': 'topics:\n  a: {}\n  b: {}\n' }),
  },
  {
    loads: ['lib-aws-msk-iam-sasl-signer-js.cjs'],
    words: 'kplan',
    prints: 'No changes',
    given: async () => ({
      files: {
        'kafka.yaml': `clusters: {msk: {bootstrap: "${(await loginBroker()).address}", sasl: {mechanism: aws-msk-iam, region: eu-west-1}}}`,
      },
      env: { AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy' },
    }),
  },
  {
    loads: ['lib-http-proxy-agent.cjs', 'lib-https-proxy-agent.cjs', 'lib-jks-js.cjs', 'lib-node-forge.cjs'],
    words: 'kplan',
    prints: 'The registry was reached',
    given: async () => {
      const own = issue({ CN: 'Test CA' }, undefined, { hosts: ['127.0.0.1'] });
      const registry = await httpServer((_, reply) => json(reply, 400, { message: 'The registry was reached' }), own);
      const proxy = await httpProxy(registry.port);
      const store = forge.pkcs12.toPkcs12Asn1(null, [forge.pki.certificateFromPem(own.cert)], 'secret');
      const login = `{url: "${registry.url}", tls: {ca: ca.p12, caPassphrase: "\${env:STORE}"}}`;
      return {
        files: {
          'kafka.yaml': `clusters: {test: {bootstrap: "${(await fakeBroker()).address}", registry: ${login}}}\nsubjects: {a: a.avsc}`,
          'a.avsc': record('a'),
          'ca.p12': Buffer.from(forge.asn1.toDer(store).getBytes(), 'binary'),
        },
        env: { STORE: 'secret', https_proxy: proxy.url, no_proxy: '', NO_PROXY: '' },
      };
    },
  },
];

describe('a test of the executable covers', () => {
  it('every file that the commands load', () => {
    const built = readdirSync(join(ROOT, 'dist')).filter((file) => file.endsWith('.cjs'));
    expect(USES.flatMap(({ loads }) => loads).sort()).toEqual(built.sort());
  });

  it('every command', () => {
    const live = read(ROOT, 'test/cluster/binary.test.ts');
    const isUsed = (name: string) =>
      USES.some(({ words }) => words.startsWith(`kplan ${name}`)) || live.includes(`['kplan', '${name}'`);
    expect(Object.keys(COMMANDS).filter((name) => !isUsed(name))).toEqual([]);
  });

  it('every source that looks for Node.js or for its own files', () => {
    const looksAround =
      /process\.execPath|process\.argv\[[01]\]|import\.meta|__dirname|\brequire\b[(.]|worker_threads|\bfork\(/;
    const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' });
    expect(sources.filter((file) => file.endsWith('.ts') && looksAround.test(read(ROOT, 'src', file))).sort()).toEqual([
      'backends/kafka/login/gss-helper.ts',
      'backends/kafka/login/gss.ts',
      'ci/job/job.ts',
      'cli/installation.ts',
    ]);
  });
});

describe.runIf(IS_LONG)('the executable', () => {
  let binary: Executable;
  beforeAll(async () => {
    binary = await executable();
  }, 600_000);

  it.each(USES)('runs $words, and loads $loads', async ({ words, given, loads, prints }) => {
    const { files = {}, before, env } = (await given?.()) ?? {};
    const { cwd, commit } = gitRepository();
    commit(before as Record<string, string>);
    writeFiles(cwd, files);
    const { stdout, stderr } = await binary.run(words.split(' '), { cwd, env: { ...env, NODE_DEBUG: 'kplan' } });
    expect(stdout + stderr).toContain(prints);
    for (const file of loads) expect(stderr).toContain(`reads ${file}\n`);
  });

  it('runs alone under any name, with no Node.js on the PATH', async () => {
    expect((await binary.run(['sh', '-c', 'command -v node'])).stdout).toBe('');
    const alone = join(tempFolder(), 'kplan-linux-x64');
    copyFileSync(join(binary.folder, 'kplan'), alone);
    expect(await binary.run([alone, '--version'])).toMatchObject({ status: 0, stdout: `${version}\n`, stderr: '' });
    const { stdout, stderr } = await binary.succeed([alone, '--help'], { env: { NODE_DEBUG: 'kplan' } });
    expect(stdout).toContain('Usage: kplan');
    expect(stderr).toContain('.bytecode');
  });

  it('carries its own licence, that of Node.js and those of its libraries', async () => {
    const { stdout } = await binary.succeed(['kplan', '--licenses']);
    for (const text of [read(ROOT, 'LICENSE').trim(), 'Copyright Node.js contributors', '## kafkajs 2.2.4'])
      expect(stdout.includes(text), text).toBe(true);
  });

  it.runIf(hasKerberosAddon())('says what to do where it cannot unpack the Kerberos addon', async () => {
    const { address } = await loginBroker();
    const cwd = tempFolder({ 'kafka.yaml': `clusters: {test: {bootstrap: "${address}", sasl: {mechanism: gssapi}}}` });
    const { stdout, stderr } = await binary.run(['kplan'], { cwd, env: { TMPDIR: join(cwd, 'missing') } });
    expect(stdout + stderr).toContain('set TMPDIR');
  });

  it('has a bill of materials that adds Node.js to that of the package, and both meet their schema', () => {
    const schemas = join(binary.checkout, 'scripts/binary/node_modules/@cyclonedx/cyclonedx-library/res/schema');
    const schema = (name: string) => JSON.parse(read(schemas, `${name}.SNAPSHOT.schema.json`));
    const ajv = addFormats(new Ajv({ strict: false, formats: { 'iri-reference': true, 'idn-email': true } }));
    for (const name of ['spdx', 'jsf-0.82'])
      ajv.addSchema(schema(name), `http://cyclonedx.org/schema/${name}.SNAPSHOT.schema.json`);
    const validate = ajv.compile(schema('bom-1.6'));
    const [ofPackage, own] = [`${binary.checkout}/dist/sbom`, binary.folder].map((path) =>
      JSON.parse(read(`${path}.cdx.json`)),
    );
    for (const bom of [ofPackage, own]) expect(validate(bom), ajv.errorsText(validate.errors)).toBe(true);
    const node = expect.objectContaining({ name: 'node', version: process.versions.node });
    expect(own.components).toEqual(expect.arrayContaining([node, ...ofPackage.components]));
  });
});
