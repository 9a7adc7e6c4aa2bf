// The step of action.yml. It runs a job, and draws the log, the summary, the outputs and the comment from its plans.
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../files/secrets.ts';
import { tryGit } from '../../project/try-git.ts';
import { annotations } from '../../render/annotations.ts';
import { renderWorkflowCommands } from '../../render/github.ts';
import { render } from '../../render/index.ts';
import { PROPERTIES_TEXT } from '../index.ts';
import { keepComment } from '../job/comment.ts';
import { failure, type JobResult, logOf, markdownOf, passOnSignals } from '../job/job.ts';
import { runJob } from '../job/run.ts';
import { findBase } from './base.ts';
import { type Event, pullRequestThread, readEvent } from './github.ts';
import { type Inputs, takeInputs } from './inputs.ts';

/** The commands take a login as a file, which lasts only as long as they run. */
async function runWithLogins(inputs: Inputs, event: Event, folder: string): Promise<JobResult> {
  const logins = mkdtempSync(join(folder, 'logins-'));
  let files = 0;
  const commandConfig = (env: Environment): string | undefined => {
    const properties = inputs.clientProperties ?? env[PROPERTIES_TEXT];
    if (!properties) return undefined;
    const file = join(logins, `client-${++files}.properties`);
    writeFileSync(file, `${properties}\n`, { mode: 0o600 });
    return file;
  };
  const { GITHUB_ACTION_PATH = '', GITHUB_REF = '' } = process.env;
  try {
    return await runJob({
      ...inputs,
      base: findBase(inputs, event),
      branch: /^refs\/heads\/(.+)/.exec(GITHUB_REF)?.[1],
      bin: join(GITHUB_ACTION_PATH, 'bin'),
      env: { ...process.env, ...inputs.secrets },
      commandConfig,
    });
  } finally {
    rmSync(logins, { recursive: true });
  }
}

function appendTo(variable: string, content: string): void {
  const file = process.env[variable];
  if (file) appendFileSync(file, content);
}

async function writeLog(outcome: JobResult): Promise<void> {
  process.stdout.write(await logOf(outcome, 'github', tryGit('rev-parse', '--show-prefix')));
}

/** One comment for each thing that a workflow plans, so that its jobs do not overwrite each other. */
function commentSubject({ command, workingDirectory, paths, cluster, bootstrapServer, args }: Inputs): unknown {
  const stage = command === 'diff' ? 'plan' : command;
  return [stage, workingDirectory, paths, cluster ?? process.env.KPLAN_CLUSTER, bootstrapServer, args];
}

async function runStep(): Promise<number> {
  passOnSignals();
  const inputs = takeInputs();
  // GitHub masks the lines of a secret, but not the values within them.
  for (const value of Object.values(inputs.secrets))
    process.stdout.write(`::add-mask::${value.replaceAll('%', '%25')}\n`);
  const event = readEvent();
  const folder = mkdtempSync(join(process.env.RUNNER_TEMP ?? tmpdir(), 'kplan-'));
  const outcome = await runWithLogins(inputs, event, folder).catch(failure);
  const { plans, status, needsApply = false } = outcome;

  await writeLog(outcome);
  const json = join(folder, 'result.json');
  writeFileSync(json, await render(plans, { format: 'json', color: false }));
  const changes = plans.some((plan) => plan.changes.length > 0);
  appendTo('GITHUB_OUTPUT', `changes=${changes}\napply=${needsApply}\njson=${json}\n`);
  const markdown = await markdownOf(outcome);
  appendTo('GITHUB_STEP_SUMMARY', markdown);
  if (event.pull_request && inputs.comment) {
    const thread = pullRequestThread(event.pull_request.number, inputs.githubToken);
    const warning = await keepComment(thread, commentSubject(inputs), markdown);
    if (warning) process.stdout.write(renderWorkflowCommands(annotations([warning], '')));
  }
  return status;
}

runStep().then(
  (status) => {
    process.exitCode = status;
  },
  (cause: unknown) => {
    process.exitCode = 1;
    return writeLog(failure(cause));
  },
);
