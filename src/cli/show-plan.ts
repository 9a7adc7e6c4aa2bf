import { fail } from '../core/finding.ts';
import { readPlans } from '../project/plan-file.ts';
import type { SharedFlags } from './flags.ts';
import { printPlan } from './output.ts';

/** Prints a saved plan, or any other JSON result, as it was then. It reads no other file and asks no cluster. */
export async function showPlan(path: string, name: string | undefined, flags: SharedFlags): Promise<number> {
  if (name !== undefined) fail('usage', `kplan show takes either --plan or a name such as ${name}, not both`);
  await printPlan(readPlans(path, flags), flags);
  return 0;
}
