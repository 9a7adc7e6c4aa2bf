import type { Check } from '../model/check.ts';
import type { RiskCheck } from '../model/risk.ts';
import { checkAccessLoss } from './access-loss.ts';
import { riskToAvailability } from './availability.ts';
import { riskOfCuts } from './data-loss.ts';
import { riskOfDeletion } from './deletion.ts';
import { checkLockout } from './lockout.ts';
import { riskOfGrowth } from './partitions.ts';
import { checkProducers } from './producers.ts';
import { checkUnseenTopics } from './unseen-topics.ts';

/** What the changes would cost, as far as the state alone tells. */
export const COST_CHECKS: readonly Check[] = [checkUnseenTopics, checkProducers, checkAccessLoss, checkLockout];

/** What the changes would cost, where a topic must be measured first. */
export const RISK_CHECKS: readonly RiskCheck[] = [riskOfDeletion, riskOfCuts, riskOfGrowth, riskToAvailability];
