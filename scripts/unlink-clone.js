// Installing a git URL globally, npm links the package to a temporary clone, unpacks through that link and then deletes
// the clone. Putting a real folder back in the link's place makes the package last.
import { execSync } from 'node:child_process';
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const clone = realpathSync(new URL('..', import.meta.url));
const { npm_config_global: global, npm_config_location: location, _PACOTE_NO_PREPARE_: stillLinking } = process.env;

if ((global === 'true' || location === 'global') && basename(clone).startsWith('git-clone') && !stillLinking) {
  const installed = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'kplan');
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(installed) === clone) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
