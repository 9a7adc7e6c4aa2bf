import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import schema from '../../schemas/file.schema.json' with { type: 'json' };
import { githubSettings, githubWorkflow } from '../ci/github-workflow.ts';
import { GITLAB_INCLUDE, GITLAB_JOBS_FILE, GITLAB_PIPELINE, gitlabJobs, gitlabSettings } from '../ci/gitlab-jobs.ts';
import { type Checkout, SCHEMA_COPY, STARTER } from '../ci/index.ts';
import { PLACEHOLDER, parseRepository, type Repository } from '../ci/repository.ts';
import { type Stage, stagesOf } from '../ci/stages.ts';
import { fail, KplanError } from '../core/finding.ts';
import { refuses } from '../core/plan.ts';
import { listOf } from '../core/words.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { DEFAULT_PATHS } from '../files/sources.ts';
import { tryGit } from '../project/try-git.ts';
import { printable } from '../render/printable.ts';
import type { SharedFlags } from './flags.ts';
import { installedFrom } from './installation.ts';
import { printResult, requireFormat } from './output.ts';
import { readPathsIfAny } from './session.ts';
import { writeFolder } from './write-folder.ts';

export interface InitFlags extends SharedFlags {
  readonly ci: 'github' | 'gitlab' | 'none';
  readonly repository?: string;
}

const SERVICES = {
  github: {
    path: '.github/workflows/kafka.yml',
    write: githubWorkflow,
    settings: githubSettings,
    first: "Set these in the repository's settings, then open a pull request:",
    last: 'Limit each environment to that branch, or a pull request can take its secrets.\nWithout required reviewers, it applies without asking.',
  },
  gitlab: {
    path: GITLAB_JOBS_FILE,
    write: gitlabJobs,
    settings: gitlabSettings,
    first: "Set these among the project's CI/CD variables:",
    last: 'For comments, set KPLAN_GITLAB_TOKEN to an access token with the scope api. For drift, add a nightly schedule.',
  },
};

/** What init did: the files for a program, and all of it in words. */
interface Scaffolding {
  readonly created: string[];
  readonly kept: string[];
  say(text: string): void;
}

function chooseRepository(flags: InitFlags): Repository {
  const repository = parseRepository(flags.repository ?? installedFrom() ?? '');
  if (repository && (flags.ci !== 'github' || repository.slug)) return repository;
  if (flags.repository === undefined) return PLACEHOLDER;
  const wanted =
    flags.ci === 'github' ? 'OWNER/NAME@REF on GitHub' : 'OWNER/NAME@REF on GitHub, or a git address with #REF';
  return fail('usage', `--repository must be ${wanted}`, { hint: 'Name the repository that holds kplan itself' });
}

function defaultBranch(): string {
  const remote = tryGit('symbolic-ref', '--short', 'refs/remotes/origin/HEAD')?.replace(/^origin\//, '');
  // Not the current branch, which may be a feature's: whatever is pushed to this one gets applied.
  return (
    remote ?? (tryGit('branch', '--list', 'main', 'master', '--format=%(refname:short)')?.split('\n')[0] || 'main')
  );
}

function keep(path: string, { kept, say }: Scaffolding): void {
  kept.push(path);
  say(`Kept     ${path}, which exists`);
}

/** False if something is there already. */
function create(path: string, content: string, outcome: Scaffolding): boolean {
  if (lstatSync(path, { throwIfNoEntry: false })) {
    keep(path, outcome);
    return false;
  }
  writeFolder(dirname(path), new Map([[basename(path), content]]));
  outcome.created.push(path);
  outcome.say(`Created  ${path}`);
  return true;
}

function createStarter(outcome: Scaffolding): void {
  // A new kafka.yaml would hide the existing files from every command.
  const existing = DEFAULT_PATHS.find((path) => existsSync(path));
  if (existing) keep(existing, outcome);
  else create('kafka.yaml', STARTER, outcome);
  create(SCHEMA_COPY, `${JSON.stringify(schema, null, 2)}\n`, outcome);
}

/** Files that cannot tell their clusters stop the run before it writes anything. */
async function readStages(): Promise<Stage[]> {
  const declaration = parseDeclaration(await readPathsIfAny([]));
  if (declaration.findings.some(refuses)) throw new KplanError(declaration.findings);
  return stagesOf(declaration);
}

function sayWhatToSet(ci: keyof typeof SERVICES, { branch, stages }: Checkout, { say }: Scaffolding): void {
  const { settings, first, last } = SERVICES[ci];
  const width = Math.max(...stages.flatMap(settings).map(([name]) => name.length));
  say(`\nPushes to ${ci === 'github' ? printable(branch) : 'the default branch'} will be applied. ${first}`);
  for (const stage of stages) {
    const after = stage.earlier.length > 0 ? `, after ${listOf(stage.earlier.map(({ name }) => `${name}`))}` : '';
    if (stages.length > 1) say(printable(`For ${stage.name}${after}:`));
    for (const [name, meaning] of settings(stage)) say(`  ${name.padEnd(width)}  ${meaning}`);
  }
  say(last);
}

function createWorkflow(
  ci: keyof typeof SERVICES,
  repository: Repository,
  stages: Stage[],
  outcome: Scaffolding,
): void {
  const { say } = outcome;
  const top = tryGit('rev-parse', '--show-cdup') ?? '';
  const folder = (tryGit('rev-parse', '--show-prefix') ?? '').replace(/\/$/, '');
  const checkout: Checkout = { repository, branch: defaultBranch(), folder, stages };
  const path = join(top, SERVICES[ci].path);
  if (!create(path, SERVICES[ci].write(checkout), outcome)) return;
  if (ci === 'gitlab' && !create(join(top, '.gitlab-ci.yml'), GITLAB_PIPELINE, outcome)) {
    say(`\nAdd this to .gitlab-ci.yml:\n${GITLAB_INCLUDE.trimEnd().replace(/^/gm, '  ')}`);
    say('If its jobs run on merge requests by `rules` of their own, give the job kafka-review those too.');
  }
  if (repository === PLACEHOLDER) {
    say(`\nIn ${path}, replace ${PLACEHOLDER.slug} with the repository that holds kplan.`);
  }
  sayWhatToSet(ci, checkout, outcome);
}

export async function initCommand(flags: InitFlags): Promise<void> {
  requireFormat('init', flags);
  const repository = chooseRepository(flags);
  const stream = flags.format === 'json' ? process.stderr : process.stdout;
  const outcome: Scaffolding = { created: [], kept: [], say: (text) => stream.write(`${text}\n`) };
  const stages = flags.ci === 'none' ? [] : await readStages();
  createStarter(outcome);
  if (flags.ci !== 'none') createWorkflow(flags.ci, repository, stages, outcome);
  outcome.say(
    '\nTo try it locally, run `kplan sandbox start`, then `kplan -b ADDRESS` with the address that it prints.',
  );
  printResult('init', flags, { created: outcome.created, kept: outcome.kept });
}
