// The files within the single executable. The build puts their names in the place of ASSET_NAMES.
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { getRawAsset } = require('node:sea');
const { debuglog } = require('node:util');

const ADDON = 'kerberos.node';
const debug = debuglog('kplan');

const has = (file) => ASSET_NAMES.includes(file);

function read(file) {
  debug('reads %s', file);
  return Buffer.from(getRawAsset(file));
}

/** Takes the place of the `kerberos` package's own loader. The system loads native code only from a file. */
function loadBindings() {
  if (!has(ADDON)) {
    const hint = 'Use the executable of a release, or run `npm rebuild kerberos` and then `npm run binary` again';
    throw Object.assign(new Error('this executable was built without it'), { hint });
  }
  const addon = { exports: {} };
  let folder;
  try {
    folder = mkdtempSync(join(require('node:os').tmpdir(), 'kplan-'));
    writeFileSync(join(folder, ADDON), read(ADDON));
    process.dlopen(addon, join(folder, ADDON));
  } catch (cause) {
    const hint =
      "Install the system's Kerberos library, and set TMPDIR to a folder that kplan may write to and run programs from";
    throw Object.assign(cause, { hint });
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
  return addon.exports;
}

module.exports = { has, loadBindings, read };
