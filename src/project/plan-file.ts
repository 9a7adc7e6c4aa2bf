import { readFileSync, statSync } from 'node:fs';
import { fail } from '../core/finding.ts';
import type { Plan } from '../core/plan.ts';
import type { Selection } from './project.ts';
import { asPlans, parsePlanText, plansFor } from './saved-plan.ts';

const MAX_PLAN_BYTES = 256 * 1024 * 1024;

function readPlanText(path: string): string {
  const hint = 'Pass the file that "kplan --out" saved';
  let bytes: Buffer | undefined;
  try {
    if (statSync(path).size <= MAX_PLAN_BYTES) bytes = readFileSync(path);
  } catch (cause) {
    fail('input', `Cannot read the plan ${path} (${(cause as NodeJS.ErrnoException).code})`, { hint });
  }
  if (!bytes) fail('limit', `${path} is larger than the 256 MiB that a plan may be`, { hint });
  return new TextDecoder().decode(bytes);
}

/** The plans in a saved file, narrowed to the chosen clusters. */
export function readPlans(path: string, { cluster }: Selection = {}): Plan[] {
  return plansFor(asPlans(parsePlanText(readPlanText(path), path), path), cluster, path);
}
