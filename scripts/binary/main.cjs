// What the single executable starts with. It is the command that it was called as, and holds dist/ as its assets.
const { basename } = require('node:path');
const { compileFunction } = require('node:vm');
const { run } = require('../../bin/launcher.js');
const { HELPER, HELPER_NAME } = require('../../src/backends/kafka/login/gss-helper.ts');
const { has, read } = require('./assets.cjs');

const libraries = new Map();

/** The bundles' `require`. It loads nothing from the disk, so no node_modules nearby can change what runs. */
function requireHeld(id) {
  if (id === 'kerberos') return require('kerberos');
  if (!id.startsWith('./')) return require(id);
  if (!libraries.has(id)) {
    const module = { exports: {} };
    libraries.set(id, module);
    const body = compileFunction(`${read(basename(id))}`, ['exports', 'require', 'module'], { filename: id });
    body(module.exports, requireHeld, module);
  }
  return libraries.get(id).exports;
}
requireHeld.resolve = (id) => id;

const name = basename(process.argv0);
// Releases of Node.js differ in what they put here.
process.argv[1] = process.execPath;

if (name === HELPER_NAME) compileFunction(HELPER, ['require'])(() => requireHeld('kerberos'));
else if (process.argv[2] === '--licenses') process.stdout.on('error', () => {}).write(read('NOTICES.md'));
else run(name.startsWith('kapply') ? 'kapply' : 'kplan', { has, read, require: requireHeld });
