// Ways to spoil a document, for the fuzzers.
import type { Dice } from './dice.ts';
import type { Reply } from './relay.ts';

const JUNK = [
  ...[null, true, 0, -1, 1.5, 1e308, [], {}, [null], [[]], [{}], { length: 1 }, JSON.parse('{"__proto__": {}}')],
  ...['', ' ', 'constructor', '__proto__', '\u001b[2J', '\ud800', '%', '(', '9999-99-99', '2027-02-30T25:61:00.000Z'],
  'x'.repeat(5000),
];

function pathsIn(value: unknown, path: string[] = []): string[][] {
  const inner = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [path, ...inner.flatMap(([key, each]) => pathsIn(each, [...path, key]))];
}

/** Takes one value out of a JSON text, or puts junk in its place. `path` says which. */
export function damageValue(dice: Dice, json: string) {
  const holder = { root: JSON.parse(json) };
  const path = dice.pick(pathsIn(holder.root, ['root']));
  const parent = path.slice(0, -1).reduce((outer, key) => outer[key], holder);
  parent[path.at(-1) as string] = dice.chance(20) ? undefined : dice.pick(JUNK);
  return { text: JSON.stringify(holder.root) ?? '', path };
}

/** Cuts a text short, or drops, doubles or adds a little of it. */
export function damageText(dice: Dice, text: string) {
  const at = dice.below(text.length);
  const [start, rest, length] = [text.slice(0, at), text.slice(at), 1 + dice.below(8)];
  const added = dice.pick([...'"\\{[,:#&\n\0', '['.repeat(5000)]);
  return start + dice.pick(['', rest.slice(length), rest.slice(0, length) + rest, added + rest]);
}

/** What a gateway, a refused login or a broken server gives in place of a sound reply. None says "there is no such thing". */
export const brokenReplies = (sound: string): Reply[] => [
  ...['', 'null', '0', '<html>Sign in</html>', sound.slice(0, -1)].map((text) => ({ status: 200, text })),
  { status: 204, text: '' },
  { status: 302, text: '' },
  { status: 401, text: '{"error_code":401,"message":"Unauthorized"}' },
  { status: 403, text: '{"error_code":40301,"message":"Denied"}' },
  ...['', '<html>Not Found</html>', '{"error_code":404,"message":"HTTP 404 Not Found"}', '{"error_code":4040'].map(
    (text) => ({ status: 404, text }),
  ),
  { status: 405, text: '' },
];
