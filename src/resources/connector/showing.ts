import { sentence } from '../../backends/failure.ts';
import { fail } from '../../core/finding.ts';
import { assuming } from '../../core/known.ts';
import {
  type CatalogContext,
  type CatalogFacts,
  type Catalogued,
  type Cells,
  type Part,
  type ShowContext,
  type Showing,
  shownNumber,
} from '../../core/showing.ts';
import { suggest } from '../../core/suggest.ts';
import { listOf } from '../../core/words.ts';
import { gapsOf } from './audit.ts';
import {
  CLASS,
  type Connector,
  declaredSecrets,
  existingConnectors,
  idOf,
  OWN_KEYS,
  shownState,
  TASKS,
} from './connector.ts';
import { shownConfig } from './doubtful.ts';
import { isSink, topicNames, topicsUsed } from './flows.ts';
import { measurePositions } from './positions.ts';

const NOUN = 'connector';

function summaryOf(connector: Connector) {
  const { connect, config } = connector;
  const type = isSink(connector) ? 'sink' : 'source';
  return {
    connect,
    class: config.get(CLASS) ?? '',
    type,
    state: shownState(connector),
    tasks: Number(config.get(TASKS)),
  };
}

function cellsOf(connector: Connector): Cells {
  const { connect, class: plugin, type, state, tasks } = summaryOf(connector);
  return { Connect: connect, Class: plugin.replace(/^.*\./, ''), Type: type, State: state, Tasks: String(tasks) };
}

function requireWorkers({ connect }: ShowContext['reader']): void {
  if (!connect?.size) fail('unsupported', 'Cannot read the connectors: this cluster has no `connect` under `clusters`');
}

async function describe(name: string, { read, reader, desired }: ShowContext): Promise<Part> {
  requireWorkers(reader);
  const listed = await read({ connectors: true, topicList: true, ...declaredSecrets(desired) });
  const all = existingConnectors(listed);
  const found = all.filter((each) => each.name === name || idOf(each) === name);
  const [connector] = found;
  if (found.length > 1)
    fail('input', `Several Connect clusters have a connector ${name}`, {
      hint: `Name one, as ${listOf(found.map(idOf), 5, 'or')}`,
    });
  if (!connector) {
    const meant = suggest(
      name,
      all.map((each) => each.name),
    );
    const [gap] = gapsOf(listed);
    return fail(gap?.code ?? 'input', gap?.message ?? `There is no connector ${name}`, {
      hint: meant && `Did you mean ${meant}?`,
    });
  }
  const { Read, Write } = topicsUsed(connector, topicNames(listed));
  const locate = await measurePositions(reader, await read({ topics: Read }), Read, Date.now());
  const reads = Read.map((topic) => ({ topic, lag: assuming(locate(connector, topic), null)?.lag ?? null }));
  const config = [...shownConfig(connector, desired.connectors.get(connector.name)?.config)].filter(
    ([key]) => !OWN_KEYS.has(key),
  );
  const tables = [
    { headings: ['Reads', 'Lag'], rows: reads.map(({ topic, lag }) => [topic, shownNumber(lag)]) },
    { headings: ['Config', 'Value'], rows: config },
  ];
  return {
    data: {
      ...summaryOf(connector),
      reads,
      writes: Write,
      failures: connector.failures,
      config: Object.fromEntries(config),
    },
    facts: { ...cellsOf(connector), ...(Write.length > 0 && { Writes: listOf(Write) }) },
    sections: [
      ...connector.failures.map((line) => `${sentence(line)}.`),
      ...tables.filter(({ rows }) => rows.length > 0),
    ],
  };
}

async function ofTopic(topic: string, { read, reader, desired }: ShowContext): Promise<Part> {
  if (!reader.connect?.size) return { data: {} };
  const state = await read({ connectors: true, ...declaredSecrets(desired) });
  const connectors = existingConnectors(state).flatMap((connector) => {
    const { Read, Write } = topicsUsed(connector, [topic]);
    const role = Read.includes(topic) ? 'reads' : Write.includes(topic) && 'writes';
    return role ? [{ name: connector.name, role, state: shownState(connector) }] : [];
  });
  const rows = connectors.map(({ name, role, state }) => [name, role, state]);
  return {
    data: { connectors },
    sections: rows.length > 0 ? [{ headings: ['Connector', 'Role', 'State'], rows }] : [],
    findings: gapsOf(state),
  };
}

function catalog({ declared }: CatalogContext): Catalogued {
  const topics = topicNames(declared);
  const facts = existingConnectors(declared).flatMap((connector): CatalogFacts[] => {
    const client = { noun: NOUN, name: connector.name };
    const { Read, Write } = topicsUsed(connector, topics);
    return [
      { ...client, listed: true, cells: cellsOf(connector) },
      ...Read.map((name) => ({ noun: 'topic', name, readers: [client] })),
      ...Write.map((name) => ({ noun: 'topic', name, writers: [client] })),
    ];
  });
  return { facts };
}

export const CONNECTOR_SHOWING: Showing = {
  showable: {
    noun: NOUN,
    plural: 'connectors',
    describe,
    async list(globs, { read, reader, desired }) {
      requireWorkers(reader);
      const state = await read({ connectors: true, ...declaredSecrets(desired) });
      const connectors = existingConnectors(state).filter(({ name }) => globs?.matches(name) ?? true);
      return {
        rows: connectors.map((each) => ({ name: each.name, cells: cellsOf(each), data: summaryOf(each) })),
        findings: gapsOf(state),
      };
    },
  },
  adds: { topic: ofTopic },
  catalog,
};
