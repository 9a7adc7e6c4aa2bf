import type { SecretRef } from '../core/desired.ts';
import { KplanError } from '../core/finding.ts';
import { listAt, valueAt } from '../core/group-by.ts';
import type { Finding } from '../core/plan.ts';
import { type Origin, sourceOf } from '../core/source.ts';
import { listOf } from '../core/words.ts';
import { TOPIC_CONFIGS } from '../resources/config/index.ts';
import type { InputField } from './field.ts';

const LINES_LISTED = 200;
const NOTES = /(^|\.)(labels|annotations|description)(\.|$)/;

function otherPlaces(origins: readonly Origin[]): string[] {
  const lines = new Map<string, number[]>();
  for (const { file, offset } of origins) listAt(lines, file.name).push(file.locate(offset).line);
  return [...lines].map(([file, numbers]) => `Repeated at ${file}:${listOf([...new Set(numbers)], LINES_LISTED)}`);
}

/** What a conversion has to say. A remark that holds in many places is made once, and lists them. */
export class ConvertReport {
  readonly errors: Finding[] = [];
  private readonly remarks = new Map<string, { finding: Finding; origins: Set<Origin> }>();
  private readonly variables = new Map<string, Map<string, string>>();

  /** Keeps a fault in one resource from hiding those in the next. */
  attemptEach<Item, Result>(items: Iterable<Item>, read: (item: Item) => Result | Result[]): Result[] {
    return [...items].flatMap((item) => {
      try {
        return read(item);
      } catch (cause) {
        if (!(cause instanceof KplanError)) throw cause;
        for (const finding of cause.findings) this.errors.push(finding);
        return [];
      }
    });
  }

  /** Leaves out the field with all that it holds. */
  discard(field: InputField, message: string, hint?: string): undefined {
    field.dismiss();
    this.leftOut(field.origin, message, hint);
  }

  leftOut(origin: Origin, message: string, hint?: string, level: 'warning' | 'note' = 'warning'): void {
    this.remark({ code: 'not-converted', level, message, hint }, origin);
  }

  /** kplan will remove something that the other tool kept. */
  ownsMore(origin: Origin, message: string, hint: string): void {
    this.remark({ code: 'ownership', level: 'warning', message, hint }, origin);
  }

  /** kplan will keep something that the other tool removed. */
  ownsLess(origin: Origin, message: string, hint: string): void {
    this.remark({ code: 'ownership', level: 'note', message, hint }, origin);
  }

  deletes(origin: Origin, message: string): void {
    const hint = 'Remove it from the converted files if it should stay';
    this.remark({ code: 'deletion', level: 'warning', message, hint }, origin);
  }

  /** Stands in for a password, which is never copied. Different `words` never get the same variable. */
  secretFromEnvironment(words: readonly string[], origin: Origin): SecretRef {
    const stem = ['KAFKA', ...words].join('_').replace(/\W+/g, '_').toUpperCase();
    const takers = valueAt(this.variables, stem, () => new Map());
    const name = valueAt(takers, JSON.stringify(words), () => (takers.size > 0 ? `${stem}_${takers.size + 1}` : stem));
    const message = `No secret is copied: the converted files read this one from the environment variable ${name}`;
    this.remark({ code: 'secret', level: 'warning', message, hint: `Set ${name} where kplan and kapply run` }, origin);
    return { secret: `\${env:${name}}` };
  }

  private remark(finding: Finding, origin: Origin): void {
    valueAt(this.remarks, finding.message, () => ({ finding, origins: new Set<Origin>() })).origins.add(origin);
  }

  listUnread(document: InputField): void {
    for (const { key, field } of document.unread()) {
      const { path, origin } = field;
      if (/^configs?$/.test(key) || TOPIC_CONFIGS.has(key)) {
        const hint = 'Check its indentation and spelling. If it should apply, correct it and convert again';
        this.leftOut(origin, `The config at ${path} is not where this format expects it, and was left out`, hint);
      } else {
        const level = NOTES.test(path) ? 'note' : 'warning';
        this.leftOut(origin, `The key ${path} has no counterpart in kplan, and was left out`, undefined, level);
      }
    }
  }

  findings(): Finding[] {
    return [...this.remarks.values()].map(({ finding, origins }) => {
      const [first, ...others] = origins;
      return { ...finding, ...sourceOf(first), ...(others.length > 0 && { details: otherPlaces(others) }) };
    });
  }
}
