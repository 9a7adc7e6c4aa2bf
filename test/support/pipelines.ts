// Runs the jobs that `kplan init` writes, each in a fresh clone, in the order and with the secrets that its service would.

import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { truthy } from '@actions/expressions/result';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { forgeStandIn, type gitRepository, kplanSource, runAction } from './ci.ts';
import { start, tempFolder } from './commands.ts';

type Values = Record<string, string>;
type Repository = ReturnType<typeof gitRepository>;

export interface Trigger {
  /** A request is from the branch `edit` into `main`, and `queue` is one in GitHub's merge queue. The others are on the tip of `main`. */
  event: 'request' | 'queue' | 'push' | 'hand' | 'schedule';
  from?: 'fork' | 'dependabot';
  /** Gets the environment and the jobs so far. The apply starts when it resolves. */
  approve?(environment: string, jobs: Run['jobs']): unknown;
}

export interface Run {
  /** Those that ran, in order, by their names on GitHub. */
  jobs: Record<string, { passed: boolean; log: string; quality?: { check_name: string }[] }>;
  failed: string[];
}

/** What is stored in the service, by the names that init prints: for all jobs, and for each environment. */
export interface Settings {
  shared: Values;
  environments: Record<string, Values>;
}

const finished = (jobs: Run['jobs']): Run => ({ jobs, failed: Object.keys(jobs).filter((name) => !jobs[name].passed) });

function checkOut({ git, cwd }: Repository, commit: string) {
  const clone = tempFolder();
  git('clone', '--quiet', '--no-checkout', cwd, clone);
  git('-C', clone, 'checkout', '--quiet', '--detach', git('rev-parse', commit));
  return clone;
}

/** Copies the files that a glob in the last part of a path stands for. */
function copyMatches(glob: string, to: string) {
  const names = existsSync(dirname(glob)) ? readdirSync(dirname(glob)).filter(picomatch(basename(glob))) : [];
  for (const name of names) cpSync(join(dirname(glob), name), join(to, name));
  return to;
}

/** With GitHub's own evaluator. */
function evaluate(expression: string, context: object) {
  const cancelled = { name: 'cancelled', minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(false) };
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(context), [cancelled]).parse();
  const values = JSON.parse(JSON.stringify(context), data.reviver);
  return new Evaluator(tree, values, new Map([['cancelled', cancelled]])).evaluate();
}

const EXPRESSION = /\$\{\{((?:'[^']*'|[^'])*?)\}\}/g;

function expand(values: object | undefined, context: object): Values {
  const text = (value: unknown) =>
    `${value}`.replace(EXPRESSION, (_, inner) => evaluate(inner, context).coerceString());
  return Object.fromEntries(Object.entries(values ?? {}).map(([name, value]) => [name, text(value)]));
}

export async function github(repository: Repository, settings: Settings) {
  const { git } = repository;
  const forge = await forgeStandIn();
  const mergeCommit = () => {
    const tree = git('merge-tree', '--write-tree', 'main', 'edit');
    return git('commit-tree', tree, '-p', 'main', '-p', 'edit', '-m', 'merge');
  };

  async function run({ event, from, approve }: Trigger): Promise<Run> {
    const [tip, before] = git('rev-parse', 'main', 'main~1').split('\n');
    const sha = event === 'request' || event === 'queue' ? mergeCommit() : tip;
    const names = { request: 'pull_request', queue: 'merge_group', push: 'push', hand: 'workflow_dispatch' };
    const refs = { request: 'refs/pull/7/merge', queue: 'refs/heads/gh-readonly-queue/main/pr-7' };
    const head = { repo: { full_name: from === 'fork' ? 'other/kafka' : 'team/kafka' } };
    const context = {
      event_name: names[event] ?? event,
      ref: refs[event] ?? 'refs/heads/main',
      repository: 'team/kafka',
      actor: from === 'dependabot' ? 'dependabot[bot]' : 'ada',
      event: event === 'request' ? { pull_request: { head } } : {},
    };
    const workflow = parse(git('show', `${sha}:.github/workflows/kafka.yml`));
    if (!(context.event_name in workflow.on)) return finished({});
    const artifacts = new Map<string, string>();
    const ended: Record<string, { result: string; outputs?: Values; isClean: boolean }> = {};
    const jobs: Run['jobs'] = {};

    for (const [name, job] of Object.entries<ReturnType<typeof parse>>(workflow.jobs)) {
      const needs = Object.fromEntries([job.needs ?? []].flat().map((other) => [other, ended[other]]));
      const condition = job.if.replace(EXPRESSION, '$1');
      // Without a status function, any job on the way here that failed or was skipped skips this one.
      const isClean = Object.values<{ isClean: boolean }>(needs).every((other) => other.isClean);
      ended[name] = { result: 'skipped', isClean: false };
      if (!(isClean || condition.includes('cancelled()')) || !truthy(evaluate(condition, { github: context, needs })))
        continue;
      if (job.environment) await approve?.(job.environment, jobs);
      const secrets = from ? {} : { ...settings.shared, ...settings.environments[job.environment] };
      const scope = {
        github: context,
        needs,
        secrets,
        vars: settings.shared,
        runner: { temp: tempFolder() },
        steps: {},
      };
      let cwd = '';
      jobs[name] = { passed: true, log: '' };
      for (const step of job.steps) {
        const inputs = expand(step.with, scope);
        if (step.uses.startsWith('actions/checkout@')) cwd = checkOut(repository, inputs.ref ?? sha);
        else if (step.uses.startsWith('actions/upload-artifact@')) {
          // Each upload has a folder of its own, which serves as its id.
          artifacts.set(inputs.name, copyMatches(inputs.path, tempFolder()));
          scope.steps[step.id] = { outputs: { 'artifact-id': artifacts.get(inputs.name) } };
        } else if (step.uses.startsWith('actions/download-artifact@')) {
          for (const [artifact, folder] of artifacts) {
            const isWanted = inputs.pattern ? picomatch(inputs.pattern)(artifact) : inputs['artifact-ids'] === folder;
            if (isWanted) cpSync(folder, inputs.path, { recursive: true });
          }
        } else {
          const { status, log, outputs } = await runAction({
            cwd,
            api: forge.url,
            inputs,
            pull: event === 'request' ? { base: tip, merge: sha } : undefined,
            queuedOn: event === 'queue' ? tip : undefined,
            before: event === 'push' ? before : undefined,
            env: { GITHUB_REF: context.ref, GITHUB_ACTOR: context.actor, ...expand(step.env, scope) },
          });
          scope.steps[step.id] = { outputs };
          jobs[name] = { passed: status === 0, log };
          if (status !== 0) break;
        }
      }
      const { passed } = jobs[name];
      const outputs = expand(job.outputs, scope);
      ended[name] = { result: passed ? 'success' : 'failure', outputs, isClean: isClean && passed };
    }
    return finished(jobs);
  }
  return { forge, run };
}

/** Knows the comparisons that the jobs use, joined by &&. */
function holds(condition: string, variables: Values) {
  return condition.split(' && ').every((comparison) => {
    const [left, operator, right] = comparison.split(' ');
    const value = (word: string) => (word.startsWith('$') ? variables[word.slice(1)] : word.slice(1, -1));
    return operator === '=~' ? new RegExp(value(right)).test(value(left)) : value(left) === value(right);
  });
}

export async function gitlab(repository: Repository, settings: Settings, pipelines: 'request' | 'branch' = 'request') {
  const { git } = repository;
  const forge = await forgeStandIn('gitlab');
  const installing = kplanSource().env;
  const ofRequest = (source: string): Values =>
    pipelines === 'branch'
      ? { CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'edit', CI_OPEN_MERGE_REQUESTS: 'team/kafka!7' }
      : {
          CI_PIPELINE_SOURCE: 'merge_request_event',
          CI_MERGE_REQUEST_IID: '7',
          CI_MERGE_REQUEST_PROJECT_PATH: 'team/kafka',
          CI_MERGE_REQUEST_SOURCE_PROJECT_PATH: source,
          CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
          CI_MERGE_REQUEST_DIFF_BASE_SHA: git('merge-base', 'main', 'edit'),
        };

  async function run({ event, from, approve }: Trigger): Promise<Run> {
    const sha = git('rev-parse', event === 'request' ? 'edit' : 'main');
    const project = from ? 'other/kafka' : 'team/kafka';
    const pipeline = {
      CI_SERVER_URL: forge.url,
      CI_API_V4_URL: forge.url,
      CI_DEFAULT_BRANCH: 'main',
      CI_PROJECT_PATH: project,
      ...(event === 'request'
        ? ofRequest(project)
        : {
            CI_PIPELINE_SOURCE: event === 'hand' ? 'web' : event,
            CI_COMMIT_BRANCH: 'main',
            CI_COMMIT_BEFORE_SHA: event === 'push' ? git('rev-parse', 'main~1') : '0'.repeat(40),
          }),
      ...(!from && { KPLAN_GITLAB_TOKEN: 't0ken', ...settings.shared }),
    };
    const file = parse(git('show', `${sha}:.gitlab/kplan.yml`));
    const extended = (name: string) => ({ ...(file[name].extends && extended(file[name].extends)), ...file[name] });
    const artifacts = new Map<string, string>();
    const jobs: Run['jobs'] = {};

    for (const name of Object.keys(file).filter((key) => !key.startsWith('.'))) {
      const job = extended(name);
      const rule = job.rules ? job.rules.find((each) => holds(each.if, pipeline)) : {};
      const needs: string[] = job.needs ?? [];
      if (!rule || !needs.every((other) => artifacts.has(other))) continue;
      if (rule.when === 'manual') await approve?.(job.environment, jobs);
      const cwd = checkOut(repository, sha);
      for (const other of needs) cpSync(artifacts.get(other) as string, cwd, { recursive: true });
      const own = { ...settings.environments[job.environment], CI_PROJECT_DIR: cwd, TMPDIR: tempFolder() };
      const env = { ...job.variables, ...pipeline, ...installing, ...own };
      const script = [...job.before_script, ...job.script].join('\n');
      const { status, stdout, stderr } = await start('bash', ['-eo', 'pipefail', '-c', script], { cwd, env }).result;
      const report = job.artifacts?.reports?.codequality;
      const quality = report && JSON.parse(readFileSync(join(cwd, report), 'utf8'));
      const short = name.replace('kafka-', '').replace('review', event === 'request' ? 'plan' : 'baseline');
      jobs[short] = { passed: status === 0, log: stdout + stderr, quality };
      if (status !== 0) continue;
      const kept = tempFolder();
      for (const path of job.artifacts?.paths ?? []) copyMatches(join(cwd, path), join(kept, dirname(path)));
      artifacts.set(name, kept);
    }
    return finished(jobs);
  }
  return { forge, run };
}
