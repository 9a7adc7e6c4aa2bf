// `kplan ci`: what the GitLab jobs run. GitLab's own variables say what the pipeline is for.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CODE_QUALITY_FILE, PLANS_FOLDER } from '../ci/gitlab-jobs.ts';
import { PROPERTIES_FILE } from '../ci/index.ts';
import { keepComment, type Thread } from '../ci/job/comment.ts';
import { failure, type Job, type JobResult, logOf, markdownOf, passOnSignals } from '../ci/job/job.ts';
import { fetchTip } from '../ci/job/promotion.ts';
import { runJob } from '../ci/job/run.ts';
import { fail } from '../core/finding.ts';
import { commitOf } from '../project/git-sources.ts';
import { tryGit } from '../project/try-git.ts';
import { render } from '../render/index.ts';
import type { SharedFlags } from './flags.ts';
import { binFolder } from './installation.ts';
import { requireFormat, say } from './output.ts';

interface MergeRequest {
  /** The path of the project that it would be merged into. */
  readonly project: string;
  readonly iid: string;
  readonly isFromFork: boolean;
}

const { env } = process;

/** A branch pipeline knows its merge requests only as `group/project!7,…`. */
function mergeRequest(): MergeRequest | undefined {
  const [openIn, openIid] = env.CI_OPEN_MERGE_REQUESTS?.split(',')[0]?.split('!') ?? [];
  const project = env.CI_MERGE_REQUEST_PROJECT_PATH || openIn;
  const iid = env.CI_MERGE_REQUEST_IID || openIid;
  const source = env.CI_MERGE_REQUEST_SOURCE_PROJECT_PATH || env.CI_PROJECT_PATH;
  return project && iid ? { project, iid, isFromFork: source !== project } : undefined;
}

function threadOf({ project, iid }: MergeRequest): Thread {
  const comments = `/projects/${encodeURIComponent(project)}/merge_requests/${iid}/notes`;
  return {
    service: 'GitLab',
    api: env.CI_API_V4_URL,
    token: env.KPLAN_GITLAB_TOKEN,
    comments,
    edit: (id) => ['PUT', `${comments}/${id}`],
    hint: 'Set KPLAN_GITLAB_TOKEN to an access token with the scope api. The job token cannot comment',
  };
}

/** GitLab checks out the branch as it is, whose plan would undo all that was merged since it began. Gives the base. */
function mergeTarget(target: string): string {
  const tip = fetchTip(target);
  const identity = ['-c', 'user.name=kplan', '-c', 'user.email=kplan@localhost'];
  if (tryGit(...identity, 'merge', '--no-edit', tip) === undefined)
    fail('git', `This branch cannot be merged with ${target}`, { hint: 'Resolve the conflicts, and push again' });
  return tip;
}

async function planOfRequest(job: Job, request: MergeRequest | undefined): Promise<JobResult> {
  const target = env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME || env.CI_DEFAULT_BRANCH || 'main';
  if (!request?.isFromFork) return runJob({ ...job, base: mergeTarget(target), keepDrift: true, skipBlocked: true });
  // A fork gets no variables, so its files are compared without a cluster.
  const base = env.CI_MERGE_REQUEST_DIFF_BASE_SHA || tryGit('merge-base', 'HEAD', fetchTip(target));
  return runJob({ ...job, command: 'diff', base });
}

async function review(job: Job, top: string): Promise<JobResult | undefined> {
  const report = join(top, CODE_QUALITY_FILE);
  // A merge request shows what its report adds to that of the default branch, and nothing if that has none.
  writeFileSync(report, '[]\n');
  if (env.CI_COMMIT_TAG || env.CI_COMMIT_BRANCH === env.CI_DEFAULT_BRANCH) return undefined;
  const request = mergeRequest();
  const root = tryGit('rev-parse', '--show-prefix');
  const outcome = await planOfRequest(job, request).catch(failure);
  writeFileSync(report, await render(outcome.plans, { format: 'gitlab', color: false, root }));
  const subject = [root, job.paths, job.cluster, job.args];
  const warning = request && (await keepComment(threadOf(request), subject, await markdownOf(outcome)));
  for (const { message, hint } of warning?.findings ?? []) say(`${message}. ${hint}`);
  return outcome;
}

/** A push leaves drift alone. A run by hand reverts it. */
function promotionChoices(): Pick<Job, 'base' | 'keepDrift'> {
  if (env.CI_PIPELINE_SOURCE !== 'push') return { keepDrift: false };
  // It tells drift only until the journal has an apply of these files. A force-push may have left it behind.
  const before = env.CI_COMMIT_BEFORE_SHA ?? '';
  return { base: /^0+$/.test(before) ? before : commitOf(before), keepDrift: true };
}

export async function ciCommand(
  step: 'review' | Exclude<Job['command'], 'diff'>,
  paths: string[],
  flags: SharedFlags,
): Promise<number> {
  requireFormat('ci', flags);
  const top = env.CI_PROJECT_DIR;
  if (!top) fail('usage', 'kplan ci runs only in a GitLab job', { hint: '"kplan init --ci gitlab" writes those jobs' });
  const [cluster = '*', another] = flags.cluster ?? [];
  if (another !== undefined) fail('usage', 'kplan ci takes one --cluster', { hint: 'A glob stands for several' });
  passOnSignals();
  const job: Job = {
    command: step === 'review' ? 'plan' : step,
    paths,
    cluster,
    bootstrapServer: flags.bootstrapServer?.join(','),
    keepDrift: false,
    skipBlocked: false,
    args: [
      ...Object.entries(flags.var ?? {}).map(([name, value]) => `--var=${name}=${value}`),
      ...(flags.timeout === undefined ? [] : [`--timeout=${flags.timeout}ms`]),
      ...(flags.journal === false ? ['--no-journal'] : []),
      ...(flags.verbose ? ['--verbose'] : []),
    ],
    branch: env.CI_COMMIT_BRANCH,
    bin: binFolder(),
    env: { ...env, KPLAN_GITLAB_TOKEN: undefined, KPLAN_CLUSTER: undefined },
    commandConfig: (own) => flags.commandConfig ?? (own[PROPERTIES_FILE] || undefined),
  };
  const outcome = await (step === 'review'
    ? review(job, top)
    : runJob({ ...job, plans: join(top, PLANS_FOLDER), ...(step === 'plan' && promotionChoices()) }));
  if (!outcome) return 0;
  const asJson = flags.format === 'json';
  process.stdout.write(
    await (asJson ? render(outcome.plans, { format: 'json', color: false }) : logOf(outcome, 'text')),
  );
  return outcome.status;
}
