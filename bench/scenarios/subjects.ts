import assert from 'node:assert/strict';
import { run } from '../../src/sandbox/java.ts';
import { startService } from '../../src/sandbox/start.ts';
import type { Entry } from '../race.ts';
import { digits, faster, kplanEntry, type Scenario } from '../scenario.ts';
import { KAPPLY, yaml } from '../tools.ts';

function schemaOf(index: number) {
  const fields = Array.from({ length: 10 }, (_, field) => ({ name: `field${field}`, type: 'string', default: '' }));
  return JSON.stringify({ type: 'record', name: `Event${index}`, namespace: 'bench', fields }, null, 2);
}

/** On Apicurio, which has no pages, or on the registry at KPLAN_TEST_REGISTRY. */
const subjects: Scenario = {
  sizes: ['medium'],
  async run({ count, tools, folder, bed, race }) {
    const { bootstrap } = await bed();
    const given = process.env.KPLAN_TEST_REGISTRY;
    const sandbox = given ? undefined : await startService('registry', { folder: folder(), env: process.env });
    const url = given ?? String(sandbox?.urls.registry);
    try {
      const names = Array.from({ length: count }, (_, index) => `bench-${index}-value`);
      const cwd = folder({
        ...Object.fromEntries(names.map((name, index) => [`${name}.avsc`, schemaOf(index)])),
        'kafka.yaml': yaml({
          clusters: { bench: { bootstrap, registry: { url } } },
          subjects: Object.fromEntries(names.map((name) => [name, `${name}.avsc`])),
        }),
        'jikkou.yaml': yaml({
          apiVersion: 'schemaregistry.jikkou.io/v1beta2',
          kind: 'SchemaRegistrySubjectList',
          items: names.map((name) => ({
            metadata: { name },
            // Apicurio reports NONE for a subject without a level, which Jikkou would plan to remove.
            spec: {
              schemaType: 'AVRO',
              schema: { $ref: `${name}.avsc` },
              ...(!given && { compatibilityLevel: 'NONE' }),
            },
          })),
        }),
        contexts: JSON.stringify({ currentContext: 'bench', bench: { configFile: null, configProps: {} } }),
      });
      await run(KAPPLY[0], [KAPPLY[1], '--auto-approve', `${cwd}/kafka.yaml`]);
      const jikkou: Entry = {
        label: 'Jikkou',
        cwd,
        argv: ['jikkou', 'diff', '--files', 'jikkou.yaml', '--filter-resource-op', 'CREATE,UPDATE,DELETE'],
        env: {
          JIKKOUCONFIG: 'contexts',
          JIKKOU_DEFAULT_KAFKA_BOOTSTRAP_SERVERS: bootstrap,
          JIKKOU_DEFAULT_SCHEMA_REGISTRY_URL: url,
        },
        spareRuns: 2,
        check: (output) => assert.doesNotMatch(output, /bench-\d+-value/),
      };
      const peers = tools.some(({ name }) => name === jikkou.label) ? [jikkou] : [];
      const timings = await race([kplanEntry(tools[0].name, cwd, []), ...peers]);
      const title = `Plan ${digits(count)} subjects`;
      return { title, timings, verdicts: faster(4, timings[0], timings.slice(1)) };
    } finally {
      await sandbox?.stop();
    }
  },
};

export const SUBJECTS = { subjects };
