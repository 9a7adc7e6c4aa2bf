// Lets every npm script work on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

if (!existsSync(new URL('node_modules/esbuild', root))) {
  // A global install from a git URL hands its own settings down, which would send the build tools elsewhere.
  const here = '--global=false --location=project --dry-run=false';
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund`, {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
