import type { Progress } from '../engine/apply.ts';
import type { Phase } from '../model/kind.ts';
import { roughBytes } from '../model/units.ts';
import { digits } from '../model/words.ts';

const BAR_WIDTH = 24;
const LOG_INTERVAL_MS = 5000;

const ACTIVITIES: Record<Phase, string> = {
  admit: "Granting this principal's own access",
  fence: 'Adding denies',
  grant: 'Granting access',
  'pin-topics': 'Setting topic overrides',
  'set-brokers': 'Setting broker configs',
  defaults: 'Changing broker defaults',
  'unset-brokers': 'Removing broker configs',
  topics: 'Creating and changing topics',
  move: 'Moving replicas',
  grow: 'Adding partitions',
  delete: 'Deleting topics',
  deny: 'Adding denies',
  revoke: 'Revoking access',
  lift: 'Removing denies',
  resign: "Changing this principal's own access",
};
const WAITS = {
  writing: '',
  reading: ', waiting for every broker to show it',
  throttled: ", waiting for the controller's mutation quota",
};

function lineOf({ phase, doing, done, total, bytesDone, bytesTotal }: Progress, bar: boolean): string {
  const filled = Math.round(BAR_WIDTH * Math.min(1, bytesTotal ? (bytesDone ?? 0) / bytesTotal : done / (total || 1)));
  const meter = bar ? ` [${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}]` : ':';
  const bytes = bytesTotal ? `, ${roughBytes(bytesDone ?? 0)} of ${roughBytes(bytesTotal)}` : '';
  return `${ACTIVITIES[phase]}${meter} ${digits(done)} of ${digits(total)}${bytes}${WAITS[doing]}`;
}

/** One line that is redrawn on a terminal; in a log, a line for each phase and one now and then. */
export function progressReporter(stream: NodeJS.WriteStream): { report(progress: Progress): void; end(): void } {
  let last = { phase: '', doing: '', time: 0 };
  const clear = stream.isTTY ? '\r\x1b[K' : '';
  return {
    report(progress) {
      const { phase, doing } = progress;
      if (stream.isTTY) {
        stream.write(clear + lineOf(progress, true).slice(0, (stream.columns || 80) - 1));
      } else if (
        phase !== last.phase ||
        (doing === 'throttled' && last.doing !== doing) ||
        Date.now() - last.time > LOG_INTERVAL_MS
      ) {
        last = { phase, doing, time: Date.now() };
        stream.write(`${lineOf(progress, false)}\n`);
      }
    },
    end: () => void stream.write(clear),
  };
}
