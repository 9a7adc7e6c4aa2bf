import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { kplan, ROOT } from '../support/index.ts';

const pages = ['.', 'docs'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

// A block marked yaml is a whole kplan file; other YAML is marked yml.
const blocks = pages.flatMap((page) => {
  const text = readFileSync(join(ROOT, page), 'utf8');
  return Array.from(text.matchAll(/^( *)```yaml\n(.*?)^\1```/gms), ({ 2: input, index }) => ({
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    input,
  }));
});

it.each(blocks)('the YAML at $place is valid', async ({ input }) => {
  const { status, json } = await kplan(['validate', '-', '--format', 'json'], { input });
  expect(json.findings.filter(({ level }) => level === 'error')).toEqual([]);
  expect(status).toBe(0);
});

it.each(['quickstart', 'estate'])('examples/%s is valid', async (name) => {
  const { status, json } = await kplan(['validate', `examples/${name}`, '--format', 'json'], { cwd: ROOT });
  expect(json.findings.filter(({ code }) => code !== 'mixed-separators')).toEqual([]);
  expect(status).toBe(0);
});
