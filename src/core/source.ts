import type { Source } from './generated/plan.ts';

/** A file that was read. Lines are worked out on demand, since most positions are never shown. */
export interface SourceFile {
  readonly name: string;
  locate(offset: number): Source;
  /** The line at this offset, with secrets masked. */
  excerpt(offset: number): string | undefined;
}

export interface Origin {
  readonly file: SourceFile;
  readonly offset: number;
}

/** A resolved value and the place where it was written. */
export interface Written<T> {
  readonly value: T;
  readonly origin: Origin;
}

export function locate({ file, offset }: Origin): Source {
  return file.locate(offset);
}

export function sourceOf(origin: Origin | undefined): { source?: Source } {
  return origin ? { source: locate(origin) } : {};
}

/** Spread into a finding to point it at a line. */
export function at(origin: Origin | undefined): { source?: Source; excerpt?: string } {
  return origin ? { ...sourceOf(origin), excerpt: origin.file.excerpt(origin.offset) } : {};
}

export function describeSource(source: Source): string {
  return `${source.file}:${source.line}:${source.column}`;
}

export function describeOrigin(origin: Origin): string {
  return describeSource(locate(origin));
}
