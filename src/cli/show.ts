import { fail, KplanError, warning } from '../core/finding.ts';
import type { Finding } from '../core/plan.ts';
import type { Project } from '../project/project.ts';
import { questionOf, type ShowChoices } from '../project/show.ts';
import { json } from '../render/index.ts';
import { colored, plain } from '../render/paint.ts';
import { renderShown, renderShownMarkdown } from '../render/show.ts';
import { choosesCluster, type SharedFlags } from './flags.ts';
import { requireFormat, usesColor } from './output.ts';
import { onCluster, openProject, readPathsIfAny } from './session.ts';

type ShowFlags = SharedFlags & ShowChoices & Readonly<Record<string, unknown>>;

interface Opened {
  /** Whose login is used. */
  readonly login: Project;
  /** Whose owners and labels are shown. */
  readonly files: Project;
  readonly findings: Finding[];
}

/** Given only an address, the files that happen to be here neither give the login nor stand in the way. */
async function open(paths: string[], flags: ShowFlags): Promise<Opened> {
  const openFiles = async (): Promise<Project> => openProject(await readPathsIfAny(paths), flags);
  const bare =
    flags.bootstrapServer && !choosesCluster(flags) && paths.length === 0 ? await openProject([], flags) : undefined;
  try {
    const files = await openFiles();
    return { login: bare ?? files, files, findings: [] };
  } catch (cause) {
    if (!bare || flags.by !== undefined || !(cause instanceof KplanError)) throw cause;
    const [{ message, hint, source }] = cause.findings as [Finding];
    const left = warning('usage', `Owners, descriptions and labels are left out. ${message}`, { hint, source });
    return { login: bare, files: bare, findings: [left] };
  }
}

export async function showCommand(name: string | undefined, paths: string[], flags: ShowFlags): Promise<number> {
  if (typeof flags.plan === 'string') return (await import('./show-plan.ts')).showPlan(flags.plan, name, flags);
  const { format } = flags;
  requireFormat('show', flags, 'markdown');
  const ask = await questionOf(name, flags, (plural) => flags[plural] === true);
  const { login, files, findings } = await open(paths, flags);
  if (flags.by !== undefined && files.declaration.sources.length === 0) {
    fail('usage', '--by takes owners and labels from the files, and there is no kafka.yaml or kafka/ here', {
      hint: "Name the files, as in kplan show '*' teams/ --by owner",
    });
  }
  const answer = await onCluster(login, flags, (cluster) =>
    ask(cluster, { ...files.desired, cluster: login.desired.cluster }),
  );
  answer.shown.findings.push(...findings);
  if (format === 'json') process.stdout.write(json(answer.shown));
  else if (format === 'markdown') process.stdout.write(renderShownMarkdown(answer));
  else process.stdout.write(renderShown(answer, usesColor(flags) ? colored : plain));
  return 0;
}
