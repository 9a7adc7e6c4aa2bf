import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compileGlobs } from '../../src/files/globs.ts';
import { readSecret } from '../../src/files/secrets.ts';
import { decodeSource, isYamlFile, readSources } from '../../src/files/sources.ts';
import { connectionSettings } from '../../src/project/connection-settings.ts';
import { tempFolder } from '../support/index.ts';
import { declaration, declare } from './declare.ts';

const names = async (paths: string[], cwd: string) =>
  (await readSources(paths, { cwd, stdin: async () => Buffer.from('a: 1') })).map(({ name }) => name);

describe('paths', () => {
  it('default to kafka.yaml, else kafka/', async () => {
    await expect(names([], tempFolder({ 'kafka.yaml': '', 'kafka/a.yaml': '' }))).rejects.toThrow('both a kafka.yaml');
    expect(await names([], tempFolder({ 'kafka.yaml': '', 'kafka/README': '' }))).toEqual(['kafka.yaml']);
    expect(await names([], tempFolder({ 'kafka.yml': '' }))).toEqual(['kafka.yml']);
    expect(await names([], tempFolder({ 'kafka/a.yaml': '' }))).toEqual(['kafka/a.yaml']);
  });

  it('give a folder’s YAML files in order, each once, without hidden ones', async () => {
    const cwd = tempFolder({
      'k/b.yml': '',
      'k/a/[x].YAML': '',
      'k/notes.md': '',
      'k/.github/ci.yml': '',
      'other/c.yaml': '',
    });
    symlinkSync(`${cwd}/k`, `${cwd}/k/loop`);
    symlinkSync(`${cwd}/other`, `${cwd}/k/linked`);
    expect(await names(['k', './k/b.yml', 'other', '-', '-'], cwd)).toEqual([
      'k/a/[x].YAML',
      'k/b.yml',
      'k/linked/c.yaml',
      '<stdin>',
    ]);
    expect(['../a/b.yml', './b.yaml', 'a/.b/c.yaml', '.b.yaml', 'a.json'].map(isYamlFile)).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });

  it('never take what is missing for an empty declaration', async () => {
    const cwd = tempFolder({ 'empty/notes.md': '', 'k/a.yaml': '' });
    await expect(names([], cwd)).rejects.toThrow('no kafka.yaml');
    await expect(names(['gone.yaml'], cwd)).rejects.toThrow('Cannot read gone.yaml: it does not exist');
    await expect(names(['empty'], cwd)).rejects.toThrow('no .yaml or .yml file in empty');
    await expect(names([''], cwd)).rejects.toThrow('A path is empty');
    symlinkSync(`${cwd}/gone`, `${cwd}/k/team`);
    await expect(names(['k'], cwd)).rejects.toThrow('Cannot read k/team');
  });

  it('must hold UTF-8', () => {
    expect(() => decodeSource('a.yaml', '/a.yaml', Buffer.from('\uFEFFa: 1', 'utf16le'))).toThrow('not UTF-8');
  });
});

describe('connection settings', () => {
  const text = `clusters:
  dev: {bootstrap: "\${env:DEV}"}
  prod:
    bootstrap: ["\${host}:1, b:2", "c:3"]
    vars: {host: a}
    tls: {ca: ../ca.pem, key: "\${env:KEY}", verifyHostname: false}
    sasl: {mechanism: plain, username: 007, password: "\${file:\${host}.txt}", tokenCommand: [./token.sh, a/b]}
    properties: client.properties`;
  const folder = tempFolder({ 'k/a.txt': '${host}\r\n' });
  const settings = (cluster: string, env = {}, bootstrap?: string[]) =>
    connectionSettings(declaration({ 'k/a.yaml': text }, folder), { cluster, vars: {}, env, bootstrap });

  it('read the chosen cluster’s secrets, with paths from its file', () => {
    expect(settings('prod', { KEY: '-----BEGIN KEY' })).toMatchObject({
      bootstrap: ['a:1', 'b:2', 'c:3'],
      tls: { ca: `${folder}/ca.pem`, key: '-----BEGIN KEY', verifyHostname: false },
      sasl: { username: '007', password: '${host}', tokenCommand: [`${folder}/k/token.sh`, 'a/b'] },
      properties: `${folder}/k/client.properties`,
    });
  });

  it('need no address from the environment when one is given', () => {
    expect(() => settings('dev')).toThrow('The environment variable DEV is not set');
    expect(settings('dev', {}, ['x:1']).bootstrap).toEqual(['x:1']);
  });

  it('never take a key in another encoding for a path to print', () => {
    expect(() => settings('prod', { KEY: 'hunter2' })).toThrow(
      /^`tls.key` is neither PEM text nor the path of a file$/,
    );
  });

  it('are checked for unset variables without their secrets', async () => {
    expect((await declare(text, 'prod')).findings).toEqual([]);
    const { findings } = await declare(text.replace('{host: a}', '{hosts: a}'), 'prod');
    expect(findings).toMatchObject([{ code: 'variable', hint: 'Did you mean ${hosts}?' }]);
  });

  it.each(['\r', '\r\n', '\n\n'])('take no %j at the end of a file for a part of the secret', (end) => {
    expect(readSecret(`\${file:${tempFolder({ password: `a\nb ${end}` })}/password}`, {})).toBe('a\nb ');
  });

  it('refuse an empty or missing secret', () => {
    expect(() => readSecret('${env:A}', { A: '' })).toThrow('A is empty');
    expect(() => readSecret(`\${file:${folder}/gone}`, {})).toThrow('it does not exist');
  });
});

describe('globs', () => {
  it.each([
    ['finance.*', 'finance.a.b', 'financeXa'],
    ['*', '.hidden', undefined],
    ['User:CN=a/b,OU=(c)*', 'User:CN=a/b,OU=(c)/d', 'User:CN=a/b,OU=c'],
    ['{a,b}.v[0-9]?', 'b.v12', 'c.v12'],
    ['!a', '!a', 'b'],
  ])('%s matches %s and not %s', (pattern, yes, no) => {
    expect(compileGlobs([pattern]).matches(yes)).toBe(true);
    if (no) expect(compileGlobs([pattern]).matches(no)).toBe(false);
  });

  it('match nothing without patterns', () => {
    expect(compileGlobs([]).matches('a')).toBe(false);
  });

  it('take every other character as text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab./\\()|+!@"^$,:=- _é'), minLength: 1, maxLength: 5 });
    fc.assert(
      fc.property(text, text, text, (prefix, rest, other) => {
        expect(compileGlobs([`${prefix}*`]).matches(prefix + rest)).toBe(true);
        expect(compileGlobs([`${prefix}*`]).matches(other)).toBe(other.startsWith(prefix));
        expect(compileGlobs([`*${rest}`]).matches(other)).toBe(other.endsWith(rest));
        expect(compileGlobs([prefix]).matches(other)).toBe(other === prefix);
      }),
      { seed: 4, numRuns: 1000 },
    );
  });
});
