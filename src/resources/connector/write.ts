import type { Cluster, WriteResult } from '../../core/backend.ts';
import { fieldAt } from '../../core/fields.ts';
import type { Change } from '../../core/plan.ts';
import { CONFIG, SENSITIVE } from '../config/index.ts';
import { keyOf, NOTES, placeOf, SECRETS, TARGET_STATES, type TargetState } from './connector.ts';
import { takeOver } from './rename.ts';
import { CREATE, DELETE, RESTART, SET_STATE } from './routes.ts';
import { isMasked, type RawConfig } from './secrets.ts';
import { settle } from './settle.ts';
import { validate } from './validate.ts';
import { editedConfig } from './view.ts';
import { Halt, halt, Worker, type WorkerOptions, withSecretsNoted } from './worker.ts';

export interface ConnectorWrite {
  readonly op: 'change-connector';
  readonly change: Change;
  readonly passwordKeys?: ReadonlySet<string>;
}

const asTarget = (state: string | null | undefined): TargetState | undefined =>
  TARGET_STATES.find((each) => each === state?.toLowerCase());

function edited(live: RawConfig, change: Change, { secret }: WorkerOptions): Map<string, string> {
  const { fields } = change;
  const config = editedConfig(live, fields, (reference) => secret?.(reference) ?? halt(`${reference} was not read`));
  const [secrets, plain] = [[...SECRETS.among(fields).keys()], [...CONFIG.among(fields).keys()]];
  return withSecretsNoted(config.set('name', placeOf(change).name), secrets, plain);
}

async function create(worker: Worker, change: Change, config: Map<string, string>): Promise<void> {
  const { name } = placeOf(change);
  const target = asTarget(fieldAt(change, 'state')?.after) ?? 'running';
  const from = fieldAt(change, 'renamedFrom')?.after;
  if (from) config.set(NOTES.renamingFrom, from);
  // A new connector with the note but no old one would pass for a rename that has copied its offsets.
  const old = from && (await ((await worker.config(name)) ? worker.config(from) : worker.existingConfig(from)));
  const initial = from ? 'stopped' : target;
  const body = {
    name,
    config: Object.fromEntries(config),
    initial_state: initial === 'running' ? undefined : initial.toUpperCase(),
  };
  // A rebalance can lose the answer to a creation that worked, so a name that is taken is looked at.
  if (!(await worker.write(CREATE, name, config, { body }, 409))) {
    const found = (await worker.config(name)) ?? halt(`${worker.reader.label} is still rebalancing`);
    const isSame = [...found].every(([key, value]) => isMasked(value) || config.get(key) === value);
    if (!isSame && !(from && found.get(NOTES.renamingFrom) === from))
      halt(`another connector named ${name} exists by now`);
    await worker.replaceConfig(name, found, config);
  }
  if (from) await takeOver(worker, from, name, old || undefined);
  if (initial !== target) await worker.write(SET_STATE[target], name, config);
  await settle(worker, name, target);
}

async function update(worker: Worker, change: Change, live: RawConfig, config: RawConfig): Promise<void> {
  const { name } = placeOf(change);
  const status = (await worker.nextStatus(name))?.status;
  const wanted = asTarget(fieldAt(change, 'state')?.after);
  // A new config must not run, even for a moment, on a connector that is to stand still.
  if (wanted && wanted !== 'running') await worker.write(SET_STATE[wanted], name, config);
  if (change.fields.some(({ path }) => keyOf(path))) await worker.replaceConfig(name, live, config);
  if (wanted === 'running') await worker.write(SET_STATE.running, name, config);
  if (status && [status.connector, ...status.tasks].some(({ state }) => state === 'FAILED'))
    await worker.write(RESTART, name, config, { query: { includeTasks: true, onlyFailed: true } });
  const hidden = change.fields.filter(({ before, secret }) => before === SENSITIVE || secret !== undefined);
  const former = withSecretsNoted(
    live,
    hidden.flatMap(({ path }) => keyOf(path) ?? []),
    [],
  );
  await settle(worker, name, wanted ?? asTarget(status?.connector.state) ?? 'running', former);
}

async function make(worker: Worker, change: Change, options: WorkerOptions): Promise<void> {
  const { name } = placeOf(change);
  if (change.action === 'delete') {
    await worker.write(DELETE, name, (await worker.config(name)) ?? new Map(), {}, 404);
    return;
  }
  const live = change.action === 'update' ? await worker.existingConfig(name) : new Map<string, string>();
  const config = edited(live, change, options);
  if (options.validateOnly) {
    const faults = await validate(worker.reader, config, worker.passwordKeys);
    if (!faults.known) halt(faults.detail);
    const [first] = faults.value.filter(({ isSure }) => isSure);
    if (first) halt(first.message);
  } else if (change.action === 'create') await create(worker, change, config);
  else await update(worker, change, live, config);
}

/** All the requests of one change, until the connector is as planned and has stayed so. */
export async function writeConnector(
  cluster: Cluster,
  write: ConnectorWrite,
  options: WorkerOptions,
): Promise<WriteResult> {
  const { connect } = placeOf(write.change);
  const [reader, writer] = [cluster.connect?.get(connect), cluster.connectWriters?.get(connect)];
  try {
    if (!reader || !writer) halt(`there is no Connect cluster ${connect}`);
    await make(new Worker(reader, writer, options, write.passwordKeys), write.change, options);
    return { status: 'done' };
  } catch (cause) {
    if (cause instanceof Halt) return cause.result;
    throw cause;
  }
}
