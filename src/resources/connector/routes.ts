// Connect's REST API. A worker's errors quote configs, so no route passes them on unread.

import type { Refusal, WriteRoute } from '../../backends/http/route.ts';
import { shape, type ValueOf } from '../../backends/http/shape.ts';

/** While workers rebalance they answer 409 or 500, as they do for lasting faults. Only the words tell them apart. */
const PASSING =
  /rebalanc|stale configuration|conflicting operation|leader|still starting|not (?:yet )?(?:been )?started/i;

const NO_CLASS = /Failed to find any class|does not implement/i;

function retry({ status, message }: Refusal): boolean | undefined {
  if (NO_CLASS.test(message)) return false;
  return (status !== 400 && PASSING.test(message)) || undefined;
}

const COMMON = { neverQuoted: true, retry } as const;
const nullIfAbsent = ({ status }: Refusal): null | undefined => (status === 404 ? null : undefined);

const CONFIG = shape.map(shape.optional(shape.text));
const STATUS = { state: shape.text, trace: shape.optional(shape.text) };
const LISTED = shape.object({
  info: shape.object({ config: CONFIG, type: shape.optional(shape.text), tasks: shape.list(shape.anything) }),
  status: shape.object({
    connector: shape.object(STATUS),
    tasks: shape.list(shape.object({ ...STATUS, id: shape.integer })),
  }),
});
export type ListedConnector = ValueOf<typeof LISTED>;

const get = <T>(path: string, reply: (value: unknown) => value is T) => ({
  ...COMMON,
  method: 'GET' as const,
  path,
  reply,
});

export const WORKER = get('/', shape.object({ version: shape.optional(shape.text) }));
export const LIST = get('/connectors', shape.map(LISTED));
export const PLUGINS = get('/connector-plugins', shape.list(shape.object({ class: shape.text })));
export const PLUGIN_KEYS = {
  ...get('/connector-plugins/{type}/config', shape.list(shape.object({ name: shape.text, type: shape.text }))),
  recover: ({ status, message }: Refusal) =>
    status === 404 || status === 400 || NO_CLASS.test(message) ? [] : undefined,
};
export const GET_CONFIG = { ...get('/connectors/{name}/config', shape.orNull(CONFIG)), recover: nullIfAbsent };
export const GET_OFFSETS = { ...get('/connectors/{name}/offsets', shape.text), verbatim: true as const };
export const ACTIVE_TOPICS = get(
  '/connectors/{name}/topics',
  shape.map(shape.object({ topics: shape.list(shape.text) })),
);

const VERDICT = shape.object({ name: shape.text, errors: shape.list(shape.text) });
/** Null where the workers have no such class. */
export const VALIDATE = {
  ...COMMON,
  method: 'PUT' as const,
  path: '/connector-plugins/{type}/config/validate',
  reply: shape.orNull(shape.object({ configs: shape.list(shape.object({ value: shape.optional(VERDICT) })) })),
  recover: ({ message }: Refusal) => (NO_CLASS.test(message) ? null : undefined),
};

/** What a write was refused with, for the caller to judge before any of it is shown. */
export class Refused {
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    this.refusal = refusal;
  }
}

function write(method: WriteRoute<unknown>['method'], path: string): WriteRoute<unknown> {
  const recover = (refusal: Refusal): Refused | undefined =>
    [400, 404, 409, 500].includes(refusal.status) ? new Refused(refusal) : undefined;
  return { ...COMMON, method, path, reply: shape.anything, writes: 'idempotent', recover };
}

export const CREATE = write('POST', '/connectors');
export const PUT_CONFIG = write('PUT', '/connectors/{name}/config');
export const PATCH_CONFIG = write('PATCH', '/connectors/{name}/config');
export const PATCH_OFFSETS = write('PATCH', '/connectors/{name}/offsets');
export const RESTART = write('POST', '/connectors/{name}/restart');
export const DELETE = write('DELETE', '/connectors/{name}');
export const SET_STATE = {
  running: write('PUT', '/connectors/{name}/resume'),
  paused: write('PUT', '/connectors/{name}/pause'),
  stopped: write('PUT', '/connectors/{name}/stop'),
};
