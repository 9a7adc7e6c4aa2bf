import { isDeepStrictEqual } from 'node:util';
import { applyPatch, formatPatch, structuredPatch } from 'diff';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { isCollection, isMap, isScalar, parseAllDocuments, visit, Document as YamlWriter } from 'yaml';
import { hunksBetween } from '../../src/files/edit/hunks.ts';
import { Editor } from '../../src/files/edit/index.ts';
import type { YamlLocation } from '../../src/files/edit/location.ts';
import { readYaml } from '../../src/files/read-yaml.ts';

type At = (...path: string[]) => YamlLocation;

function edited(text: string, edit: (editor: Editor, at: At) => void, index = 0) {
  const file = readYaml('kafka.yaml', text);
  expect(file.findings).toEqual([]);
  const editor = new Editor([file]);
  edit(editor, (...path) => ({ document: editor.documents[index] ?? editor.newDocument(file), path }));
  return editor.results().get(file) ?? text;
}

describe('appending', () => {
  const entry = new Map<string, string | string[]>([
    ['loss', 'x'],
    ['of', ['a', 'b']],
  ]);
  it.each([
    ['a: 1 # one', 'a: 1 # one\nallow:\n  - loss: x\n    of: [a, b]'],
    ['allow: # none\na: 1\n', 'allow: # none\n  - loss: x\n    of: [a, b]\na: 1\n'],
    ['allow:\r\n- t # why\r\n# end\r\n', 'allow:\r\n- t # why\r\n- loss: x\r\n  of: [a, b]\r\n# end\r\n'],
    ['allow:\r- t\r', 'allow:\r- t\r- loss: x\r  of: [a, b]\r'],
    ['allow: t\n', 'allow:\n  - t\n  - loss: x\n    of: [a, b]\n'],
    ['allow: [\n  t, # why\n ]\n', 'allow: [\n  t,\n  {loss: x, of: [a, b]}, # why\n ]\n'],
    ['{"a":1}', '{"a":1, allow: [{loss: x, of: [a, b]}]}'],
    ['x: &x [t]\nallow: *x\n', 'x: &x [t]\nallow:\n  - t\n  - loss: x\n    of: [a, b]\n'],
    ['a: |+\n  text\n\n', 'a: |+\n  text\n\nallow:\n  - loss: x\n    of: [a, b]\n'],
    ['? allow\n', '? allow\n:\n  - loss: x\n    of: [a, b]\n'],
    ['# nothing yet', '# nothing yet\n---\nallow:\n  - loss: x\n    of: [a, b]\n'],
  ])('adds an entry to %j', (before, after) => {
    expect(edited(before, (editor, at) => editor.append(at('allow'), [entry]))).toBe(after);
  });
});

it.each([
  ['\ufeffa: [x]\nb: 1\n', ['a'], '\ufeffb: 1\n'],
  ['a: &a # why\n  - x # spent\n', ['a', '0'], 'a: &a [] # why\n'],
  ['a:\n  - k: v\n', ['a', '0', 'k'], 'a:\n  - {}\n'],
  ['a: [x, # why\n  y]\n', ['a', '0'], 'a: [ # why\n  y]\n'],
  ['a: [x,]\n', ['a', '0'], 'a: []\n'],
  ['a: [k: v, y]\n', ['a', '0', 'k'], 'a: [{}, y]\n'],
  ['x: &x {k: 1, l: 2}\na: *x\n', ['a', 'k'], 'x: &x {k: 1, l: 2}\na:\n  l: 2\n'],
  ['a: 1\n', ['b', 'c'], 'a: 1\n'],
])('removes from %j', (before, path, after) => {
  expect(edited(before, (editor, at) => editor.remove(at(...path)))).toBe(after);
});

describe('any edits to a file in any style', () => {
  const KEYS = ['a', 'b', 'c d', 'e'];
  const scalar = fc.constantFrom('x', 'a: b', '# no comment', 'two\nlines\n', 7, true, null);
  const mapOf = (value: fc.Arbitrary<unknown>) =>
    fc.dictionary(fc.constantFrom(...KEYS), value, { minKeys: 1, noNullPrototype: true });
  const nested = (depth: number): fc.Arbitrary<unknown> =>
    depth === 0 ? scalar : fc.oneof(scalar, mapOf(nested(depth - 1)), fc.array(nested(depth - 1), { maxLength: 3 }));
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(20, 0),
    nullStr: fc.constantFrom('null', '~'),
    trailingComma: fc.boolean(),
  });
  const read = (text: string) =>
    parseAllDocuments(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n')).map((document) => {
      expect(document.errors).toEqual([]);
      return document.toJS();
    });

  /** `pick` chooses flow style, anchors, and comments above keys and after values. */
  function write(data: unknown, options: object, pick: (count: number) => number) {
    const document = new YamlWriter(data, { aliasDuplicateObjects: false });
    let count = 0;
    visit(document, (role, node) => {
      if (isCollection(node)) node.flow = pick(4) === 0;
      if (isMap(node) && role === 'value' && pick(5) === 0) node.anchor = `n${count++}`;
      if (!isScalar(node) || pick(4) > 0) return;
      if (role === 'key') node.commentBefore = ` above ${count++}`;
      else node.comment = ` after ${count++}`;
    });
    return document.toString(options);
  }

  /** Makes the same edits to the plain data and through the editor. Gives the new data. */
  function change(data: unknown, path: string[], editor: Editor, at: At, pick: (count: number) => number): unknown {
    if (typeof data !== 'object' || data === null) return data;
    const entries = Object.entries(data).flatMap(([step, value]): [string, unknown][] => {
      const choice = pick(8);
      if (choice === 0 && path.length > 0) editor.remove(at(...path, step));
      else if (choice === 1) editor.set(at(...path, step), 'new, value');
      else if (choice === 2 && value === null) editor.set(at(...path, step, 'k'), 1);
      else return [[step, change(value, [...path, step], editor, at, pick)]];
      return choice === 0 ? [] : [[step, choice === 1 ? 'new, value' : { k: 1 }]];
    });
    const adds = pick(3) === 0;
    if (Array.isArray(data)) {
      if (adds) editor.append(at(...path), ['y', new Map([['k', 1]])]);
      return [...entries.map(([, value]) => value), ...(adds ? ['y', { k: 1 }] : [])];
    }
    if (adds) editor.set(at(...path, 'new', 'k'), 1);
    return { ...Object.fromEntries(entries), ...(adds && { new: { k: 1 } }) };
  }

  const file = fc.record({
    data: mapOf(nested(3)),
    options: style,
    eol: fc.constantFrom('\n', '\r\n'),
    head: fc.constantFrom('', '\ufeff', '# top\n\n', '\ufeffa:   [ 1 ] # first\n...\n---\n'),
    tail: fc.constantFrom('', '\n# end', '--- # last\nz:  &z {  y: 1 }\nw: *z'),
    choices: fc.infiniteStream(fc.noBias(fc.nat(839))),
  });
  const check = (test: (sample: Sample) => void) =>
    fc.assert(
      fc.property(file, ({ data, options, eol, head, tail, choices }) => {
        const pick = (count: number) => choices.next().value % count;
        const [before, body, after] = [head, write(data, options, pick), tail].map((part) =>
          part.replaceAll('\n', eol),
        );
        // The writer misplaces some comments and empty lists.
        fc.pre(readYaml('kafka.yaml', body).findings.length === 0 && isDeepStrictEqual(load(body), data));
        test({ data, before, after, text: before + body + after, index: head.includes('---') ? 1 : 0, eol, pick });
      }),
      { seed: 17, numRuns: 120 },
    );
  interface Sample {
    data: Record<string, unknown>;
    before: string;
    after: string;
    text: string;
    index: number;
    eol: string;
    pick(count: number): number;
  }

  it('mean what they would mean on plain data, and leave other documents and line breaks alone', () =>
    check(({ data, before, after, text, index, eol, pick }) => {
      const expected = read(text);
      const result = edited(text, (editor, at) => (expected[index] = change(data, [], editor, at, pick)), index);
      expect(readYaml('kafka.yaml', result).findings).toEqual([]);
      expect(read(result)).toEqual(expected);
      expect([result.startsWith(before), result.endsWith(after)]).toEqual([true, true]);
      expect(result.replaceAll(eol, '')).not.toMatch(/[\r\n]/);
    }));

  it('only insert text when they only add a key', () =>
    check(({ data, text, index, pick }) => {
      const key = KEYS[pick(KEYS.length)];
      const path = data[key]?.constructor === Object ? [key, 'new'] : ['new'];
      const result = edited(text, (editor, at) => editor.set(at(...path), 1), index);
      expect(result.replace(/(?:,\s+|(?<=[\n\ufeff]) *)new: 1(?:(?<!,\s+new: 1)\r?\n)?/, '')).toBe(text);
    }));
});

it('edits among many entries that stay, whatever those hold', () => {
  const values = [
    ' |\n    text',
    '',
    '\n    a: 1\n    b: 2 # two\n    c: 3',
    ' [1,\n    2]\n# margin',
    ' |',
    '\n  - x',
  ];
  const entries = Array.from({ length: 30 }, (_, at) => `  t${at}:${values[at % values.length]}\n`);
  const result = edited(`topics:\n${entries.join('')}`, (editor, at) => {
    for (const name of ['t0', 't29']) editor.remove(at('topics', name));
    editor.set(at('topics', 't14', 'b'), 5);
  });
  expect(result).toBe(`topics:\n${entries.with(14, entries[14].replace('b: 2', 'b: 5')).slice(1, -1).join('')}`);
});

describe('the hunks of a patch', () => {
  const headers = (before: string, after: string) => structuredPatch('a', 'b', before, after, '', '', { context: 3 });

  it('turn any text into any other', () => {
    const line = fc.constantFrom('a\n', 'a\n', '\n', 'b\n', 'c\n', 'd\n', 'e\n', 'f\n', 'g\n', 'no end');
    const text = fc.array(line, { maxLength: 30, size: 'max' }).map((lines) => lines.join(''));
    const property = fc.property(text, text, (before, after) => {
      const patch = formatPatch({ ...headers('', ''), hunks: hunksBetween(before, after) });
      expect(applyPatch(before, patch)).toBe(after);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('are those of a whole comparison, however many lines change', () => {
    const file = (count: number, size: string) =>
      Array.from({ length: count }, (_, at) => `t${at}:\n${'  same\n'.repeat(at % 9)}  size: ${size}\n`).join('');
    expect(hunksBetween(file(20, '1'), file(20, '2'))).toEqual(headers(file(20, '1'), file(20, '2')).hunks);
    const lines = hunksBetween(file(3000, '1'), file(3000, '2')).flatMap((hunk) => hunk.lines);
    expect(lines.filter((line) => line.startsWith('+'))).toEqual(Array(3000).fill('+  size: 2'));
  });
});
