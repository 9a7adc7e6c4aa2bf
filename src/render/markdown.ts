import type { Plan } from '../core/plan.ts';
import { count, sum } from '../core/words.ts';
import type { Block } from './blocks.ts';
import { consentLines, howToAllow, standingLines } from './closing.ts';
import type { Look } from './paint.ts';
import { printable } from './printable.ts';
import { clusterLines, patchLines, planBlocks } from './text.ts';
import { changeTitle } from './titles.ts';
import { totalLines } from './totals.ts';
import { overallVerdict, tallyFindings } from './verdict.ts';

// Whatever a user or a broker wrote goes inside code, where GitHub and GitLab see no markup, mention or quick action.

/** GitHub takes comments of 65,536 characters. The rest is for the frame here, and for a marker that a poster adds. */
const ROOM = 62_000;
const LONGEST_LINE = 2_000;
const LONGEST_HEADING = 1_000;
/** A plan of this many lines is shown whole. */
const SHORT_PLAN_LINES = 40;
const FEWEST_LINES = 20;

function backticks(text: string, atLeast: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(atLeast, longest + 1));
}

function clip(line: string): string {
  // A fence must outgrow the longest run of backticks inside it, so runs are kept short.
  const tamed = line.replace(/`{8}(?=`)/g, '$& ');
  return tamed.length > LONGEST_LINE ? `${tamed.slice(0, LONGEST_LINE)}... (cut)` : tamed;
}

export function codeSpan(text: string): string {
  const content = clip(printable(text));
  const ticks = backticks(content, 1);
  return /^[^`\s]+$/.test(content) ? ticks + content + ticks : `${ticks} ${content} ${ticks}`;
}

export function fenced(paragraphs: readonly string[], language = 'diff'): string {
  const content = paragraphs.join('\n\n');
  const fence = backticks(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

const size = (lines: readonly string[]): number => lines.reduce((sum, line) => sum + line.length + 1, 1);

/** Drops the middle of a block that is too long, since its name comes first and its findings last. */
function shorten(lines: readonly string[], room: number): readonly string[] {
  let kept = lines;
  for (let half = lines.length >> 2; size(kept) > room && 2 * half >= FEWEST_LINES; half = Math.floor(half * 0.8)) {
    const gap = `    ... ${count(lines.length - 2 * half, 'line')} left out here; the text format has them all ...`;
    kept = [...lines.slice(0, half), gap, ...lines.slice(-half)];
  }
  return kept;
}

/** Hands out the room in a comment to whatever asks first. */
class Budget {
  private room = ROOM;

  /** Takes all of these lines, if they need no more than this share of what is left. */
  whole(lines: readonly string[], share: number): readonly string[] {
    if (size(lines) > this.room * share) return [];
    this.room -= size(lines);
    return lines;
  }

  /** `spared` is room that stays for later. */
  fit<T extends Pick<Block, 'lines'>>(blocks: readonly T[], spared = 0): { shown: string[]; left: T[] } {
    const shown: string[] = [];
    const left: T[] = [];
    for (const block of blocks) {
      const lines = shorten(block.lines.map(clip), (this.room - spared) / Math.min(blocks.length, 2));
      if (size(lines) > this.room - spared) {
        left.push(block);
        continue;
      }
      this.room -= size(lines);
      shown.push(lines.join('\n'));
    }
    return { shown, left };
  }
}

/** Merging approves whatever is lost, deleted, created or granted, so only plain edits and notes may be out of sight. */
function needsAttention({ changes, findings, hasMetadata }: Block): boolean {
  return (
    hasMetadata ||
    findings.some(({ level }) => level !== 'note') ||
    changes.some(({ action, status }) => action !== 'update' || status === 'failed')
  );
}

function deletionLines(blocks: readonly Block[]): string[] {
  const deletions = blocks.flatMap(({ changes }) => changes.filter(({ action }) => action === 'delete'));
  return [...new Set(deletions.map((change) => clip(`- ${printable(changeTitle(change))}`)))];
}

function contents(blocks: readonly Block[]): string {
  const changes = blocks.reduce((sum, block) => sum + block.changes.length, 0);
  const findings = tallyFindings(blocks.flatMap((block) => block.findings));
  return [changes > 0 && count(changes, 'change'), findings].filter(Boolean).join(', ');
}

function folded(summary: string, paragraphs: readonly string[]): string[] {
  if (paragraphs.length === 0) return [];
  return [`<details><summary>${summary}</summary>`, fenced(paragraphs), '</details>'];
}

function leftOut(what: string): string {
  return `**Too long to show here: ${what}.** The text and JSON formats have everything.`;
}

function bullets(lines: readonly string[]): string[] {
  return lines.length > 1 ? [lines.map((line) => `- ${line}`).join('\n')] : [...lines];
}

function consentParts(plans: readonly Plan[], budget: Budget): string[] {
  const consent = consentLines(plans);
  if (consent.length === 0) return [];
  const lines = budget.whole(consent, 1 / 3);
  if (lines.length === 0) return [`${howToAllow(plans)}. The block to paste is too long to show here.`];
  return [`${howToAllow(plans)}, or paste this into a file:`, fenced([lines.join('\n')], 'yaml')];
}

export function renderMarkdown(plans: readonly Plan[], look: Look): string {
  const { headline, remark } = overallVerdict(plans);
  const budget = new Budget();
  const totals = budget.whole(totalLines(plans, codeSpan), 1 / 4);
  const clusters = budget.whole(
    clusterLines(plans, codeSpan).filter((line) => line.length <= LONGEST_HEADING),
    1 / 4,
  );
  const standing = budget.whole(look.unfold ? [] : standingLines(plans, codeSpan), 1 / 4);
  const consent = consentParts(plans, budget);
  const blocks = planBlocks(plans, look);
  const isShort = sum(blocks.map(({ lines }) => lines.length)) <= SHORT_PLAN_LINES;
  const inSight = (block: Block): boolean => isShort || look.unfold || needsAttention(block);
  const routine = blocks.filter((block) => !inSight(block));
  // A deletion whose block does not fit is still named.
  const urgent = budget.fit(blocks.filter(inSight), Math.min(size(deletionLines(blocks)), ROOM / 3));
  const unshown = deletionLines(urgent.left);
  const named = budget.fit(unshown.length > 0 ? [{ lines: unshown }] : []);
  const rest = budget.fit(routine);
  const patched = patchLines(plans, look.paint);
  const patch = budget.fit(patched.length > 0 ? [{ lines: patched }] : []);
  const parts = [
    `### ${headline.replace(/\.$/, '')}`,
    ...(remark === undefined ? [] : [`**${remark}**`]),
    ...bullets(totals),
    ...bullets(clusters),
    ...(urgent.shown.length > 0 ? [fenced(urgent.shown)] : []),
    ...(urgent.left.length > 0 ? [leftOut(contents(urgent.left))] : []),
    ...(named.shown.length > 0 ? ['These deletions are among them:', fenced(named.shown)] : []),
    ...folded(`${urgent.shown.length > 0 ? 'The rest' : 'Details'}: ${contents(routine)}`, rest.shown),
    ...(rest.left.length > 0 ? [leftOut(contents(rest.left))] : []),
    ...folded('Patch', patch.shown),
    ...(patch.left.length > 0 ? [leftOut('the patch')] : []),
    ...standing,
    ...consent,
  ];
  return `${parts.join('\n\n')}\n`;
}
