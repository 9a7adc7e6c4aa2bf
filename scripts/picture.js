// Draws the demo's blocked plan for the README: script -qec "npm run demo" demo.log && node scripts/picture.js demo.log
import { readFileSync, writeFileSync } from 'node:fs';

const STYLES = {
  1: 'font-weight="bold"',
  2: 'fill="#8b949e"',
  31: 'fill="#ff7b72"',
  32: 'fill="#7ee787"',
  33: 'fill="#e3b341"',
  35: 'fill="#d2a8ff"',
  36: 'fill="#79c0ff"',
};
const [COLUMN, ROW, MARGIN] = [8.45, 20, 20];
const ESCAPE = '\u001b[';

const log = readFileSync(process.argv[2], 'utf8').replaceAll('\r', '').replaceAll(`${ESCAPE}K`, '');
const blockedAt = log.indexOf('Blocked (data-loss)');
const end = log.indexOf('\n\n', log.indexOf('until: ', blockedAt));
const lines = log.slice(log.lastIndexOf('$ kapply', blockedAt), end).trim().split('\n');

function spans(line) {
  const [first, ...rest] = line.split(ESCAPE);
  return [['0', first], ...rest.map((part) => /^(\d+)m(.*)/.exec(part).slice(1))].filter(([, text]) => text);
}

const rows = lines.map(spans);
const width =
  Math.ceil(Math.max(...rows.map((row) => row.reduce((sum, [, text]) => sum + text.length, 0))) * COLUMN) + 2 * MARGIN;
const height = rows.length * ROW + 2 * MARGIN;
const text = rows.map((row, index) => {
  const parts = row.map(
    ([code, words]) =>
      `<tspan ${STYLES[code] ?? ''}>${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll(' ', '\u00a0')}</tspan>`,
  );
  return `<text x="${MARGIN}" y="${MARGIN + 14 + index * ROW}">${parts.join('')}</text>`;
});
writeFileSync(
  new URL('../docs/plan.svg', import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="#e6edf3">
<title>A plan that blocks a retention cut</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${text.join('\n')}
</svg>
`,
);
