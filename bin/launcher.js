// Runs the bundled commands, from the bytecode that the build saved if it was made for this very Node.js. Without the
// bytecode, a no-change plan of 100 topics takes 40% more processor time.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');
// Node.js has this from 20.15 and 22.2. Earlier releases do without the bytecode.
const { crc32 } = require('node:zlib');

const CHECKSUM_LENGTH = 8;

const pathOf = (file) => join(__dirname, '../dist', file);
const bytecodeFile = (name) => `${name}-${process.version}-${process.platform}-${process.arch}.bytecode`;

/** What the build wrote. The single executable holds it within itself, and passes its own to `run`. */
let dist = {
  has: (file) => existsSync(pathOf(file)),
  read: (file) => readFileSync(pathOf(file)),
  require: createRequire(pathOf('cli.cjs')),
};
const source = (name) => dist.read(`${name}.cjs`);

/** V8 checks only the source's length. It would run stale bytecode, and crash on bytecode that is damaged. */
function checksum(bundle, bytecode) {
  return crc32(bytecode, crc32(bundle)).toString(16).padStart(CHECKSUM_LENGTH, '0');
}

function compile(name, bundle = source(name), cachedData = undefined) {
  return new Script(`(function (exports, require, loadBundle) {${bundle}\n})`, {
    filename: pathOf(`${name}.cjs`),
    cachedData,
  });
}

function saveBytecode(name, bytecode) {
  if (!crc32) return;
  writeFileSync(pathOf(bytecodeFile(name)), Buffer.concat([bytecode, Buffer.from(checksum(source(name), bytecode))]));
}

function savedBytecode(name, bundle) {
  if (!crc32 || !dist.has(bytecodeFile(name))) return undefined;
  const saved = dist.read(bytecodeFile(name));
  const bytecode = saved.subarray(0, -CHECKSUM_LENGTH);
  return saved.toString('latin1', bytecode.length) === checksum(bundle, bytecode) ? bytecode : undefined;
}

const loaded = {};

/** Gives a function for each chunk of the bundle, which runs that chunk once and returns its exports. */
function loadBundle(name) {
  if (!loaded[name]) {
    loaded[name] = {};
    const bundle = source(name);
    const script = compile(name, bundle, savedBytecode(name, bundle));
    script.runInThisContext()(loaded[name], dist.require, loadBundle);
  }
  return loaded[name];
}

function run(command, from = dist) {
  dist = from;
  loadBundle('cli')[`${command}.mjs`]();
}

module.exports = { compile, run, saveBytecode, savedBytecode };
