// Lists the libraries that a build holds: their licences for people, and a bill of materials for scanners.
import { readdirSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** The folder of every package that has code in one of these esbuild outputs. */
export function bundledFolders(metafiles) {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  return [...new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []))];
}

export function libraryIn(folder) {
  const read = (file) => readFileSync(new URL(`${folder}/${file}`, root), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = readdirSync(new URL(folder, root)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return { name, version, license, purl: `pkg:npm/${name.replace('@', '%40')}@${version}`, texts: files.map(read) };
}

/** npm may install one release of a library in several folders. */
function distinct(libraries) {
  const byPurl = new Map(libraries.map((library) => [library.purl, library]));
  return [...byPurl.keys()].sort().map((purl) => byPurl.get(purl));
}

export function notices(libraries) {
  const sections = distinct(libraries).map(({ name, version, license, texts }) => {
    const blocks = texts.map((text) => `\n\`\`\`\`text\n${text.trim()}\n\`\`\`\`\n`);
    return `## ${name} ${version}\n\nLicence: ${license}\n${blocks.join('')}`;
  });
  return ['# Bundled libraries\n\nkplan includes code from these libraries.\n', ...sections].join('\n');
}

function componentOf({ type = 'library', name, version, license, purl, cpe }) {
  return { type, 'bom-ref': purl, name, version, licenses: [{ expression: license }], purl, cpe };
}

/** In CycloneDX. It has no time and no serial number, so the same source gives the same text. */
export function sbom(libraries) {
  const own = libraryIn('.');
  // kplan is on no registry, where its name could be another's.
  const component = componentOf({ ...own, type: 'application', purl: `pkg:generic/${own.name}@${own.version}` });
  const components = distinct(libraries).map(componentOf);
  const dependencies = [{ ref: component.purl, dependsOn: components.map(({ purl }) => purl) }];
  const bom = { bomFormat: 'CycloneDX', specVersion: '1.6', version: 1, metadata: { component }, components };
  return `${JSON.stringify({ ...bom, dependencies }, null, 2)}\n`;
}
