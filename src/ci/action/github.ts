import { readFileSync } from 'node:fs';
import type { Thread } from '../job/comment.ts';

export interface PullRequest {
  readonly number: number;
  readonly base: { readonly sha: string };
}

/** What started this run. `before` is the commit that a push started from. */
export interface Event {
  readonly pull_request?: PullRequest;
  readonly merge_group?: { readonly base_sha: string };
  readonly before?: string;
}

export function readEvent(): Event {
  const path = process.env.GITHUB_EVENT_PATH;
  return path ? JSON.parse(readFileSync(path, 'utf8')) : {};
}

export function pullRequestThread(number: number, token: string | undefined): Thread {
  const issues = `/repos/${process.env.GITHUB_REPOSITORY}/issues`;
  return {
    service: 'GitHub',
    api: process.env.GITHUB_API_URL,
    token,
    comments: `${issues}/${number}/comments`,
    edit: (id) => ['PATCH', `${issues}/comments/${id}`],
    hint: 'Give the job `pull-requests: write`. A pull request from a fork never has it',
  };
}
