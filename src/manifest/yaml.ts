import { parseEvents, YAMLException } from 'js-yaml';
import { error, KplanError } from '../model/finding.ts';
import type { Finding } from '../model/plan.ts';
import { at, type SourceFile } from '../model/source.ts';
import type { YamlFile } from '../model/yaml.ts';
import { checkSize, MAX_DEPTH } from './limits.ts';
import { TextFile } from './source-file.ts';
import { TOO_DEEP, Walk } from './yaml-walk.ts';

/** Likely causes, told from the line that the parser stopped at. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^ *\t/m, 'Indent with spaces, not tabs'],
  [/^[ \t]*[\u00a0\u2000-\u200b\u3000]/m, 'Indent with plain spaces; this line has a non-breaking or wide one'],
  [/\{\{/, 'If this is a template, render it first; kplan’s own variables are written ${name}'],
  [/[[{][^"'\n]*\$\{/, 'Inside [ ] or { }, put quotes around a value that holds ${…}'],
  [/(?::|-|,) +[*!&@`%]|\[[*!&@`%]|: +\{\w+\}/, 'Put quotes around a value that starts with one of * ! & @ ` % {'],
  [/: +[^\s"'[{].*: /, 'Put quotes around a value that holds a colon and a space'],
];

function syntaxError(file: SourceFile, text: string, { reason, mark }: YAMLException): Finding {
  const conflict = text.search(/^<{7} /m);
  if (conflict >= 0) {
    return error('syntax', 'The file holds conflict markers', {
      ...at({ file, offset: conflict }),
      hint: 'Resolve the merge conflict',
    });
  }
  const offset = Math.min(mark?.position ?? 0, text.trimEnd().length);
  const place = at({ file, offset });
  if (reason.includes('maxDepth')) return error('limit', TOO_DEEP, place);
  const line =
    text
      .slice(text.lastIndexOf('\n', offset - 1) + 1, offset + 200)
      .slice(-400)
      .split('\n')[0] ?? '';
  const hint = HINTS.find(([pattern]) => pattern.test(line))?.[1];
  // What follows a colon or a double quote in a reason is quoted from the file, and may be a secret.
  return error('syntax', `This is not valid YAML: ${reason.replace(/(?:: | ").*/s, '')}`, {
    ...place,
    hint: hint ?? 'Check the indentation, quotes and brackets here and on the line above',
  });
}

/** Parses every document of a file. Faults come back as findings; it never throws on bad input. */
export function readYaml(name: string, text: string): YamlFile {
  const file = new TextFile(name, text);
  const refused = (findings: Finding[]): YamlFile => ({ file, text, documents: [], findings });
  try {
    checkSize(name, text);
    const walk = new Walk(file, text, parseEvents(text, { maxDepth: MAX_DEPTH }));
    return { file, text, documents: walk.documents(), findings: walk.findings };
  } catch (cause) {
    if (cause instanceof YAMLException) return refused([syntaxError(file, text, cause)]);
    if (cause instanceof KplanError) return refused(cause.findings);
    throw cause;
  }
}
