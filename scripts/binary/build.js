// Builds one executable that holds Node.js and both commands, with its notices and its bill of materials, in release/.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundledFolders, libraryIn, notices, sbom } from '../libraries.js';
import { node } from './node.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const name = `kplan-${process.platform}-${process.arch}`;
const folder = join(root, 'release', name);
const work = join(folder, 'work');
const executable = join(folder, 'kplan');
const addon = join(root, 'node_modules/kerberos/build/Release/kerberos.node');
const run = (program, ...args) => execFileSync(program, args, { cwd: work, encoding: 'utf8', stdio: 'pipe' });

// Bytecode serves only the Node.js that saved it, so this one builds dist/ anew.
const { libraries } = await import('../build.js');
rmSync(folder, { recursive: true, force: true });
mkdirSync(work, { recursive: true });

const hasAddon = existsSync(addon);
const built = readdirSync(join(root, 'dist')).filter((file) => /\.(cjs|bytecode)$/.test(file));
const assets = {
  ...Object.fromEntries(built.map((file) => [file, join(root, 'dist', file)])),
  ...(hasAddon && { 'kerberos.node': addon }),
  'NOTICES.md': join(folder, 'NOTICES.md'),
};

const loadAddonFromAssets = {
  name: 'load-addon-from-assets',
  setup(bundler) {
    const path = join(root, 'scripts/binary/assets.cjs');
    bundler.onResolve({ filter: /^\.\/util$/ }, () => ({ path }));
    // Without the package, the loader still says what is missing.
    bundler.onResolve({ filter: /^kerberos$/ }, () =>
      hasAddon ? undefined : { path: 'kerberos', namespace: 'absent' },
    );
    bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({
      contents: `require(${JSON.stringify(path)}).loadBindings();`,
      resolveDir: root,
    }));
  },
};
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['scripts/binary/main.cjs'],
  outfile: join(work, 'main.cjs'),
  bundle: true,
  platform: 'node',
  metafile: true,
  define: { ASSET_NAMES: JSON.stringify(Object.keys(assets)) },
  plugins: [loadAddonFromAssets],
});

const compiledIn = hasAddon ? ['node_modules/node-addon-api'] : [];
const held = [node, ...libraries, ...[...bundledFolders([metafile]), ...compiledIn].map(libraryIn)];
writeFileSync(assets['NOTICES.md'], notices([libraryIn('.'), ...held]));
writeFileSync(join(root, `release/${name}.cdx.json`), sbom(held));

const config = { main: 'main.cjs', output: 'blob', disableExperimentalSEAWarning: true, assets };
writeFileSync(join(work, 'config.json'), JSON.stringify(config));
run(process.execPath, '--experimental-sea-config', 'config.json');
copyFileSync(process.execPath, executable);
chmodSync(executable, 0o755);
if (process.platform === 'darwin') run('codesign', '--remove-signature', executable);
const postject = join(root, 'scripts/binary/node_modules/postject/dist/cli.js');
const places = ['--sentinel-fuse=NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2', '--macho-segment-name=NODE_SEA'];
run(process.execPath, postject, executable, 'NODE_SEA_BLOB', 'blob', ...places);
// macOS on Apple silicon runs nothing that is unsigned.
if (process.platform === 'darwin') run('codesign', '--sign', '-', executable);
symlinkSync('kplan', join(folder, 'kapply'));
const version = run(executable, '--version').trim();
rmSync(work, { recursive: true });

console.log(`Built kplan ${version} with Node.js ${node.version}: release/${name}/kplan, and kapply as a link to it.`);
if (!hasAddon) console.log('It cannot log in with Kerberos. For that, run `npm rebuild kerberos` and build it again.');
