import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isInstalled } from '../support/ci.ts';
import { CLEAN_ENV } from '../support/files.ts';
import { eventually, ROOT, sharedCluster, uniqueName, witness } from '../support/index.ts';
import { finding, project } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const kafka = witness(bootstrap);

/** Runs kapply on a terminal, which util-linux's `script` gives it, and types once it asks. */
async function answering(cwd: string, keys: string) {
  const env = { ...CLEAN_ENV, NO_COLOR: '1', NODE: process.execPath, KAPPLY: join(ROOT, 'bin/kapply.js') };
  const child = spawn('script', ['-qec', `"$NODE" "$KAPPLY" -b ${bootstrap}`, '/dev/null'], { cwd, env });
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (text) => {
    screen += text;
  });
  await eventually(() => screen.includes('goes ahead'));
  child.stdin.write(keys);
  const [status] = await closed;
  return { status, lines: screen.split(/[\r\n]+/) };
}

test.skipIf(process.platform !== 'linux' || !isInstalled('script'))('on a terminal, only yes applies', async () => {
  const topic = uniqueName('asked');
  const { cwd } = project(bootstrap, `topics: {${topic}: {}}`);
  for (const keys of ['y\r', '\x03']) {
    const { status, lines } = await answering(cwd, keys);
    expect(lines).toEqual(
      expect.arrayContaining([expect.stringMatching(/^Apply these changes/), 'Nothing was applied']),
    );
    expect(status).toBe(1);
  }
  expect(await kafka.listTopics()).not.toContain(topic);
  expect((await answering(cwd, 'yes\r')).status).toBe(0);
  expect(await kafka.listTopics()).toContain(topic);
});

test('a secret that is not set stops the apply at its line, before any change', async () => {
  const topic = uniqueName('unmade');
  const yaml = `topics: {${topic}: {}}\nprincipals:\n  User:${topic}: {scram: {password: "\${env:UNSET}"}}`;
  expect(finding(await project(bootstrap, yaml).apply(), 'secret').source).toMatchObject({ line: 3 });
  expect(await kafka.listTopics()).not.toContain(topic);
});
