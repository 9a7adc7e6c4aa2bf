import { type Outcome, shown } from './scenario.ts';

const COLUMNS = 3;
const PANEL_WIDTH = 345;
const LABEL_WIDTH = 92;
const BAR_WIDTH = 130;
const ROW = 18;
const MARGIN = 16;

/** A panel a case, each on its own linear scale, fastest first. */
export function chart(outcomes: Outcome[]) {
  const panelHeight = (Math.max(...outcomes.map(({ timings }) => timings.length)) + 2) * ROW;
  const panels = outcomes.map(({ title, timings }, index) => {
    const done = timings.filter(({ outcome }) => outcome !== 'failed').toSorted((a, b) => a.ms - b.ms);
    const longest = Math.max(...done.map(({ ms }) => ms));
    const bars = done.map((timing, row) => {
      const y = (row + 1) * ROW;
      const width = Math.max(1, Math.round((timing.ms / longest) * BAR_WIDTH));
      const fill = timing === timings[0] ? '#0969da' : '#afb8c1';
      return `<text y="${y}">${timing.label}</text>
<rect x="${LABEL_WIDTH}" y="${y - 10}" width="${width}" height="12" fill="${fill}"/>
<text x="${LABEL_WIDTH + width + 5}" y="${y}">${shown(timing)} ms</text>`;
    });
    const left = MARGIN + (index % COLUMNS) * PANEL_WIDTH;
    const top = MARGIN + 12 + Math.floor(index / COLUMNS) * panelHeight;
    return `<g transform="translate(${left} ${top})">\n<text font-weight="bold">${title}</text>\n${bars.join('\n')}\n</g>`;
  });
  const width = Math.min(COLUMNS, outcomes.length) * PANEL_WIDTH + MARGIN;
  const height = Math.ceil(outcomes.length / COLUMNS) * panelHeight + MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Median times; shorter is better</title>
<rect width="100%" height="100%" fill="#ffffff"/>
${panels.join('\n')}
</svg>
`;
}
