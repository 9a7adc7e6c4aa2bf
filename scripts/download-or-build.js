// Gives a CI job's copy of this repository its dist/. The release's package has it ready, and any other commit is built.
// KPLAN_REPOSITORY is the repository's address, and KPLAN_REF is the ref that this copy is at.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const { KPLAN_REPOSITORY = '', KPLAN_REF } = process.env;
const release = `${KPLAN_REPOSITORY.replace(/\.git$/, '')}/releases/download/v${version}`;
const archive = `kplan-${version}.tgz`;

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** With curl, which knows the job's proxies and certificates. Gives nothing if the file cannot be had. */
function download(file) {
  const patience = ['--retry', '2', '--connect-timeout', '10', '--max-time', '120'];
  const { status } = spawnSync('curl', [
    '--fail',
    '--silent',
    '--location',
    ...patience,
    '--output',
    file,
    `${release}/${file}`,
  ]);
  return status === 0 ? readFileSync(file) : undefined;
}

/** False where there is no release to be had. A package that differs from its checksum ends the job. */
function unpackRelease() {
  const folder = mkdtempSync(join(root, 'download-'));
  process.chdir(folder);
  process.on('exit', () => rmSync(folder, { recursive: true }));
  // A server that wants a login answers with a page, which names no such file.
  const lines = `${download('SHA256SUMS') ?? ''}`.split('\n');
  const listed = lines.find((line) => line.endsWith(`  ${archive}`));
  const bytes = listed && download(archive);
  if (!bytes) return false;
  if (listed !== `${createHash('sha256').update(bytes).digest('hex')}  ${archive}`)
    fail(`${archive} differs from its checksum in the release v${version}, so it was not installed.`);
  if (spawnSync('tar', ['-xzf', archive, 'package/dist'], { stdio: 'inherit' }).status !== 0)
    fail(`${archive} could not be unpacked.`);
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  renameSync('package/dist', join(root, 'dist'));
  return true;
}

// A job that pins a commit asks for that very code, and a release's files can be replaced.
if (KPLAN_REF === `v${version}` && unpackRelease()) console.log(`Installed the release v${version} of kplan.`);
else {
  console.log(`Building kplan, since no release of ${KPLAN_REF || 'this commit'} can be downloaded.`);
  const options = { cwd: root, stdio: 'inherit', shell: process.platform === 'win32' };
  process.exitCode = spawnSync('npm', ['run', '--silent', 'build'], options).status ?? 1;
}
