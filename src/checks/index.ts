import type { Check } from '../model/check.ts';
import type { RiskCheck } from '../model/risk.ts';
import { checkAccessLoss } from './access-loss.ts';
import { riskToAvailability } from './availability.ts';
import { riskOfCuts } from './data-loss.ts';
import { riskOfDeletion } from './deletion.ts';
import { checkLockout } from './lockout.ts';
import { checkMinIsr } from './min-isr.ts';
import { checkDeclaredNames, checkNewNames } from './names.ts';
import { checkNaming } from './naming.ts';
import { checkPartitionDecrease, riskOfGrowth } from './partitions.ts';
import { checkPolicy } from './policy.ts';
import { checkProducers } from './producers.ts';
import { checkPruneHasScope, checkTopicsInScope } from './scope.ts';
import { checkThreadPools } from './thread-pools.ts';
import { checkIgnoredConfig, checkTopicConfig } from './topic-config.ts';
import { checkUnseenTopics } from './unseen-topics.ts';

/** Whether the result is valid. `validate` runs only these. */
export const VALIDITY_CHECKS: readonly Check[] = [
  checkDeclaredNames,
  checkNewNames,
  checkTopicsInScope,
  checkPruneHasScope,
  checkPartitionDecrease,
  checkTopicConfig,
  checkIgnoredConfig,
  checkThreadPools,
  checkMinIsr,
  checkNaming,
  checkPolicy,
];

/** What the changes would cost, as far as the state alone tells. */
export const COST_CHECKS: readonly Check[] = [checkUnseenTopics, checkProducers, checkAccessLoss, checkLockout];

/** What the changes would cost, where a topic must be measured first. */
export const RISK_CHECKS: readonly RiskCheck[] = [riskOfDeletion, riskOfCuts, riskOfGrowth, riskToAvailability];
