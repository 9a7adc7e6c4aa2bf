import { resolve } from 'node:path';
import { fail } from '../core/finding.ts';
import { documentOf, isRefused, type Plan, type Recheck } from '../core/plan.ts';
import { saveFile } from '../files/save-file.ts';
import { planProject, savable, withFiles } from '../project/run.ts';
import type { PlanFlags } from './flags.ts';
import { printPlan, say } from './output.ts';
import { choicesOf, compareClusters, readPaths } from './session.ts';

/** A failure anywhere outweighs changes elsewhere. */
export function planStatus(plans: readonly Plan[], detailed: boolean | undefined): number {
  return plans.some(isRefused) ? 1 : detailed && plans.some(({ changes }) => changes.length > 0) ? 2 : 0;
}

/** A saved plan holds no address and no login, so the flags that gave them are needed again. */
function applyLine(out: string, { bootstrapServer = [], commandConfig }: PlanFlags): string {
  const address = bootstrapServer.length > 0 ? ['-b', bootstrapServer.join(',')] : [];
  const login = commandConfig === undefined ? [] : ['--command-config', commandConfig];
  return ['kapply', '--plan', out, ...address, ...login].join(' ');
}

export async function planCommand(
  paths: string[],
  flags: PlanFlags & { out?: string; detailedExitcode?: boolean },
): Promise<number> {
  const { out } = flags;
  if (out === '-' || out === '') {
    fail('usage', '--out needs the name of a file', { hint: 'To print the plan as JSON, pass --format json' });
  }
  const sources = await readPaths(paths);
  if (out !== undefined && sources.some(({ path }) => path === resolve(out))) {
    fail('usage', `--out would overwrite ${out}, which this plan reads`, {
      hint: 'Choose another name, such as plan.json',
    });
  }
  const choicesFor = await choicesOf(flags, paths);
  const plans = await compareClusters('plan', sources, flags, async (cluster, project) => {
    const choices = await choicesFor(project);
    const planned = await planProject(cluster, project, choices, false);
    if (out === undefined) return planned.plan;
    const saved = await withFiles(savable(planned, project, choices, paths), project);
    const recheck = { ...(saved.recheck as Recheck), ...(await import('./saved-flags.ts')).flagsToSave(flags) };
    return { ...saved, recheck };
  });
  if (out !== undefined) saveFile(out, `${JSON.stringify(documentOf(plans), null, 2)}\n`);
  await printPlan(
    plans.map(({ recheck, ...plan }) => plan),
    flags,
  );
  if (out !== undefined && !plans.some(isRefused)) say(`Saved the plan. To apply it: ${applyLine(out, flags)}`);
  return planStatus(plans, flags.detailedExitcode);
}
