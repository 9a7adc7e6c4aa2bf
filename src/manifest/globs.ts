import picomatch from 'picomatch/posix.js';
import type { Globs } from '../model/desired.ts';

/** Names are not paths, so what is special in one is swapped for a private character, in patterns and names alike. */
function asText(text: string): string {
  return text.replace(/[/\\()|+!@"^$.\n\r]/g, (special) => String.fromCharCode(0xe000 + special.charCodeAt(0)));
}

/** `*`, `?`, `[a-z]` and `{a,b}` are special; all else is text. */
export function compileGlobs(patterns: readonly string[]): Globs {
  const isMatch = picomatch(patterns.filter(Boolean).map(asText));
  return { patterns, matches: (name) => isMatch(asText(name)) };
}
