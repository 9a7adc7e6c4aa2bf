// Lets every npm script work on a fresh clone, and after a pull that adds a library.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);

const { devDependencies } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));

if (Object.keys(devDependencies).some((name) => !existsSync(new URL(`node_modules/${name}`, root)))) {
  // A global install from a git URL hands its own settings down, which would send the build tools elsewhere.
  const here = '--global=false --location=project --dry-run=false';
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund`, {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
