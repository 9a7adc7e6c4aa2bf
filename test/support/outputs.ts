// What a script or a program gets from a copy of kplan, in a form that two releases can be compared in.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transform } from 'esbuild';
import { gitRepository } from './ci.ts';
import { start, tempFolder } from './commands.ts';
import { ROOT, writeFiles } from './files.ts';
import { witness } from './witness.ts';

export const OLD_PROGRAM = join(ROOT, 'test/released/0.1.0/program.ts');

const orders = (retention: string, more = '') => `topics:
  json.orders:
    partitions: 1
    placement: {assignment: [[1]]}
    config: {retention.ms: ${retention}}
    consumers: [{principal: User:reader, group: reader}]
${more}`;
const FILES = {
  'kafka.yaml': orders('30d', 'principals:\n  User:reader: {quota: {consumer_byte_rate: 5MiB}}\n'),
  'faulty.yaml': 'topics:\n  a: {partitons: 1}\n',
  'strimzi.yaml':
    '{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaTopic, metadata: {name: a}, spec: {partitions: 7}}',
  'client.properties': 'security.protocol=PLAINTEXT\n',
  'library/kafka.yaml':
    'clusters: {test: {}}\ntopics:\n  library.a: {partitions: 2, replicationFactor: 2, config: {retention.ms: "${days}d"}}\n',
  'library/fewer.yaml': 'topics:\n  library.a: {partitions: 1}\n',
};

/** The exit status and the JSON of each command of 0.1.0, and of a program on the library. It needs an empty cluster. */
export async function outputsOf(home: string, bootstrap: string) {
  const { cwd, commit } = gitRepository(tempFolder(FILES));
  const env = { KAFKA_BOOTSTRAP_SERVERS: bootstrap, KPLAN_SANDBOX_DIR: tempFolder() };
  const kafka = witness(bootstrap);
  const outputs = {};
  const keep = async (name: string, args: string[]) => {
    const { status, json } = await start(process.execPath, args, { cwd, env }).result;
    outputs[name] = { status, json };
  };
  const run = (...lines: string[]) =>
    Promise.all(
      lines.map((line) => {
        const [program, ...words] = line.split(' ');
        return keep(line, [join(home, `bin/${program}.js`), ...words, '--format', 'json']);
      }),
    );

  commit();
  await run('kplan validate', 'kplan validate faulty.yaml', 'kplan convert strimzi.yaml', 'kplan sandbox stop');
  await run('kplan init --repository acme/kplan@v1', 'kplan --detailed-exitcode', 'kapply --dry-run');
  await run('kapply --auto-approve');
  await kafka.produce('json.orders', [{ timestamp: Date.now() - 10 * 86_400_000 }]);
  await kafka.commitOffsets('reader', 'json.orders', { 0: 0 });
  await run('kplan show', 'kplan show json.orders', 'kplan audit', 'kplan import');
  writeFiles(cwd, { 'kafka.yaml': orders('7d') });
  await run('kplan plan --base HEAD', 'kplan diff HEAD', 'kplan drift', 'kapply kafka.yaml --auto-approve');

  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(home, join(cwd, 'node_modules/kplan'));
  writeFiles(cwd, { 'program.mjs': (await transform(readFileSync(OLD_PROGRAM), { loader: 'ts' })).code });
  await keep('library', ['program.mjs']);

  // What a saved plan holds for kapply is no part of the output, and names commits that differ from run to run.
  const text = JSON.stringify(outputs, (key, value) => (key === 'recheck' ? { ...value, files: undefined } : value), 1)
    .replaceAll(cwd, 'FOLDER')
    .replace(/127\.0\.0\.1:\d+/g, 'ADDRESS')
    .replace(/\d{4}-\d\d-\d\d(T[\d:.]+Z)?/g, 'DATE');
  const ids = Array.from(text.matchAll(/"id": "([\w-]{22})"/g), ([, id]) => id);
  return JSON.parse(ids.reduce((rest, id) => rest.replaceAll(id, 'ID'), text));
}

/** Only their type is compared: words for people, and what the lock and the journal add to a cluster. */
const MAY_DIFFER = /\.(message|hint|sentence|error|details\.\d+|files\..+|topics\.\d+\.bytes)$|audit.*checked\.topics$/;

/** What a program that relied on `old` would miss in `now`. Keys and items may be added. */
export function breaks(old: unknown, now: unknown, path = ''): string[] {
  if (Array.isArray(old) && Array.isArray(now)) {
    return old.flatMap((item, index) => {
      const tries = now.map((other) => breaks(item, other, `${path}.${index}`));
      return tries.sort((a, b) => a.length - b.length)[0] ?? [`${path} is empty`];
    });
  }
  if (old && now && typeof old === 'object' && typeof now === 'object')
    return Object.entries(old).flatMap(([key, value]) => breaks(value, now[key], `${path}.${key}`));
  const isSame = MAY_DIFFER.test(path) ? typeof old === typeof now : old === now;
  return isSame ? [] : [`${path} was ${JSON.stringify(old)}, and is ${JSON.stringify(now)}`];
}
