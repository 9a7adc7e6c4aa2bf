import { KplanError } from '../finding.ts';
import { type Known, known, unknown } from '../known.ts';
import { type Apply, Journal, type RunningApply } from './journal.ts';
import { lineageOf } from './lineage.ts';
import type { Past } from './past.ts';
import type { JournalStore } from './store.ts';

/** One run's use of the journal, which is opened when it is first read. */
export class JournalSession {
  private readonly open: () => Promise<Known<JournalStore>>;
  private readonly files: () => Promise<Past['files']>;
  private readonly version: string;
  private opened: { store: JournalStore; journal: Journal } | undefined;
  private reading: Promise<Known<Past>> | undefined;

  /** `version` is kplan's own. */
  constructor(open: JournalSession['open'], files: JournalSession['files'], version: string) {
    this.open = open;
    this.files = files;
    this.version = version;
  }

  get created(): boolean {
    return this.opened?.store.created === true;
  }

  /** Reads what has been added since the last call. */
  recall(): Promise<Known<Past>> {
    const earlier = this.reading;
    this.reading = (async (): Promise<Known<Past>> => {
      const before = await earlier;
      return before && !before.known && before.why !== 'no-answer' ? before : this.read();
    })();
    return this.reading;
  }

  /** The last reading, or the first. */
  latest(): Promise<Known<Past>> {
    return this.reading ?? this.recall();
  }

  start(apply: Apply): Promise<RunningApply> {
    if (!this.opened) throw new Error('The journal was not read');
    return this.opened.journal.start(apply);
  }

  private async read(): Promise<Known<Past>> {
    try {
      const [files, store] = await Promise.all([this.files(), this.opened ? known(this.opened.store) : this.open()]);
      if (!store.known) return store;
      this.opened ??= { store: store.value, journal: new Journal(store.value, this.version) };
      const { history, warnings } = await this.opened.journal.read();
      return known({ history, warnings, files, ...lineageOf(history, files) });
    } catch (cause) {
      if (!(cause instanceof KplanError)) throw cause;
      return unknown(cause.findings[0]?.code === 'unauthorized' ? 'unauthorized' : 'no-answer', cause.message);
    }
  }
}
