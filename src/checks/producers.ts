import type { Check } from '../model/check.ts';
import { CONFIG } from '../model/fields.ts';
import { warning } from '../model/finding.ts';
import { hasPolicy, type Shift, shiftsOf } from '../model/retention.ts';
import { touchedTopics } from '../model/touched.ts';
import { shiftWords } from './shift-words.ts';

const HAZARDS = [
  {
    key: 'cleanup.policy',
    code: 'keyless-writes',
    applies: ({ before, after }: Shift): boolean =>
      !hasPolicy(before, 'compact') && hasPolicy(after, 'compact') === true,
    effect: 'makes writes without a key fail',
  },
  {
    key: 'max.message.bytes',
    code: 'message-size',
    applies: ({ before, after }: Shift): boolean => Number(after) < Number(before),
    effect: 'makes writes of larger batches fail',
  },
];

/** Changes after which Kafka refuses writes that it takes now. */
export const checkProducers: Check = (context) =>
  touchedTopics(context).flatMap(({ before, after, keys, about }) =>
    HAZARDS.flatMap(({ key, code, applies, effect }) => {
      const shift = keys.has(key) ? shiftsOf(before, after, key).find(applies) : undefined;
      return shift ? [warning(code, `${shiftWords(shift)} ${effect}`, about(CONFIG + key))] : [];
    }),
  );
