import { isDeepStrictEqual } from 'node:util';
import { changeKey } from '../fields.ts';
import { DEED } from './deeds.ts';
import type { Attempt, FileSet, Git, RecordedResource, ResourceName, Values } from './record.ts';

export interface AppliedResource extends RecordedResource {
  /** Applies since then that failed or never finished, oldest first. Any field of any of them may have been written. */
  attempts?: Attempt[];
}

export function declaredValue(values: Values, path: string): string | null {
  return values && Object.hasOwn(values, path) ? (values[path] as string) : null;
}

/** What was last applied from one repository and set of paths. */
export class LastApplied {
  readonly scope: FileSet;
  /** When the last apply started. */
  time: string;
  /** Of the last apply that had a commit, whether or not it finished. */
  git: Git | undefined;
  readonly resources = new Map<string, AppliedResource>();

  constructor(scope: FileSet, time: string, git?: Git) {
    this.scope = scope;
    this.time = time;
    this.git = git;
  }

  /**
   * What the resource may have been left as: its values when it was last applied in full, and then those of each apply
   * since that failed or never finished. Null stands for not declared.
   */
  everyValues(resource: ResourceName): Values[] {
    const { values = null, attempts = [] } = this.resources.get(changeKey(resource)) ?? {};
    return [values, ...attempts.map((attempt) => attempt.values)];
  }

  /** What must be recorded for these to become the last applied. `covers` is false for what an apply leaves out. */
  differences(declared: readonly RecordedResource[], covers: (resource: ResourceName) => boolean): RecordedResource[] {
    const wanted = new Map<string, RecordedResource>();
    for (const [key, { kind, name }] of this.resources)
      if (kind !== DEED) wanted.set(key, { kind, name, values: null });
    for (const { kind, name, values } of declared) {
      wanted.set(changeKey({ kind, name }), { kind, name, values: values && { ...values } });
    }
    return [...wanted.values()].filter((resource) => {
      const last = this.resources.get(changeKey(resource));
      return covers(resource) && (last?.attempts || !isDeepStrictEqual(last?.values ?? null, resource.values));
    });
  }

  attempt(id: string, { kind, name, values, found = null }: RecordedResource): void {
    const key = changeKey({ kind, name });
    const last = this.resources.get(key);
    const others = last?.attempts?.filter((attempt) => !isDeepStrictEqual(attempt.values, values)) ?? [];
    this.resources.set(key, { kind, name, values: last?.values ?? found, attempts: [...others, { id, values }] });
  }

  /** Nothing was written of this apply's attempt. */
  withdraw(id: string, resource: ResourceName): void {
    const key = changeKey(resource);
    const last = this.resources.get(key);
    const attempts = last?.attempts?.filter((attempt) => attempt.id !== id) ?? [];
    if (last && (last.values || attempts.length > 0)) this.resources.set(key, { ...last, attempts });
    else this.resources.delete(key);
  }

  /** The attempt of this apply was made in full, which ends the doubt about those before it. */
  settle(id: string, { kind, name }: ResourceName): void {
    const key = changeKey({ kind, name });
    const attempts = this.resources.get(key)?.attempts ?? [];
    const index = attempts.findIndex((attempt) => attempt.id === id);
    const values = attempts[index]?.values;
    if (values === undefined) return;
    const later = attempts.slice(index + 1);
    if (later.length > 0) this.resources.set(key, { kind, name, values, attempts: later });
    else if (values) this.resources.set(key, { kind, name, values });
    else this.resources.delete(key);
  }
}
