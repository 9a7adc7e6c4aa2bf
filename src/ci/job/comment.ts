// One comment on a pull request or a merge request, updated in place.

import { send } from '../../backends/http/send.ts';
import { jsonOf } from '../../backends/http/shape.ts';
import { Transport } from '../../backends/http/transport.ts';
import { fail, findingsOf } from '../../core/finding.ts';
import { type Finding, makePlan, type Plan } from '../../core/plan.ts';
import { shortHash } from '../cluster-id.ts';

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

interface Account {
  readonly id: number;
  readonly type?: string;
}

interface Comment {
  readonly id: number;
  readonly body?: string;
  /** GitHub's name for the author. */
  readonly user?: Account | null;
  readonly author?: Account;
}

/** Where the comments of one request are, in a service's REST API. */
export interface Thread {
  readonly service: 'GitHub' | 'GitLab';
  readonly api: string | undefined;
  readonly token: string | undefined;
  readonly comments: string;
  /** The method and path that edit a comment. */
  edit(id: number): [string, string];
  /** What to do about a refusal. */
  readonly hint: string;
}

async function request<T>(thread: Thread, method: string, path: string, body?: object): Promise<T> {
  const { service, api, token, hint } = thread;
  const code = service === 'GitHub' ? 'github' : 'gitlab';
  if (!token) fail(code, `There is no token for ${service}`, { hint });
  const transport = new Transport(TIMEOUT_MS, process.env);
  const headers = { accept: 'application/json', authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const sent = { method, url: new URL(`${api}${path}`), headers, body: body && JSON.stringify(body) };
  const { status, text } = await send(transport, async () => sent, { isRepeatable: method !== 'POST' })
    .catch(({ message }: Error) =>
      fail(code, `${service}'s API at ${api} did not answer: ${message}`, { hint: 'Run the job again' }),
    )
    .finally(() => transport.close());
  if (status >= 300) fail(code, `${service} answered ${status} to ${method} ${path}`, { hint });
  return (jsonOf(text) ?? fail(code, `${service}'s answer to ${method} ${path} is not JSON`)) as T;
}

/** Anyone can post the marker, and could edit a plan that was written into their comment, so the author counts. */
async function findComment(thread: Thread, marker: string): Promise<number | undefined> {
  // The token of a GitHub workflow or app cannot ask who it is, and comments as a bot.
  const self = await request<Account>(thread, 'GET', '/user').catch((cause) => {
    if (thread.service !== 'GitHub') throw cause;
  });
  const isOurs = ({ user, author = user ?? undefined }: Comment): boolean =>
    self ? author?.id === self.id : author?.type === 'Bot';
  for (let page = 1; ; page++) {
    const batch = await request<Comment[]>(thread, 'GET', `${thread.comments}?per_page=${PAGE_SIZE}&page=${page}`);
    const found = batch.find((comment) => comment.body?.startsWith(marker) && isOurs(comment));
    if (found || batch.length < PAGE_SIZE) return found?.id;
  }
}

/**
 * Updates our comment on this subject, or else adds one. The plan is in the job's log too, so a comment that cannot be
 * posted fails nothing, and gives a warning to print.
 */
export async function keepComment(thread: Thread, subject: unknown, markdown: string): Promise<Plan | undefined> {
  const marker = `<!-- kplan ${shortHash(JSON.stringify(subject), 16)} -->`;
  try {
    const id = await findComment(thread, marker);
    const [method, path] = id === undefined ? ['POST', thread.comments] : thread.edit(id);
    await request(thread, method, path, { body: `${marker}\n${markdown}` });
    return undefined;
  } catch (cause) {
    const findings = findingsOf(cause).map(
      (finding): Finding => ({ ...finding, level: 'warning', message: `No comment was posted: ${finding.message}` }),
    );
    return makePlan('plan', [], findings);
  }
}
