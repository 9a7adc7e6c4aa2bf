const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;

export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

export const plain: Paint = (_style, text) => text;
export const colored: Paint = (style, text) => (text === '' ? '' : `\u001b[${CODES[style]}m${text}\u001b[0m`);

export function indent(lines: readonly string[], columns: number): string[] {
  const margin = ' '.repeat(columns);
  return lines.map((line) => margin + line);
}

/** The width of a column. An outlier sticks out rather than pushing every other row along. */
export function columnWidth(cells: readonly string[], limit: number): number {
  return cells.reduce((width, cell) => (cell.length > limit ? width : Math.max(width, cell.length)), 0);
}
