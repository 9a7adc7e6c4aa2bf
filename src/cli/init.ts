import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import schema from '../../schemas/file.schema.json' with { type: 'json' };
import { type Project, SCHEMA_COPY, STARTER } from '../emit/init.ts';
import { githubWorkflow } from '../emit/init-github.ts';
import { GITLAB_INCLUDE, GITLAB_JOBS_FILE, gitlabJobs } from '../emit/init-gitlab.ts';
import { PLACEHOLDER, parseRepository, type Repository } from '../emit/init-repository.ts';
import { fail } from '../model/finding.ts';
import { printable } from '../render/index.ts';
import { tryGit } from './try-git.ts';
import { writeFolder } from './write-folder.ts';

export interface InitFlags {
  readonly ci: 'github' | 'gitlab' | 'none';
  readonly repository?: string;
}

const DECLARATIONS = ['kafka.yaml', 'kafka.yml', 'kafka'];

const NEXT_STEPS = {
  github: `Set these in the repository's settings, then open a pull request:
  KAFKA_BOOTSTRAP_SERVERS  variable: the cluster's address
  KAFKA_READ_PROPERTIES    secret: client properties with a login that can only read
  KAFKA_WRITE_PROPERTIES   secret of the environment "kafka": a login that can write`,
  gitlab: `Set the variables that ${GITLAB_JOBS_FILE} lists at its top, and add a nightly pipeline schedule.`,
};

function say(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** The origin of this checkout, or the git address that npm installed it from. */
function installedFrom(): string | undefined {
  const home = join(realpathSync(process.argv[1] ?? '.'), '..', '..');
  if (existsSync(join(home, '.git'))) return tryGit('-C', home, 'remote', 'get-url', 'origin');
  const lock = join(home, '..', '.package-lock.json');
  if (!existsSync(lock)) return undefined;
  const resolved: string | undefined = JSON.parse(readFileSync(lock, 'utf8')).packages?.['node_modules/kplan']
    ?.resolved;
  return resolved?.startsWith('git+') ? resolved : undefined;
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

/** False if something is there already. */
function create(path: string, content: string): boolean {
  if (lstatSync(path, { throwIfNoEntry: false })) {
    say(`Kept     ${path}, which exists`);
    return false;
  }
  writeFolder(dirname(path), new Map([[basename(path), content]]));
  say(`Created  ${path}`);
  return true;
}

function createStarter(): void {
  // A new kafka.yaml would hide an existing kafka/ folder from every command.
  const existing = DECLARATIONS.find((path) => existsSync(path));
  if (existing) say(`Kept     ${existing}, which exists`);
  else create('kafka.yaml', STARTER);
  create(SCHEMA_COPY, `${JSON.stringify(schema, null, 2)}\n`);
}

function createWorkflow(ci: 'github' | 'gitlab', repository: Repository): void {
  const top = tryGit('rev-parse', '--show-cdup') ?? '';
  const folder = (tryGit('rev-parse', '--show-prefix') ?? '').replace(/\/$/, '');
  const project: Project = { repository, branch: defaultBranch(), folder };
  const path = join(top, ci === 'github' ? '.github/workflows/kafka.yml' : GITLAB_JOBS_FILE);
  if (!create(path, ci === 'github' ? githubWorkflow(project) : gitlabJobs(project))) return;
  if (ci === 'gitlab' && !create(join(top, '.gitlab-ci.yml'), GITLAB_INCLUDE)) {
    say(`\nAdd this to .gitlab-ci.yml:\n${GITLAB_INCLUDE.trimEnd().replace(/^/gm, '  ')}`);
  }
  if (repository === PLACEHOLDER) {
    say(`\nIn ${path}, replace ${PLACEHOLDER.slug} with the repository that holds kplan.`);
  }
  if (ci === 'github') say(`\nPushes to ${printable(project.branch)} will be applied.`);
  say(`${ci === 'gitlab' ? '\n' : ''}${NEXT_STEPS[ci]}`);
}

export async function initCommand(flags: InitFlags): Promise<void> {
  const repository = chooseRepository(flags);
  createStarter();
  if (flags.ci !== 'none') createWorkflow(flags.ci, repository);
  say('\nTo try it locally, run `kplan sandbox start`, then `kplan -b ADDRESS` with the address that it prints.');
}
