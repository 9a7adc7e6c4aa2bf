import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/files.ts';
import { chart } from './chart.ts';
import type { Timing } from './race.ts';
import { digits, fastest, LIBRARY, type Outcome, shown, type Verdict } from './scenario.ts';
import { peersAmong } from './scenarios/beside-peers.ts';
import { yardstick } from './tools.ts';

export interface Result extends Outcome {
  scenario: string;
  size: string;
  besidePeers: boolean;
  /** Hardware, versions and settings. */
  setting: string;
}

const RESULTS = join(ROOT, 'bench/results.jsonl');
const PAGE = join(ROOT, 'docs/performance.md');
const CHART = join(ROOT, 'docs/performance.svg');
const GENERATED = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

const TARGET = 'Measured (target)';

const table = (head: string[], rows: string[][]) =>
  rows.length ? [[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')] : [];

const withMemory = (timing: Timing) => `${shown(timing)}${timing.megabytes ? ` (${digits(timing.megabytes)})` : ''}`;
const labelled = (timing: Timing) => `${timing.label} ${shown(timing)}`;
const judged = ({ what, measured, target, met }: Verdict) =>
  `${what} ${measured} (${target})${met ? '' : ' **missed**'}`;

const targets = ({ verdicts = [] }: Result) =>
  verdicts
    .filter(({ met }, index) => index === 0 || !met)
    .map(judged)
    .join('<br>');

/** Every figure of a result. The tables show fewer. */
export function inFull({ title, timings, verdicts = [] }: Result) {
  const figures = [...timings.map((timing) => `${timing.label} ${withMemory(timing)}`), ...verdicts.map(judged)];
  return `${title}: ${figures.join('; ')}`;
}

function peerRow(result: Result) {
  const { title, timings } = result;
  const [last, peer] = [timings.find(({ label }) => label === yardstick?.name), fastest(peersAmong(timings))];
  return [title, withMemory(timings[0]), last ? shown(last) : '', peer ? labelled(peer) : '', targets(result)];
}

function featureTable({ title, timings }: Result) {
  const row = (command: Timing) => {
    const library = timings.find(({ label }) => label === command.label + LIBRARY);
    return [command.label, shown(command), library ? shown(library) : ''];
  };
  return table([title, 'Command', 'Library'], timings.filter(({ label }) => !label.endsWith(LIBRARY)).map(row));
}

/** Beside the peers it shows every size, and of other cases only the largest. */
export function markdown(results: Result[]) {
  const compared = results.filter(({ besidePeers }) => besidePeers);
  const largest = new Map(results.filter(({ besidePeers }) => !besidePeers).map((each) => [each.scenario, each]));
  const features = largest.get('features');
  const others = [...largest.values()]
    .filter((each) => each !== features)
    .map((each) => [each.title, each.brief ?? each.timings.map(labelled).join('; '), targets(each)]);
  return [
    ...new Set(results.map(({ setting }) => setting)),
    ...table(['Case', 'kplan', 'Last release', 'Fastest peer', TARGET], compared.map(peerRow)),
    ...table(['Case', 'Time', TARGET], others),
    ...(features ? featureTable(features) : []),
  ].join('\n\n');
}

/** Replaces all recorded results, so that the page never mixes two runs, and redraws the page and its chart. */
export function record(results: Result[]) {
  const compared = results.filter(({ besidePeers }) => besidePeers);
  const picture = compared.length ? '![Median times beside the peers](performance.svg)\n\n' : '';
  writeFileSync(RESULTS, results.map((result) => `${JSON.stringify(result)}\n`).join(''));
  if (picture) writeFileSync(CHART, chart(compared));
  else rmSync(CHART, { force: true });
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(GENERATED, () => `\n${picture}${markdown(results)}\n\n`),
  );
}
