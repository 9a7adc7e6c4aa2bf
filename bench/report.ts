import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/files.ts';
import { chart } from './chart.ts';
import type { Timing } from './race.ts';
import { digits, type Outcome } from './scenario.ts';

export interface Result extends Outcome {
  /** The scenario and the size. */
  id: string;
  besidePeers: boolean;
  /** Hardware, versions and settings. */
  setting: string;
}

const RESULTS = join(ROOT, 'bench/results.jsonl');
const PAGE = join(ROOT, 'docs/performance.md');
const GENERATED = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

export function shown({ outcome, ms }: Timing) {
  return { ok: digits(ms), over: `over ${digits(ms)}`, failed: 'failed' }[outcome];
}

/** Columns from `firstNumber` on are aligned right. */
function table(head: string[], rows: string[][], firstNumber = head.length) {
  const rule = head.map((_, column) => (column < firstNumber ? '---' : '--:'));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function peerTable(results: Result[], cell: (timing: Timing) => string) {
  const tools = [...new Set(results.flatMap(({ timings }) => timings.map(({ label }) => label)))];
  const row = ({ title, timings }: Result) => {
    const cells = new Map(timings.map((timing) => [timing.label, cell(timing)]));
    return [title, ...tools.map((tool) => cells.get(tool) ?? '')];
  };
  return table(['Case', ...tools], results.map(row), 1);
}

export function markdown(results: Result[]) {
  const compared = results.filter(({ besidePeers }) => besidePeers);
  const memory = ({ megabytes }: Timing) => (megabytes ? digits(megabytes) : '');
  const alone = results
    .filter(({ besidePeers }) => !besidePeers)
    .flatMap(({ title, timings }) => timings.map((run, at) => [at ? '' : title, run.label, shown(run), memory(run)]));
  const verdicts = results.flatMap(({ title, verdicts = [] }) =>
    verdicts.map(({ goal, measured, met }, at) => [at ? '' : title, goal, measured, met ? 'met' : '**missed**']),
  );
  return [
    ...new Set(results.map(({ setting }) => setting)),
    ...(compared.length ? ['### Median time in ms', peerTable(compared, shown)] : []),
    ...(compared.length ? ['### Peak memory in MB', peerTable(compared, memory)] : []),
    ...(alone.length ? ['### kplan alone', table(['Case', 'Run', 'ms', 'MB'], alone, 2)] : []),
    ...(verdicts.length ? ['### Targets', table(['Case', 'Target', 'Measured', 'Result'], verdicts)] : []),
  ].join('\n\n');
}

/** Puts fresh results in place of the recorded ones with the same id, and redraws the page and its chart. */
export function record(fresh: Result[], order: string[]) {
  const lines = existsSync(RESULTS) ? readFileSync(RESULTS, 'utf8').trim().split('\n') : [];
  const recorded: Result[] = lines.map((line) => JSON.parse(line));
  const byId = new Map([...recorded, ...fresh].map((result) => [result.id, result]));
  const results = order.flatMap((id) => byId.get(id) ?? []);
  const compared = results.filter(({ besidePeers }) => besidePeers);
  const picture = compared.length ? '![Median times beside the peers](performance.svg)\n\n' : '';
  writeFileSync(RESULTS, results.map((result) => `${JSON.stringify(result)}\n`).join(''));
  if (picture) writeFileSync(join(ROOT, 'docs/performance.svg'), chart(compared, shown));
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(GENERATED, () => `\n${picture}${markdown(results)}\n\n`),
  );
}
