// Where this copy of kplan lies, and where it came from.

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryGit } from '../project/try-git.ts';

/** The folder of kplan.js and kapply.js. The single executable has none: it is its own script. */
export function binFolder(): string | undefined {
  const script = process.argv[1] ?? '.';
  return script === process.execPath ? undefined : dirname(realpathSync(script));
}

/** The origin of a checkout, or the git address that npm installed the package from. */
function gitAddressOf(home: string): string | undefined {
  if (existsSync(join(home, '.git'))) return tryGit('-C', home, 'remote', 'get-url', 'origin');
  const lock = join(home, '..', '.package-lock.json');
  if (!existsSync(lock)) return undefined;
  const resolved: string | undefined = JSON.parse(readFileSync(lock, 'utf8')).packages?.['node_modules/kplan']
    ?.resolved;
  return resolved?.startsWith('git+') ? resolved : undefined;
}

/** The build of a release writes its own repository and tag in the place of KPLAN_RELEASE. */
export function installedFrom(): string | undefined {
  const bin = binFolder();
  return process.env.KPLAN_RELEASE || (bin && gitAddressOf(dirname(bin)));
}
