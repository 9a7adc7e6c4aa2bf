import { logsOf } from '../project/log.ts';
import { json } from '../render/index.ts';
import { renderLogs, renderLogsMarkdown } from '../render/log.ts';
import { colored, plain } from '../render/paint.ts';
import type { SharedFlags } from './flags.ts';
import { openLogins } from './live.ts';
import { requireFormat, usesColor } from './output.ts';
import { connectionOf } from './session.ts';

export async function logCommand(name: string | undefined, flags: SharedFlags & { since?: string }): Promise<number> {
  const { format, since } = flags;
  requireFormat('log', flags, 'markdown');
  const logs = await logsOf(await openLogins(flags), connectionOf(flags), { name, since });
  const [only] = logs.length === 1 ? logs : [];
  if (format === 'json') process.stdout.write(json(only ?? { formatVersion: 1, command: 'log', logs }));
  else if (format === 'markdown') process.stdout.write(renderLogsMarkdown(logs));
  else process.stdout.write(renderLogs(logs, usesColor(flags) ? colored : plain));
  return logs.some(({ cluster }) => cluster.id === null) ? 1 : 0;
}
