// The install steps of the action and of the GitLab jobs, run by bash against a server that holds a release.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { version } from '../../package.json';
import { gitlabJobs } from '../../src/ci/gitlab-jobs.ts';
import { gitRepository, kplanSource, runAction } from '../support/ci.ts';
import { start, tempFolder } from '../support/commands.ts';
import { type Files, ROOT } from '../support/files.ts';
import { httpServer } from '../support/http.ts';

const TAG = `v${version}`;
const ARCHIVE = `kplan-${version}.tgz`;
const source = kplanSource(TAG);
let release: Files;

beforeAll(() => {
  const cwd = tempFolder();
  const filter = (path: string) => !/\.bytecode$|\/(types|lib-[^/]*)$/.test(path);
  cpSync(join(ROOT, 'dist'), join(cwd, 'package/dist'), { recursive: true, filter });
  execFileSync('tar', ['-czf', ARCHIVE, 'package'], { cwd });
  const bytes = readFileSync(join(cwd, ARCHIVE));
  const sum = createHash('sha256').update(bytes).digest('hex');
  release = { [ARCHIVE]: bytes, SHA256SUMS: `${'0'.repeat(64)}  kplan-linux-x64.tar.gz\n${sum}  ${ARCHIVE}\n` };
});

/** As GitHub does, it redirects to where an asset is stored. */
const releaseServer = (assets: Files) =>
  httpServer(({ url = '' }, response) => {
    const name = url.replace(`/acme/kplan/releases/download/${TAG}/`, '');
    if (name in assets) response.writeHead(302, { location: `/stored/${name}` }).end();
    else if (url.startsWith('/stored/')) response.end(assets[url.slice('/stored/'.length)]);
    else response.writeHead(404).end();
  });

async function action(server: string, ref: string) {
  const home = source.shallowClone();
  const { cwd, commit } = gitRepository();
  const inputs = { command: 'diff', base: commit({ 'kafka.yaml': 'topics: {a: {}}' }) };
  const env = { GITHUB_ACTION_PATH: home, PATH: source.env.PATH };
  const { status, log } = await runAction({ cwd, api: server, inputs, ref, env });
  expect(existsSync(join(home, 'dist'))).toBe(status === 0);
  return { status, log, ran: log.includes('No changes') };
}

async function gitlabJob(server: string, ref: string) {
  const url = `${server}/acme/kplan.git`;
  const job = parse(gitlabJobs({ repository: { url, ref }, branch: 'main', folder: '', stages: [] }))['.kplan'];
  const cloneFromDisk = {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `url.${source.cwd}.insteadOf`,
    GIT_CONFIG_VALUE_0: url,
  };
  const env = { ...source.env, ...job.variables, ...cloneFromDisk, CI_SERVER_URL: server, TMPDIR: tempFolder() };
  const script = [...job.before_script, 'kplan --version'].join('\n');
  const { status, stdout, stderr } = await start('bash', ['-eo', 'pipefail', '-c', script], { env }).result;
  return { status, log: stdout + stderr, ran: stdout.endsWith(`\n${version}\n`) };
}

describe.each([
  ['the action', action],
  ['a GitLab job', gitlabJob],
])('%s', (_, install) => {
  const saying = (text: string) => expect.stringContaining(text);

  it('takes the release of its tag', async () => {
    const { url } = await releaseServer(release);
    expect(await install(url, TAG)).toEqual({ status: 0, ran: true, log: saying(`Installed the release ${TAG}`) });
  });

  it('runs nothing from a package that differs from its checksum', async () => {
    const { url } = await releaseServer({ ...release, [ARCHIVE]: 'another package' });
    expect(await install(url, TAG)).toEqual({ status: 1, ran: false, log: saying('differs from its checksum') });
  });

  it('builds a tag whose package has no checksum', async () => {
    const { url } = await releaseServer({ [ARCHIVE]: release[ARCHIVE] });
    expect(await install(url, TAG)).toEqual({ status: 0, ran: true, log: saying('Building kplan') });
  });

  it('builds a branch, and asks for no release', async () => {
    const { url, seen } = await releaseServer(release);
    expect(await install(url, 'main')).toEqual({ status: 0, ran: true, log: saying('Building kplan') });
    expect(seen).toEqual([]);
  });
});
