// Lets every npm script work on a fresh clone, and after a pull that changes the lock file.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const [folder = '.'] = process.argv.slice(2);
const root = new URL(`../${folder}/`, import.meta.url);

function packagesIn(file) {
  const url = new URL(file, root);
  return existsSync(url) ? JSON.parse(readFileSync(url, 'utf8')).packages : {};
}

const { '': _project, ...locked } = packagesIn('package-lock.json');
// npm keeps its own record of what it installed. That leaves out optional packages for other platforms.
const installed = packagesIn('node_modules/.package-lock.json');

function isStale(path) {
  if (!installed[path]) return !locked[path].optional;
  return installed[path].version !== locked[path]?.version || !existsSync(new URL(path, root));
}

if (Object.keys({ ...locked, ...installed }).some(isStale)) {
  // A global install from a git URL hands its own settings down, which would send the build tools elsewhere.
  const here = '--global=false --location=project --dry-run=false';
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund`, {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
