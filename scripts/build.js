// The commands are CommonJS with saved bytecode, which starts fastest. The library and the Action are ES modules.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { build } from 'esbuild';
import launcher from '../bin/launcher.js';
import './generate.js';
import { bundleCommands } from './commands.js';
import { bundledFolders, libraryIn, notices, sbom } from './libraries.js';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Large libraries that a plain plan never needs. Each is a file of its own, read only when it is used. */
const RARE = [
  '@marcbachmann/cel-js',
  'avsc',
  'aws-msk-iam-sasl-signer-js',
  'diff',
  'http-proxy-agent',
  'https-proxy-agent',
  'jks-js',
  'node-forge',
  'protobufjs',
  'yaml',
];

/** What libraries load at once for features that kplan does not use, by the file that asks for it. */
const UNUSED = [
  { importer: /commander/, path: /^node:child_process$/ },
  { importer: /kafkajs/, path: /saslAuthenticator$/ },
  { importer: /jks-js/, path: /^node-rsa$/ },
];

const rareName = (library) => `lib-${library.split('/').at(-1)}`;

const dropUnused = {
  name: 'drop-unused',
  setup(bundler) {
    for (const unused of UNUSED) {
      bundler.onResolve({ filter: unused.path }, ({ importer, path }) =>
        unused.importer.test(importer.slice(root.length)) ? { path, namespace: 'unused' } : undefined,
      );
    }
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

const keepRareApart = {
  name: 'keep-rare-apart',
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${RARE.join('|')})$`) }, ({ path, kind }) =>
      kind === 'entry-point' ? undefined : { path: `./${rareName(path)}.cjs`, external: true },
    );
  },
};

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // A native addon, which is installed beside kplan or not at all.
  external: ['kerberos'],
  metafile: true,
  logLevel: 'warning',
  define: {
    // The AWS SDK would ask users to upgrade Node.js for the sake of releases that are not bundled here.
    'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"',
    'process.env.KPLAN_RELEASE': JSON.stringify(process.env.KPLAN_RELEASE ?? ''),
  },
};
const commonJs = {
  ...common,
  format: 'cjs',
  plugins: [dropUnused, keepRareApart],
  minify: true,
  supported: { 'dynamic-import': false },
};

rmSync(`${root}dist`, { recursive: true, force: true });
mkdirSync(`${root}dist`);
const results = await Promise.all([
  bundleCommands(commonJs),
  build({
    ...commonJs,
    entryPoints: Object.fromEntries(RARE.map((library) => [rareName(library), library])),
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
  }),
  build({
    ...common,
    entryPoints: { index: 'src/index.ts', action: 'src/ci/action/main.ts' },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    format: 'esm',
    splitting: true,
    plugins: [dropUnused],
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  }),
]);

export const libraries = bundledFolders(results.map(({ metafile }) => metafile)).map(libraryIn);
writeFileSync(`${root}dist/NOTICES.md`, notices(libraries));
writeFileSync(`${root}dist/sbom.cdx.json`, sbom(libraries));

// V8 saves only the functions that it has compiled, and accepts them only under the flags that they were saved with.
for (const file of results[0].files) {
  setFlagsFromString('--no-lazy');
  const script = launcher.compile(file);
  setFlagsFromString('--lazy');
  launcher.saveBytecode(file, script.createCachedData());
}
