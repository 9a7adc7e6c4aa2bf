// Turns the files of other tools into an inventory, which is then written as kplan files. Each format has a reader.

import fileSchema from '../../schemas/file.schema.json' with { type: 'json' };
import { error, fail, KplanError } from '../core/finding.ts';
import { listAt, valueAt } from '../core/group-by.ts';
import type { Inventory } from '../core/inventory.ts';
import type { Finding } from '../core/plan.ts';
import { type Origin, sourceOf } from '../core/source.ts';
import { suggest } from '../core/suggest.ts';
import { listOf } from '../core/words.ts';
import { child, entriesOf, type YamlFile, type YamlNode } from '../files/nodes.ts';
import { pasteMistakesIn } from '../files/pasted.ts';
import { Conversion, type Paths } from './conversion.ts';
import { failUnrendered, InputField } from './field.ts';
import { ANY_TEMPLATE, type InputFormat, textAt } from './format.ts';
import { gitops, includedFiles } from './gitops.ts';
import { jikkou } from './jikkou.ts';
import { kdef } from './kdef.ts';
import { strimzi } from './strimzi.ts';
import { topicctl } from './topicctl.ts';

export interface Converted {
  readonly inventories: Inventory[];
  /** Warnings and notes: what was left out, and where kplan will behave differently. */
  readonly findings: Finding[];
  /** Where something such as `topic orders` was declared. */
  originOf(what: string): Origin | undefined;
}

const FORMATS = [strimzi, jikkou, kdef, topicctl, gitops];
const NAMES = FORMATS.map(({ name }) => name);
const TERRAFORM = /^[ \t]*(resource|provider) +"(kafka|confluent|aiven)|"terraform_version"/m;

function pointToImport(tool: string, origin?: Origin): never {
  fail('unknown-format', `The files of ${tool} cannot be converted, since only ${tool} can work out what they mean`, {
    ...sourceOf(origin),
    hint: 'Run "kplan import" against the cluster that they describe',
  });
}

function formatNamed(from: string): InputFormat {
  const name = from.toLowerCase().replace(/^gitops$/, gitops.name);
  if (/^(terraform|opentofu|julie-?ops)$/.test(name)) pointToImport(name.startsWith('j') ? 'JulieOps' : 'Terraform');
  const meant = suggest(name, NAMES);
  return (
    FORMATS.find((format) => format.name === name) ??
    fail('usage', `--from cannot be "${from}"`, {
      hint: meant ? `Did you mean ${meant}?` : `Use ${listOf(NAMES, 5, 'or')}`,
    })
  );
}

/** A file that is no YAML is often a template, or another language. */
function refuseUnparsed({ file, text, findings }: YamlFile): void {
  const terraform = TERRAFORM.exec(text);
  if (terraform || /\.tf(vars|state)?$/.test(file.name))
    pointToImport('Terraform', { file, offset: terraform?.index ?? 0 });
  if (findings.length === 0) return;
  const placeholder = /^[^#\n]*?(?=\{\{|\{%)/m.exec(text);
  if (!placeholder) throw new KplanError([...findings]);
  const format = text.includes('jikkou.io/') ? jikkou : text.includes('strimzi.io/') ? strimzi : undefined;
  failUnrendered(
    { file, offset: placeholder.index + placeholder[0].length },
    (format?.templating ?? ANY_TEMPLATE).hint,
  );
}

function refuseUnknown(document: YamlNode, chosen: InputFormat | undefined): never {
  const [mistake] = pasteMistakesIn(document);
  if (mistake) throw new KplanError([mistake]);
  if (child(document, 'context') && child(document, 'projects')) pointToImport('JulieOps', document);
  const keys = [...entriesOf(document).keys()];
  const ours = keys.length > 0 && keys.every((key) => Object.hasOwn(fileSchema.properties, key));
  const tools = chosen?.name ?? listOf(NAMES, 5, 'or');
  fail('unknown-format', ours ? 'This looks like a kplan file already' : `This is no file of ${tools}`, {
    ...sourceOf(document),
    hint: ours
      ? 'Check it with "kplan validate"'
      : 'Leave it out. For any other tool, run "kplan import" against the cluster',
  });
}

function formatOf(document: YamlNode, chosen: InputFormat | undefined): InputFormat {
  if (chosen?.recognizes(document)) return chosen;
  const seen = FORMATS.find((format) => format.recognizes(document));
  if (seen && chosen) {
    const message = `This looks like a file of ${seen.name}, not of ${chosen.name}`;
    fail('unknown-format', message, { ...sourceOf(document), hint: 'Correct --from, or leave it out' });
  }
  // Strimzi's resources live among other Kubernetes objects, which it lists as left out.
  const isKubernetes = textAt(document, 'apiVersion') !== undefined && textAt(document, 'kind') !== undefined;
  const loose = chosen === gitops && document.kind === 'map' ? chosen : undefined;
  return seen ?? (isKubernetes ? strimzi : (loose ?? refuseUnknown(document, chosen)));
}

/** Opens the files that documents name, and returns them. */
function openIncluded(files: readonly YamlFile[], conversion: Conversion): Set<YamlFile> {
  const included = new Set<YamlFile>();
  const fields = new Map<YamlFile, InputField>();
  conversion.report.attemptEach(
    files.flatMap(({ documents }) => documents.flatMap(includedFiles)),
    (name) => {
      const file = conversion.paths.open(new InputField(name, name, 'settings.files.*', ANY_TEMPLATE).required(), name);
      included.add(file);
      refuseUnparsed(file);
      const [document, second] = file.documents;
      if (second) conversion.report.leftOut(second, 'Only the first document of an included file counts');
      if (!document) return;
      const field = valueAt(fields, file, () => new InputField(document, document, '', ANY_TEMPLATE));
      conversion.includedBy.set(name, field);
    },
  );
  return included;
}

/** Reads other tools' files, telling them apart by shape. Throws every fault at once. */
export function convert(files: readonly YamlFile[], paths: Paths, from?: string): Converted {
  const chosen = from === undefined ? undefined : formatNamed(from);
  const conversion = new Conversion(paths);
  const { report } = conversion;
  const included = openIncluded(files, conversion);
  const documents = new Map<InputFormat, InputField[]>();
  report.attemptEach(files, (file) => {
    if (included.has(file) && file.documents.every((document) => includedFiles(document).length === 0)) return;
    refuseUnparsed(file);
    for (const document of file.documents) {
      const format = formatOf(document, chosen);
      const [mistake] = format === strimzi && !strimzi.recognizes(document) ? [] : pasteMistakesIn(document);
      if (mistake) throw new KplanError([mistake]);
      listAt(documents, format).push(new InputField(document, document, '', format.templating));
    }
  });
  for (const [format, fields] of documents) format.read(fields, conversion);
  if (report.errors.length > 0) throw new KplanError(report.errors);

  for (const field of new Set([...documents.values(), ...conversion.includedBy.values()].flat()))
    report.listUnread(field);
  const inventories = conversion.inventories();
  if (inventories.length === 0) {
    const hint = 'Name the files that declare topics, ACLs, quotas or broker configs';
    throw new KplanError([error('empty', 'These files hold nothing to convert', { hint }), ...report.findings()]);
  }
  return { inventories, findings: report.findings(), originOf: (what) => conversion.originOf(what) };
}
