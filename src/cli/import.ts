import { existsSync } from 'node:fs';
import { join } from 'node:path';
import schema from '../../schemas/file.schema.json' with { type: 'json' };
import { SCHEMA_COPY } from '../ci/index.ts';
import { globsOfFlag } from '../files/glob-faults.ts';
import { shownPath } from '../files/paths.ts';
import { isYamlFile } from '../files/sources.ts';
import { importClusters } from '../project/import.ts';
import type { Project } from '../project/project.ts';
import { dropWhatNeedsFolder } from '../project/write-inventory.ts';
import { KINDS } from '../resources/index.ts';
import { type DeliveryFlags, deliver, outputFiles } from './deliver.ts';
import { openLogins } from './live.ts';
import { requireFormat, say } from './output.ts';
import { connectionOf } from './session.ts';

/** Starts each YAML file with the line that tells an editor of the schema. A folder gets a copy unless there is one. */
function withCompletion(files: ReadonlyMap<string, string>, out: string | undefined): Map<string, string> {
  const isAbove = out !== undefined && existsSync(SCHEMA_COPY) && !existsSync(join(out, SCHEMA_COPY));
  const path = isAbove ? shownPath(out, SCHEMA_COPY) : `./${SCHEMA_COPY}`;
  const line = `# yaml-language-server: $schema=${path}\n`;
  const result = new Map([...files].map(([name, text]) => [name, isYamlFile(name) ? line + text : text]));
  const needsCopy = out !== undefined && !existsSync(join(out, path));
  return needsCopy ? result.set(SCHEMA_COPY, `${JSON.stringify(schema, null, 2)}\n`) : result;
}

export async function importCommand(flags: DeliveryFlags & { topics?: string[] }): Promise<number> {
  requireFormat('import', flags);
  const selection = flags.topics && globsOfFlag('--topics', flags.topics, KINDS);
  const projects = await openLogins(flags);
  const { inventories, findings } = await importClusters(projects, connectionOf(flags), selection);
  if (flags.out === undefined) findings.push(...dropWhatNeedsFolder(inventories, 'not-imported'));
  const { clusters } = (projects[0] as Project).declaration;
  const files = outputFiles(inventories, flags, projects.length > 1 ? clusters : undefined);
  deliver('import', withCompletion(files, flags.out), { inventories, findings }, flags);
  if (projects.length > 1 && flags.format === 'text') say('Plan it together with the file that declares `clusters`.');
  return 0;
}
