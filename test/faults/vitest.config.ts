import { basename } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { MINUTES } from './settings.ts';

/**
 * The files that mostly wait come first, and those that keep the cores busy last. So the tests that watch a clock
 * are not starved, and the random rounds take whatever time is left.
 */
const ORDER = 'mishaps lock races connectors estate sweep upgrade defect outages groups fuzz zookeeper rounds';

const rank = ({ moduleId }: TestSpecification) => ORDER.split(' ').indexOf(basename(moduleId, '.test.ts'));

class InOrder extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return files.toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/faults/*.test.ts'],
    setupFiles: 'test/support/each-file.ts',
    maxWorkers: 3,
    sequence: { sequencer: InOrder },
    testTimeout: (MINUTES + 10) * 60_000,
    hookTimeout: 600_000,
    reporters: 'verbose',
  },
});
