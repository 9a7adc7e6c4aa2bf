import { parseEvents, YAMLException } from 'js-yaml';
import { error, KplanError } from '../model/finding.ts';
import type { Finding } from '../model/plan.ts';
import { at, type SourceFile } from '../model/source.ts';
import type { YamlFile } from '../model/yaml.ts';
import { checkSize, MAX_DEPTH } from './limits.ts';
import { ODD_SPACE, ODD_SPACE_HINT, TextFile } from './source-file.ts';
import { TOO_DEEP, Walk } from './yaml-walk.ts';

/** Likely causes, by what a line holds. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^ *\t/m, 'Indent with spaces, not tabs'],
  [/^```/, 'Remove the Markdown fences'],
  [ODD_SPACE, ODD_SPACE_HINT],
  [/\{\{/, 'If this is a template, render it first; a kplan variable is written ${name}'],
  [/[[{][^"'\n]*\$\{/, 'Inside [ ] or { }, put quotes around a value that holds ${…}'],
  [/(?::|-|,) +[*!&@`%]|\[[*!&@`%]|: +\{\w+\}/, 'Put quotes around a value that starts with one of * ! & @ ` % {'],
  [/: +[^\s"'[{].*: /, 'Put quotes around a value that holds a colon and a space'],
];

/** The parser often stops on the line after the slip. */
function likelyCause(text: string, offset: number): string | undefined {
  const [rest] = text.slice(offset, offset + 200).split('\n');
  const lines = `${text.slice(Math.max(0, offset - 400), offset)}${rest}`.replace(/(?:^|\s)#.*/g, '').split('\n');
  return lines
    .slice(-2)
    .reverse()
    .flatMap((line) => HINTS.filter(([pattern]) => pattern.test(line)))[0]?.[1];
}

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
  const hint = likelyCause(text, offset);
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
