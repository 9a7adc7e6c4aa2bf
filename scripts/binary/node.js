// The Node.js that runs the build, which becomes part of the executable. Importing this ends a build that it cannot serve.
import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';

function refuse(reason) {
  console.error(`Cannot build the executable: ${reason}.`);
  process.exit(1);
}

const OFFICIAL = 'Use a build from nodejs.org, such as nvm and actions/setup-node install';
const isShared = Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith('node_shared') && `${value}` === 'true',
);
const licence = ['LICENSE', 'share/doc/nodejs/LICENSE']
  .map((path) => join(process.execPath, '../..', path))
  .find((path) => existsSync(path));

if (!['linux', 'darwin'].includes(process.platform)) refuse('it is made only for Linux and macOS');
if (!isBuiltin('node:sea')) refuse('that takes Node.js 20.12 or later');
if (isShared) refuse(`this Node.js needs libraries of its own, which other machines would lack. ${OFFICIAL}`);
if (!licence) refuse(`this Node.js came without its LICENSE, which the executable must carry. ${OFFICIAL}`);

const version = process.versions.node;
export const node = {
  type: 'platform',
  name: 'node',
  version,
  license: 'MIT',
  purl: `pkg:generic/node@${version}`,
  // Scanners know Node.js by this name.
  cpe: `cpe:2.3:a:nodejs:node.js:${version}:*:*:*:*:*:*:*`,
  texts: [readFileSync(licence, 'utf8')],
};
