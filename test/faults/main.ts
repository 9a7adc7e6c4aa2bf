// Runs the test files, ends every server that they left, and prints the figures. Arguments go to Vitest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { SERVICES } from '../../src/sandbox/services.ts';
import { useClassArchive } from '../support/class-archive.ts';
import { ROOT } from '../support/files.ts';
import { tableOf } from './figures.ts';
import { MINUTES, SCALE, SEED, SIZES } from './settings.ts';

const PAGE = join(ROOT, 'docs/faults.md');
const GENERATED = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

const args = process.argv.slice(2);
const started = Date.now();
await useClassArchive();

// Every server of this run has its folder in here, so none of another run is ended.
const folder = mkdtempSync(join(tmpdir(), 'kplan-faults-'));
const figures = join(folder, 'figures.md');
writeFileSync(figures, '');

const vitest = spawn(
  process.execPath,
  [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--config', 'test/faults/vitest.config.ts', ...args],
  {
    cwd: ROOT,
    // In a process group of its own, it can be ended together with its workers and their commands.
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit'],
    env: { ...process.env, TMPDIR: folder, FAULTS_FIGURES: figures, FAULTS_DEADLINE: `${started + MINUTES * 60_000}` },
  },
);
function endGroup() {
  try {
    process.kill(-(vitest.pid as number), 'SIGKILL');
  } catch {
    // Nothing of it is left.
  }
}
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, endGroup);
const [status] = await once(vitest, 'close');
endGroup();
const passed = status === 0;

for (const name of readdirSync(folder)) await Sandbox.open(join(folder, name))?.stop();
const table = tableOf(figures);
rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const minutes = (Date.now() - started) / 60_000;
const settings = Object.entries({ SEED, SCALE, ...SIZES, ...(process.env.KEYS && { KEYS: process.env.KEYS }) });
const results = [
  `This run of kplan ${version} ${passed ? 'passed every test' : 'failed'}. It took ${minutes.toFixed(1)} minutes on ${availableParallelism()} cores, with Node.js ${process.versions.node},`,
  `${SERVICES.registry.download?.title} and ${SERVICES.connect.download?.title}.`,
  ...(minutes > MINUTES
    ? [`No further round began after minute ${MINUTES}, so a count can be below its setting.`]
    : []),
  `Its settings were \`${settings.map((pair) => pair.join('=')).join(' ')}\`.`,
  '',
  table,
  '',
].join('\n');
console.log(`\n${results}`);

if (process.env.WRITE) {
  const isWhole = passed && args.length === 0;
  if (isWhole)
    writeFileSync(
      PAGE,
      readFileSync(PAGE, 'utf8').replace(GENERATED, () => results),
    );
  console.log(isWhole ? `Wrote ${PAGE}` : `${PAGE} is unchanged, since it takes only a whole run that passed`);
}
process.exitCode = passed ? 0 : 1;
