import type { Finding } from '../../src/core/plan.ts';
import { parseDeclaration } from '../../src/files/declaration.ts';
import { resolve } from '../../src/project/resolve.ts';

export function declaration(files: string | Record<string, string>, folder = '/repo') {
  const texts = Object.entries(typeof files === 'string' ? { 'kafka.yaml': files } : files);
  return parseDeclaration(texts.map(([name, text]) => ({ name, path: `${folder}/${name}`, text })));
}

/** The files as one cluster sees them, with every finding. */
export async function declare(files: string | Record<string, string>, cluster?: string, vars = {}) {
  const parsed = declaration(files);
  const { desired, findings } = await resolve(parsed, { cluster, vars });
  return { desired, findings: [...parsed.findings, ...findings] };
}

export const brief = (findings: readonly Finding[]) =>
  findings.map(({ code, source, message }) => `${source?.line}:${source?.column} ${code}: ${message}`);

export const values = (config: ReadonlyMap<string, { value: unknown }> | undefined) =>
  config && Object.fromEntries(Array.from(config, ([key, { value }]) => [key, value]));

/** An ACL to read one topic, from any host. */
export const readAcl = (principal: string, resourceName: string, permission = 'allow') =>
  ({
    principal,
    permission,
    operation: 'Read',
    resourceType: 'topic',
    pattern: 'literal',
    resourceName,
    host: '*',
  }) as const;
