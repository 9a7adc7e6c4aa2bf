import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, spawnKapply, start, tempFolder } from '../support/index.ts';
import { type Bed, SECRET } from './bed.ts';
import { type Declaration, toYaml } from './declaration.ts';

const MANY: Declaration = {
  topics: Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`own.${'long-'.repeat(20)}${index}`, {}])),
  principals: { 'User:piped': { scram: [{ password: '${env:SECRET}' }] } },
};

function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(files.map((file) => [file.name, readFileSync(join(file.parentPath, file.name), 'utf8')]));
}

export function outputTests(bed: () => Bed) {
  const folderOf = () => tempFolder({ 'kafka.yaml': toYaml(MANY), 'plan.json': 'the last plan' });

  beforeAll(async () => {
    await bed().clear();
    await bed().java.createTopics(Object.keys(MANY.topics).map((name) => ({ name, config: { preallocate: false } })));
    await bed().settle();
  });

  /** A limit on the size of files cuts a write short, as a disk that fills up does. */
  function kplanInShell(script: string, cwd: string) {
    const words = [process.execPath, join(ROOT, 'bin', 'kplan.js'), ...bed().flags('planner')];
    return start('sh', ['-c', `ulimit -f 1; ${script}`, 'sh', ...words], { cwd }).result;
  }

  test('a closed pipe is no error', async () => {
    const { stderr } = await kplanInShell('{ "$@" import --format json; echo "status $?" >&2; } | true', folderOf());
    expect(stderr).toBe('status 0\n');
  });

  test('a result that a full disk cuts short is an error', async () => {
    const { status, stderr } = await kplanInShell('"$@" import --format json > all.json', folderOf());
    expect(status).toBe(1);
    expect(stderr).toMatch(/^Cannot write the result: [^\n]+\n$/);
  });

  test.each(['plan --out plan.json', 'import --out imported', 'drift --adopt', 'init'])(
    'a full disk leaves no half-written file: %s',
    async (command) => {
      const cwd = command === 'init' ? tempFolder() : folderOf();
      const before = filesIn(cwd);
      const { status, stderr } = await kplanInShell(`"$@" ${command}`, cwd);
      expect(stderr).toMatch(/\(output\): Cannot write/);
      expect(status).toBe(1);
      expect(filesIn(cwd)).toEqual(before);
    },
  );

  test('an apply whose readers have gone still finishes', async () => {
    const before = await bed().snapshot();
    const { child, result } = spawnKapply([...bed().flags('applier'), '--auto-approve'], {
      cwd: folderOf(),
      env: { SECRET },
    });
    child.stdout?.destroy();
    child.stderr?.destroy();
    expect((await result).status).toBe(0);
    expect(await bed().snapshot()).toEqual(bed().expected(before, MANY));
  });
}
