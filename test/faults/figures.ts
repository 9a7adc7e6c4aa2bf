// Each test file counts what it did, and main.ts makes one table of it all.
import { appendFileSync, readFileSync } from 'node:fs';
import type { Release } from './bed.ts';

/** Numbers by what they count, such as "rounds". */
export class Figures {
  readonly counts: Record<string, number> = {};

  count(figure: string, amount = 1) {
    this.counts[figure] = (this.counts[figure] ?? 0) + amount;
  }

  /** Adds a row to the table. It does nothing outside `npm run faults`. */
  report(run: string, { kafkaVersion = 'None', zookeeper }: Release = {}) {
    const roundsFirst = Object.entries(this.counts).sort(([a], [b]) => Number(b === 'rounds') - Number(a === 'rounds'));
    const counted = roundsFirst.map(([figure, amount]) => `${figure}: ${amount.toLocaleString('en')}`);
    const cells = [run, zookeeper ? `${kafkaVersion} with ZooKeeper` : kafkaVersion, counted.join('<br>')];
    const file = process.env.FAULTS_FIGURES;
    if (file && counted.length > 0) appendFileSync(file, `| ${cells.join(' | ')} |\n`);
  }
}

export function tableOf(file: string) {
  const rows = readFileSync(file, 'utf8').split('\n').filter(Boolean).sort();
  return ['| Run | Kafka | Counted |', '|---|---|---|', ...rows].join('\n');
}
