import { readFileSync } from 'node:fs';
import { fail } from '../core/finding.ts';
import { reasonOf } from './sources.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export const SECRET_REFERENCE = /^\$\{(env|file):(.+)\}$/s;

function fromEnvironment(name: string, env: Environment): string {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  // CI systems pass a secret that a job may not see as an empty one.
  return (
    value ||
    fail('secret', `The environment variable ${name} is ${value === undefined ? 'not set' : 'empty'}`, {
      hint: 'Set it for this run; in CI, check that the job may read that secret',
    })
  );
}

function fromFile(path: string): string {
  const hint = 'Check the path; a relative one starts at the folder of the file that names it';
  try {
    const value = new TextDecoder().decode(readFileSync(path)).replace(/(?<![\r\n])[\r\n]+$/, '');
    return value || fail('secret', `The secret file ${path} is empty`, { hint });
  } catch (cause) {
    return fail('secret', `Cannot read the secret file ${path}: ${reasonOf(cause)}`, { hint });
  }
}

/** The value behind `${env:NAME}` or `${file:PATH}`. Line breaks at a file's end are not part of it. */
export function readSecret(reference: string, env: Environment): string {
  const [, kind, target] = SECRET_REFERENCE.exec(reference) ?? [];
  if (target === undefined) fail('secret', 'A secret must be given as ${env:NAME} or ${file:PATH}');
  return kind === 'env' ? fromEnvironment(target, env) : fromFile(target);
}
