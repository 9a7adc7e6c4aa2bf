// Runs the bundled commands, from the bytecode that the build saved if it was made for this very Node.js.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');

const BUNDLE = join(__dirname, '../dist/cli.cjs');
const BYTECODE = join(__dirname, `../dist/cli-${process.version}-${process.platform}-${process.arch}.bytecode`);

function compile(cachedData) {
  return new Script(`(function (exports, require) {${readFileSync(BUNDLE, 'utf8')}\n})`, {
    filename: BUNDLE,
    cachedData,
  });
}

function run(command) {
  const commands = {};
  const script = compile(existsSync(BYTECODE) ? readFileSync(BYTECODE) : undefined);
  script.runInThisContext()(commands, createRequire(BUNDLE));
  commands[command]();
}

module.exports = { BYTECODE, compile, run };
