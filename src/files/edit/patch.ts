import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from 'diff';
import type { YamlFile } from '../nodes.ts';
import { hunksBetween } from './hunks.ts';

export type FileText = Pick<YamlFile, 'file' | 'text'>;

/** Gives a line of the file as it may be shown: unchanged, unless it could hold a secret. */
function masker({ file, text }: FileText): (number: number, line: string) => string {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (number, line) => {
    const bare = line.replace(/^\ufeff/, '').trimEnd();
    const excerpt = file.excerpt(starts[number - 1] ?? 0);
    return bare === '' || excerpt === bare ? line : (excerpt ?? '***');
  };
}

/** A unified diff for `git apply`, as long as no line had to be masked. */
export function patchBetween(before: FileText, after: FileText): string {
  const { name } = before.file;
  const [maskOld, maskNew] = [masker(before), masker(after)];
  const masked = (hunk: StructuredPatchHunk): StructuredPatchHunk => {
    let [oldLine, newLine] = [hunk.oldStart, hunk.newStart];
    const lines = hunk.lines.map((line) => {
      const [mark, content] = [line.charAt(0), line.slice(1)];
      if (mark === '\\') return line;
      if (mark === '+') return mark + maskNew(newLine++, content);
      if (mark === ' ') newLine++;
      return mark + maskOld(oldLine++, content);
    });
    return { ...hunk, lines };
  };
  const files = { oldFileName: `a/${name}`, newFileName: `b/${name}`, oldHeader: undefined, newHeader: undefined };
  return formatPatch({ ...files, hunks: hunksBetween(before.text, after.text).map(masked) }, FILE_HEADERS_ONLY);
}
