import assert from 'node:assert/strict';
import { DAY_MS, estate, namesOf, sample } from '../estate.ts';
import { atMost, digits, kplanEntry, ONE_RUN, prints, range, type Scenario } from '../scenario.ts';
import { declare, yaml } from '../tools.ts';

const formats: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, bed }) {
    const { bootstrap } = await bed();
    const cwd = folder({ 'kafka.yaml': yaml(declare(estate(count, { 'max.message.bytes': '1500000' }))) });
    const check = prints(/max\.message\.bytes/);
    // The lower limit is a loss on the topics that hold records.
    const entries = ['text', 'json', 'markdown', 'github', 'gitlab', 'sarif'].map((format) =>
      kplanEntry(format, cwd, ['-b', bootstrap, '--format', format, '--allow', 'refused-writes'], { check }),
    );
    const timings = await race(entries, ONE_RUN);
    return { title: `Plan ${digits(count)} changes, each format`, timings, brief: range(timings) };
  },
};

const loss: Scenario = {
  sizes: ['medium'],
  async run({ count, folder, race, ...context }) {
    const bed = await context.bed();
    const topics = estate(count);
    const records = namesOf(topics).map((topic) => ({ topic, timestamp: Date.now() - 2 * DAY_MS }));
    await bed.kafka.produce(topics[0].name, records);
    for (const { name } of sample(topics)) await bed.kafka.commitOffsets(`reader-of-${name}`, name, { 0: 0 });
    const cwd = folder({
      'kafka.yaml': yaml(declare(topics)),
      'cut.yaml': yaml(declare(estate(count, { 'retention.ms': String(DAY_MS) }))),
    });
    const timings = await race([
      kplanEntry('no change', cwd, ['-b', bed.bootstrap]),
      kplanEntry('cut', cwd, ['-b', bed.bootstrap, 'cut.yaml'], {
        status: 1,
        check: (output) => assert.equal(output.match(/- loss: data-loss/g)?.length, count),
      }),
    ]);
    const [plain, cut] = timings;
    // Twice the plan without changes, and a second.
    const verdicts = [atMost('Cut', cut.ms, 2 * plain.ms + 1000, ' ms', timings)];
    return { title: `Retention cut, ${digits(count)} topics`, timings, verdicts };
  },
};

export const LARGE_PLANS = { formats, loss };
