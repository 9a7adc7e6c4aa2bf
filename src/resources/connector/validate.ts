// Asks the workers what they make of a config, without changing anything.

import type { HttpReader } from '../../backends/http/index.ts';
import type { ClusterReader } from '../../core/backend.ts';
import { about, fieldAt } from '../../core/fields.ts';
import { error, type Fault, unreadable, warning } from '../../core/finding.ts';
import { valueAt } from '../../core/group-by.ts';
import { assuming, type Known, known, UNREAD } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { suggest } from '../../core/suggest.ts';
import { listOf } from '../../core/words.ts';
import { CLASS, existingConnector, keyOf, pathOf, placeOf } from './connector.ts';
import { listConnectors, rawConfig } from './read.ts';
import { PLUGINS, VALIDATE, WORKER } from './routes.ts';
import { isMasked, quotable, type RawConfig, WITHHELD } from './secrets.ts';
import { editedConfig, passwordKeysFor } from './view.ts';

/** How Kafka words a fault of one key alone. A plugin's own checks may involve any key. */
const OF_ONE_KEY = /^(?:Missing required configuration|Invalid value .* for configuration)/s;
const NOT_READ = '[hidden]';

interface ConfigFault extends Fault {
  readonly key: string;
  /** False where the worker may only be missing a secret that it was not sent. */
  readonly isSure: boolean;
}

async function unknownClass(worker: HttpReader, type: string): Promise<ConfigFault> {
  const classes = assuming(await worker.read(PLUGINS), []).map((plugin) => plugin.class.replace(/^.*\./, ''));
  const meant = suggest(type.replace(/^.*\./, ''), classes);
  const hint = meant
    ? `Did you mean ${meant}?`
    : `Install its plugin on every worker. They have ${listOf(classes, 10) || 'none'}`;
  return { key: CLASS, isSure: true, message: `The workers have no connector class ${type}`, hint };
}

/** Masked values are left out of the question. */
export async function validate(
  worker: HttpReader,
  config: RawConfig,
  passwordKeys?: ReadonlySet<string>,
): Promise<Known<ConfigFault[]>> {
  const sent = new Map([...config].filter(([, value]) => !isMasked(value)));
  const type = config.get(CLASS) ?? '';
  const read = await worker.read(VALIDATE, { params: { type }, body: Object.fromEntries(sent) });
  if (!read.known) return read;
  if (!read.value) return known([await unknownClass(worker, type)]);
  const faults = read.value.configs.flatMap(({ value }): ConfigFault[] => {
    const [key, text] = [value?.name, value?.errors[0]];
    if (key === undefined || text === undefined || config.has(key) !== sent.has(key)) return [];
    const isOfOneKey = OF_ONE_KEY.test(text);
    const words = quotable(text, sent, passwordKeys, isOfOneKey ? key : undefined) ?? WITHHELD;
    return [{ key, isSure: isOfOneKey || sent.size === config.size, message: `The worker refuses ${key}: ${words}` }];
  });
  return known(faults);
}

/** An older worker would start a new connector at once, whatever state was asked for. Confluent's 7.7 is Kafka's 3.7. */
function lacksInitialState(version: string | null | undefined): boolean {
  return /^(?:[0-2]\.|3\.[0-6]\.|(?:[4-6]\.\d+|7\.[0-6])\..*-c(?:cs|e)$)/.test(version ?? '');
}

async function creationFaults(
  change: Change,
  state: State,
  version: () => Promise<string | null | undefined>,
): Promise<Finding[]> {
  const { connect, name } = placeOf(change);
  const from = fieldAt(change, 'renamedFrom')?.after;
  const [old, begun] = [existingConnector(state, connect, from), existingConnector(state, connect, name)];
  if (from && !old && !begun)
    return [error('rename', `The connector ${from} no longer exists`, { ...about(change), hint: 'Make a new plan' })];
  if (old && begun && !['stopped', 'failed', 'unassigned'].includes(begun.state)) {
    const hint = `Stop ${name} to give it the offsets of ${from}, or delete ${from} to keep its own`;
    return [
      error('rename', `${name} was started by hand before its rename from ${from} had finished`, {
        ...about(change),
        hint,
      }),
    ];
  }
  if ((!from && fieldAt(change, 'state')?.after === 'running') || !lacksInitialState(await version())) return [];
  const message = 'Workers older than Kafka 3.7 cannot create a connector that does not run, which this change needs';
  return [error('unsupported', message, { ...about(change), hint: 'Upgrade the workers' })];
}

/** A plan reads no secret, so the workers are asked with those that they have already. */
export async function validateChanges(
  reader: ClusterReader,
  changes: readonly Change[],
  state: State,
): Promise<Finding[]> {
  const lists = new Map<HttpReader, ReturnType<typeof listConnectors>>();
  const versions = new Map<HttpReader, Promise<string | null | undefined>>();
  const judge = async (change: Change): Promise<Finding[]> => {
    const { connect, name } = placeOf(change);
    const worker = reader.connect?.get(connect);
    if (!worker) return [unreadable(`the Connect cluster ${connect}`, UNREAD, about(change))];
    const version = () => valueAt(versions, worker, async () => assuming(await worker.read(WORKER), null)?.version);
    const found = change.action === 'create' ? await creationFaults(change, state, version) : [];
    const listed = change.action === 'update' ? await valueAt(lists, worker, () => listConnectors(worker)) : undefined;
    if (listed?.known === false) return [unreadable(`connector ${name}`, listed, about(change))];
    const config = editedConfig(rawConfig(listed?.value.get(name)?.info.config ?? {}), change.fields, () => NOT_READ);
    const faults = await validate(worker, config.set('name', name), passwordKeysFor(state, change));
    if (!faults.known) {
      // A login that may only read is often refused a PUT.
      const report = faults.why === 'no-answer' ? error : warning;
      return [...found, report('unvalidated', `The config was not validated: ${faults.detail}`, about(change))];
    }
    const findings = faults.value.map(({ key, isSure, message, hint }) => {
      const rest = { ...about(change, fieldAt(change, pathOf(key))), hint };
      if (isSure) return error('invalid-connector', message, rest);
      return warning('unvalidated', message, {
        ...rest,
        hint: 'It was asked without the secrets. "kapply --dry-run" sends them',
      });
    });
    return [...found, ...findings];
  };
  const edits = changes.filter(({ action, fields }) => action !== 'delete' && fields.some(({ path }) => keyOf(path)));
  return (await Promise.all(edits.map(judge))).flat();
}
