import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { sharedCluster, uniqueName, witness } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const dead = createServer((request) => request.socket.destroy());
beforeAll(() => new Promise<void>((done) => dead.listen(0, '127.0.0.1', done)));
afterAll(() => void dead.close());

test('while the registry and the workers are down, --target applies what does not need them', async () => {
  const [free, typed] = [uniqueName('free'), uniqueName('typed')];
  const url = `http://127.0.0.1:${(dead.address() as AddressInfo).port}`;
  const p = project(
    bootstrap,
    `clusters: {prod: {registry: {url: "${url}"}, connect: {main: {url: "${url}"}}}}
topics: {${free}: {}, ${typed}: {}}
subjects: {${typed}-value: a.avsc, other: a.avsc}
connectors: {archive: {class: FileStreamSink, topics: [${typed}]}}`,
  );
  writeFiles(p.cwd, { 'a.avsc': '"string"' });
  const [whole, ofTyped, ofConnector, applied] = await Promise.all([
    p.plan(),
    p.plan('--target', typed),
    p.plan('--target', 'archive'),
    p.apply('--target', free),
  ]);
  expect(finding(whole, 'connection').hint).toContain('--target');
  expect([ofTyped.status, finding(ofTyped, 'connection').resource]).toEqual([1, `${typed}-value`]);
  expect([ofConnector.status, finding(ofConnector, 'connection').resource]).toEqual([1, 'archive']);
  expect([applied.status, verdicts(applied)]).toEqual([0, ['note targeted']]);
  expect(finding(applied, 'targeted').details).toEqual(['It leaves out 3 errors about other resources']);
  const topics = await witness(bootstrap).listTopics();
  expect([topics.includes(free), topics.includes(typed)]).toEqual([true, false]);
});

test('connectors are not called absent where no worker is declared', async () => {
  const shown = await project(bootstrap).kplan('show', '--connectors');
  expect([shown.status, shown.stderr]).toEqual([1, expect.stringContaining('has no `connect`')]);
});
