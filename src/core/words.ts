/** 1204331 as "1,204,331". `toLocaleString` would cost 15 ms of start-up for the same. */
export function digits(number: number): string {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${digits(number)} ${number === 1 ? noun : plural}`;
}

/** "a, b and c", or "a, b and 7 more" past the limit. */
export function listOf(items: readonly (string | number)[], limit = 5, conjunction = 'and'): string {
  const shown = items.length > limit ? [...items.slice(0, limit), `${digits(items.length - limit)} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** Orders by code unit, so that output is the same in every locale. */
export function byText(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

export function sortedByKey<Value>(entries: Iterable<readonly [string, Value]>): (readonly [string, Value])[] {
  return [...entries].sort(([left], [right]) => byText(left, right));
}

const LINES_SHOWN = 8;

/** A finding may have thousands of things to list, and only a few lines for them. */
export function firstLines(lines: readonly string[]): string[] {
  const hidden = lines.length - LINES_SHOWN;
  return hidden > 1 ? [...lines.slice(0, LINES_SHOWN), `and ${digits(hidden)} more`] : [...lines];
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The words of a list that is written as one text. */
export function wordsIn(text: string): string[] {
  return text.trim().split(/\s+/);
}
