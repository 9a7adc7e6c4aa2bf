// Turns each JSON Schema into TypeScript types and a precompiled validator, so that nothing compiles at start-up.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { compile } from 'json-schema-to-typescript';

const root = fileURLToPath(new URL('..', import.meta.url));
const validatorTypes = `import type { ValidateFunction } from 'ajv';
declare const validate: ValidateFunction;
export = validate;
`;

for (const folder of ['model', 'manifest']) mkdirSync(`${root}src/${folder}/generated`, { recursive: true });
for (const file of readdirSync(`${root}schemas`)) {
  const name = file.replace('.schema.json', '');
  const schema = JSON.parse(readFileSync(`${root}schemas/${file}`, 'utf8'));
  const ajv = new Ajv({ allErrors: true, allowUnionTypes: true, inlineRefs: false, code: { source: true } });
  // Ajv copies all earlier errors for each new one, which takes quadratic time on a large, faulty file.
  const code = standaloneCode(ajv, ajv.compile(schema)).replace(
    /vErrors\.concat\((\w+\.errors)\)/g,
    '$1.reduce((all, error) => (all.push(error), all), vErrors)',
  );
  writeFileSync(`${root}src/manifest/generated/validate-${name}.cjs`, code);
  writeFileSync(`${root}src/manifest/generated/validate-${name}.d.cts`, validatorTypes);
  const types = await compile(schema, name, { additionalProperties: false, ignoreMinAndMaxItems: true, format: false });
  writeFileSync(`${root}src/model/generated/${name}.ts`, types);
}
