import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { type Result, start, tempFolder } from './commands.ts';
import { ROOT, writeFiles } from './files.ts';

export const isInstalled = (program: string) => spawnSync(program, ['--version']).status === 0;

/** A scratch git repository that knows nothing of the developer's own settings. */
export function gitRepository(cwd = tempFolder()) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (...args: string[]) =>
    execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('init', '--initial-branch=main');
  const commit = (files: Record<string, string> = {}) => {
    writeFiles(cwd, files);
    git('add', '--all');
    git('commit', '--allow-empty', '--message=edit');
    return git('rev-parse', 'HEAD');
  };
  const shallowClone = () => {
    const clone = tempFolder();
    git('clone', '--depth=1', `file://${cwd}`, clone);
    return clone;
  };
  return { cwd, git, commit, shallowClone };
}

const GITHUB_COMMENTS = '/repos/team/kafka/issues/7/comments';
const GITLAB_NOTES = '/projects/team%2Fkafka/merge_requests/7/notes';

/** Stands in on loopback for the comments API of GitHub or GitLab, until the test ends. */
export async function forgeStandIn(service: 'github' | 'gitlab' = 'github') {
  const forge = {
    url: '',
    comments: [] as { id: number; body: string; user?: object; author?: object }[],
    /** Answers everything with this status. */
    refusal: undefined as number | undefined,
  };
  const [list, edit, poster] =
    service === 'github'
      ? [GITHUB_COMMENTS, 'PATCH /repos/team/kafka/issues/comments', { user: { id: 1, type: 'Bot' } }]
      : [GITLAB_NOTES, `PUT ${GITLAB_NOTES}`, { author: { id: 1 } }];
  const answer = (method: string, url: URL, body: string): unknown => {
    const route = `${method} ${url.pathname}`;
    if (route === 'GET /user') return poster.author;
    if (route === `GET ${list}`) {
      const [page, size] = ['page', 'per_page'].map((name) => Number(url.searchParams.get(name)));
      return forge.comments.slice((page - 1) * size, page * size);
    }
    if (route === `POST ${list}`)
      return forge.comments.push({ id: forge.comments.length + 1, ...poster, ...JSON.parse(body) });
    const edited = forge.comments.find(({ id }) => route === `${edit}/${id}`);
    return edited && Object.assign(edited, JSON.parse(body));
  };
  const server = createServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    const allowed = !forge.refusal && headers.authorization === 'Bearer t0ken';
    const result = allowed ? answer(method, new URL(url, forge.url), await text(request)) : undefined;
    response.writeHead(result === undefined ? (forge.refusal ?? 404) : 200).end(JSON.stringify(result ?? {}));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  forge.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return forge;
}

/** Not the checkout itself: if the build were missing, the action would reinstall its libraries under running tests. */
function builtAction() {
  const folder = tempFolder();
  for (const name of ['bin', 'dist']) symlinkSync(join(ROOT, name), join(folder, name));
  return folder;
}

/** A copy of kplan to clone, with a tag, and an npm whose build of it is the one under test. */
export function kplanSource(tag = 'v1') {
  const source = gitRepository();
  for (const path of ['bin', 'package.json', 'scripts/download-or-build.js'])
    cpSync(join(ROOT, path), join(source.cwd, path), { recursive: true });
  source.commit();
  source.git('tag', tag);
  const tools = tempFolder({ npm: `#!/bin/sh\nln -s '${ROOT}/dist' dist\n` });
  chmodSync(join(tools, 'npm'), 0o755);
  return { ...source, env: { KPLAN_REPOSITORY: source.cwd, PATH: `${tools}:${process.env.PATH}` } };
}

interface ActionRun {
  cwd: string;
  api: string;
  inputs: Record<string, string>;
  /** Makes it a run for pull request 7; otherwise it is a push to main. */
  pull?: { base: string; merge?: string };
  /** The commit that the push started from. */
  /** The commit that an entry of a merge queue is built on. */
  queuedOn?: string;
  before?: string;
  /** The step's variables, which win over the runner's. */
  env?: Record<string, string>;
  /** What follows the @ under `uses`. */
  ref?: string;
}

/** Runs the steps of action.yml as the runner does: expressions are pasted into the text, and bash runs the result. */
export async function runAction({ cwd, api, inputs, pull, queuedOn, before, env: given, ref = 'main' }: ActionRun) {
  const action = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8'));
  const event = JSON.stringify({
    pull_request: pull && { number: 7, base: { sha: pull.base } },
    merge_group: queuedOn && { base_sha: queuedOn },
    before,
  });
  const temp = tempFolder({ event, output: '', summary: '' });
  const context = { token: 't0ken', server_url: api, action_repository: 'acme/kplan', action_ref: ref };
  const expand = (template: string) =>
    template
      .replace(/\$\{\{ github\.(\w+) \}\}/g, (_, name) => context[name])
      .replace(/\$\{\{ inputs\.([\w-]+) \}\}/g, (_, name) => inputs[name] ?? expand(action.inputs[name].default));
  const runner = {
    GITHUB_ACTION_PATH: builtAction(),
    GITHUB_API_URL: api,
    GITHUB_EVENT_NAME: pull ? 'pull_request' : 'push',
    GITHUB_EVENT_PATH: join(temp, 'event'),
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_REPOSITORY: 'team/kafka',
    GITHUB_SHA: pull?.merge,
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_RUN_ID: '42',
    GITHUB_SERVER_URL: api,
    RUNNER_TEMP: temp,
    ...given,
  };
  let last: Result | undefined;
  let log = '';
  for (const step of action.runs.steps) {
    const env = Object.fromEntries(
      Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, expand(value)]),
    );
    const options = { cwd: join(cwd, expand(step['working-directory'] ?? '.')), env: { ...runner, ...env } };
    last = await start('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', expand(step.run)], options).result;
    log += last.stdout + last.stderr;
    if (last.status !== 0) break;
  }
  const read = (name: string) => readFileSync(join(temp, name), 'utf8');
  const written = Object.fromEntries(
    read('output')
      .split('\n')
      .map((line) => line.split('=')),
  );
  const outputs = Object.fromEntries(
    Object.entries<{ value: string }>(action.outputs).map(([name, { value }]) => [
      name,
      written[/outputs\.(\w+)/.exec(value)?.[1] ?? ''],
    ]),
  );
  return { status: last?.status, log, summary: read('summary'), outputs, temp };
}
