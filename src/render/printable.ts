const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * Untrusted text as one harmless line. Control and bidirectional characters are spelled out, and the `##[` and `##vso[`
 * that CI runners obey anywhere in a line of output are broken up.
 */
export function printable(text: string): string {
  return text
    .replace(UNSAFE, (unsafe) => SHORT_ESCAPES[unsafe] ?? unicodeEscape(unsafe))
    .replace(/(##(?:vso)?)\[/gi, '$1\\[');
}

/** For text that opens a line, where GitHub's runner takes `::` for a command however it is indented. */
export function printableLine(text: string): string {
  return printable(text).replace(/^(\s*)::/, '$1\\::');
}
