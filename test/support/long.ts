import { test } from 'vitest';

export const IS_LONG = Boolean(process.env.KPLAN_TEST_LONG);

/** A test that would take the suite past ten minutes, and whose neighbours cover its main path. */
export const longTest = test.runIf(IS_LONG);
