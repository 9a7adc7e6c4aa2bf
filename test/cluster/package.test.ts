import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { gitRepository } from '../support/ci.ts';
import { ROOT, sharedCluster, start, tempFolder, uniqueName, witness, writeFiles } from '../support/index.ts';
import { copyWorkingTree, USER_ENV } from '../support/installing.ts';
import { longTest } from '../support/long.ts';
import { OLD_PROGRAM } from '../support/outputs.ts';

const { bootstrap } = sharedCluster();
const repository = copyWorkingTree();
const gitUrl = `git+${pathToFileURL(repository)}`;

/** The optional Kerberos addon can be neither downloaded nor compiled. Without Python, its build fails at the first step. */
const noAddon = { npm_config_build_from_source: 'true', NODE_GYP_FORCE_PYTHON: 'false' };
const env = { ...USER_ENV, ...noAddon };

async function succeed(cwd: string, program: string, ...args: string[]) {
  const { status, stdout, stderr } = await start(program, args, { cwd, env }).result;
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

const install = (cwd: string, ...args: string[]) =>
  succeed(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args);

async function expectWorkingCommands(bin: string) {
  const topic = uniqueName('package');
  const cwd = tempFolder({ 'kafka.yaml': `topics: {${topic}: {partitions: 2}}` });
  await succeed(cwd, join(bin, 'kapply'), '-b', bootstrap, '--auto-approve');
  expect((await witness(bootstrap).describeTopic(topic)).partitions).toHaveLength(2);
  await succeed(cwd, join(bin, 'kplan'), '-b', bootstrap, '--detailed-exitcode');
  expect(await succeed(cwd, join(bin, 'kplan'), 'import', '-b', bootstrap, '--topics', topic)).toContain(topic);
  writeFiles(cwd, { 'kafka.yaml': `clusters: {test: {bootstrap: "${bootstrap}", sasl: {mechanism: gssapi}}}` });
  const { stdout, stderr } = await start(join(bin, 'kplan'), [], { cwd, env }).result;
  expect(stdout + stderr).toContain('npm install kerberos@7');
}

beforeAll(() => void gitRepository(repository).commit());

test('a packed archive gives both commands, the typed library, the licences and the bill of materials', async () => {
  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  const project = tempFolder({ 'package.json': '{"type": "module"}' });
  const archive = (await succeed(repository, 'npm', 'pack', '--silent', '--pack-destination', project)).trim();
  await install(project, `./${archive}`);
  await expectWorkingCommands(join(project, 'node_modules/.bin'));

  const script = `import { apply, type Finding, load, plan } from 'kplan';
console.log(typeof load, typeof plan, typeof apply);
export const added = async (...args: Parameters<typeof plan>): Promise<number> => (await plan(...args)).summary.add;
export const found: Finding = { code: 'min-isr', kind: 'quota', level: 'note', message: '' };
// @ts-expect-error: there is no such code
export const misspelt: Finding['code'] = 'min-is';
// @ts-expect-error: a plan has no such field
export const wrong = async (...args: Parameters<typeof plan>) => (await plan(...args)).nonsense;
`;
  writeFiles(project, { 'use.ts': script, 'of-0.1.0.ts': readFileSync(OLD_PROGRAM) });
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
  const flags = ['--strict', '--module', 'nodenext', ...types];
  await succeed(project, join(ROOT, 'node_modules/.bin/tsc'), ...flags, 'use.ts', 'of-0.1.0.ts');
  expect(await succeed(project, process.execPath, 'use.js')).toBe('function function function\n');

  const shipped = (file: string) => readFileSync(join(project, 'node_modules/kplan', file), 'utf8');
  expect(shipped('LICENSE')).toContain('MIT License');
  expect(shipped('dist/NOTICES.md')).toMatch(/## kafkajs 2\.2\.4\n.*?Permission is hereby granted/s);
  const listed = JSON.parse(shipped('dist/sbom.cdx.json')).components.map(({ purl }) => purl);
  expect(listed).toContain('pkg:npm/kafkajs@2.2.4');
  expect(listed.filter((purl) => /vitest|esbuild|kerberos|node-rsa/.test(purl))).toEqual([]);
}, 300_000);

longTest(
  'a git URL installs into a project',
  async () => {
    const project = tempFolder({ 'package.json': '{}' });
    await install(project, '--allow-git=all', gitUrl);
    await expectWorkingCommands(join(project, 'node_modules/.bin'));
  },
  300_000,
);

longTest(
  'a git URL installs globally',
  async () => {
    const prefix = tempFolder();
    await install(tempFolder(), '--global', '--prefix', prefix, '--allow-git=all', gitUrl);
    await expectWorkingCommands(join(prefix, 'bin'));
  },
  300_000,
);
