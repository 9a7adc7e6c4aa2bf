import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { COMPATIBILITY_LEVELS, fullName, subjectNameProblem } from '../resources/subject/index.ts';
import type { Conversion } from './conversion.ts';
import type { InputField } from './field.ts';

/** A schema is written out, or is a `$ref` to a file, which Jikkou looks for from the working folder. */
function schemaText(schema: InputField, { paths }: Conversion): string {
  // Braces are JSON here, and no template.
  if (schema.node?.kind !== 'map') return schema.asWritten() || schema.fail('is missing', 'Add it');
  const reference = schema.get('$ref');
  const path = reference.required('Put the schema in a file, and name that here').replace(/^file:(?:\/\/)?/, '');
  return paths.open(existsSync(path) ? resolve(path) : path, reference.origin).text;
}

export function readSubject(field: InputField, spec: InputField, deleted: boolean, conversion: Conversion): void {
  const name = fullName(field.required());
  const problem = subjectNameProblem(name);
  if (problem) field.fail(`cannot be the name of a subject: ${problem}`);
  const target = conversion.target();
  target.claim(`subject ${name}`, field.origin);
  if (deleted) {
    spec.dismiss();
    target.inventory.subjects.set(name, {});
    conversion.report.deletes(field.origin, `Subject ${name} is marked jikkou.io/delete, so it gets "deleted: true"`);
    return;
  }
  const level = spec.skip('schemaRegistry').get('compatibilityLevel');
  const references = spec
    .get('references')
    .items()
    .map((one) => {
      const version = one.get('version').text()?.trim() === '-1' ? undefined : one.get('version').integer(1);
      return [one.get('name').required(), { subject: fullName(one.get('subject').required(), name), version }] as const;
    });
  target.inventory.subjects.set(name, {
    schema: {
      type: spec.get('schemaType').oneOf(['avro', 'json', 'protobuf'], 'avro'),
      text: schemaText(spec.get('schema'), conversion),
    },
    compatibility: level.present ? level.oneOf(COMPATIBILITY_LEVELS) : undefined,
    references: new Map(references),
  });
}
