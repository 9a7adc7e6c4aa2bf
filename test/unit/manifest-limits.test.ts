import { describe, expect, it } from 'vitest';
import { kplan, tempFolder } from '../support/index.ts';
import { declare } from './declare.ts';

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');
const ninefold = (index: number) => `*a${index}, `.repeat(9);

describe('input past a limit is refused within a 256 MB heap', () => {
  it.each([
    ['size', () => `# ${'x'.repeat(32 * 1024 * 1024)}`, '32 MiB'],
    ['entries', () => `x-a: [${'a,'.repeat(15_000_000)}]`, '2,000,000 keys'],
    ['flow nesting', () => `x-a: ${'['.repeat(1_000_000)}`, '64 levels'],
    ['block nesting', () => `x-a:\n${'- '.repeat(1_000_000)}a`, '64 levels'],
    [
      'nesting through aliases',
      () => `x-0: &a0 a\n${lines(100, (n) => `x-${n + 1}: &a${n + 1} [*a${n}]`)}`,
      '64 levels',
    ],
    [
      'aliases of aliases',
      () => `x-0: &a0 a\n${lines(30, (n) => `x-${n + 1}: &a${n + 1} [${ninefold(n)}]`)}`,
      'aliases',
    ],
    [
      'merges',
      () => `x-a: &a\n${lines(20_000, (n) => `  k${n}: v`)}\nx-b:\n${lines(20_000, () => '- {<<: *a}')}`,
      'aliases',
    ],
    ['aliases of long text', () => `x-a: &a ${'x'.repeat(1_000_000)}\nx-b: [${'*a,'.repeat(100_000)}]`, 'aliases'],
    ['repeated keys', () => lines(100_000, () => 'topics:'), '1,000 faults'],
    ['unknown fields', () => `topics:\n${lines(50_000, (n) => `  t${n}: {nope: 1}`)}`, '1,000 faults'],
  ])('%s', async (_, text, message) => {
    const cwd = tempFolder({ 'kafka.yaml': text() });
    const result = await kplan(['validate', '--format', 'json'], {
      cwd,
      env: { NODE_OPTIONS: '--max-old-space-size=256' },
    });
    expect(result).toMatchObject({ status: 1, stderr: '' });
    expect(result.json.findings.filter(({ code }) => code === 'limit')).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});

it('resolves 100,000 topics that share an anchor', async () => {
  const text = `x-a: &a {partitions: 2, config: {retention.ms: 1d}}\ntopics:\n${lines(100_000, (n) => `  t${n}: {<<: *a}`)}`;
  const { desired, findings } = await declare(text);
  expect(findings).toEqual([]);
  expect(desired.topics.size).toBe(100_000);
  expect(desired.topics.get('t99999')?.config.get('retention.ms')?.value).toBe('86400000');
});
