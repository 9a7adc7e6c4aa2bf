// Bundles the commands as two CommonJS files. Loading bytecode takes time by its size, whether or not it runs, so
// cli.cjs holds only what every plan needs, and cli-rest.cjs is loaded on first use. That spares a plan two fifths of
// the bytecode.
import { mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const COMMANDS = ['kplan', 'kapply'];
/** What a plan or a report of drift goes on to load. */
const EVERY_PLAN = ['src/cli/plan.ts', 'src/cli/drift.ts', 'src/render/text.ts', 'src/render/fields.ts'];

/** The chunks that these sources need at once. */
function closureOf(sources, outputs) {
  const paths = new Set(Object.keys(outputs).filter((path) => sources.includes(outputs[path].entryPoint)));
  for (const path of paths) {
    for (const { path: other, kind, external } of outputs[path].imports) {
      if (kind === 'import-statement' && !external) paths.add(other);
    }
  }
  return [...paths].map((path) => basename(path));
}

/** Stands in for each chunk of the other file, and takes its exports from there. */
function borrow(own, otherFile, exportsOf) {
  return {
    name: 'borrow',
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/.*\.mjs$/ }, ({ path }) =>
        own.includes(basename(path)) ? undefined : { path: basename(path), namespace: 'borrowed' },
      );
      bundler.onLoad({ filter: /./, namespace: 'borrowed' }, ({ path }) => ({
        contents: [
          `const chunk = loadBundle('${otherFile}')['${path}']();`,
          ...exportsOf.get(path).map((name) => `const _${name} = chunk.${name}; export { _${name} as ${name} };`),
        ].join('\n'),
      }));
    },
  };
}

/** Gives the names of the files, and a metafile of what went into them. */
export async function bundleCommands(options) {
  const folder = mkdtempSync(join(options.absWorkingDir, 'dist/chunks-'));
  const { metafile } = await build({
    ...options,
    entryPoints: COMMANDS.map((name) => `src/cli/${name}.ts`),
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    format: 'esm',
    splitting: true,
    minify: false,
    supported: {},
  });
  const { outputs } = metafile;
  const exportsOf = new Map(Object.entries(outputs).map(([path, { exports }]) => [basename(path), exports]));
  const first = closureOf([...COMMANDS.map((name) => `src/cli/${name}.ts`), ...EVERY_PLAN], outputs);
  const rest = [...exportsOf.keys()].filter((chunk) => !first.includes(chunk));
  const joinChunks = (chunks, file, otherFile) =>
    build({
      ...options,
      stdin: {
        contents: chunks.map((chunk) => `exports['${chunk}'] = () => require('./${chunk}');`).join('\n'),
        resolveDir: folder,
      },
      outfile: `dist/${file}.cjs`,
      external: [...options.external, './lib-*'],
      plugins: [borrow(chunks, otherFile, exportsOf)],
    });
  await Promise.all([joinChunks(first, 'cli', 'cli-rest'), joinChunks(rest, 'cli-rest', 'cli')]);
  rmSync(folder, { recursive: true });
  return { files: ['cli', 'cli-rest'], metafile };
}
