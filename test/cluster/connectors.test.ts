import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connectApi, FILE_PROVIDER, linesOf } from '../support/connect.ts';
import { eventually, kapply, kplan, sharedCluster, startConnect, uniqueName, witness } from '../support/index.ts';
import { fieldsOf, finding, project, verdicts } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const kafka = witness(bootstrap);
const PREFIX = uniqueName('conn');
let worker: Awaited<ReturnType<typeof startConnect>>;
let api: ReturnType<typeof connectApi>;

beforeAll(async () => {
  worker = await startConnect({ properties: FILE_PROVIDER });
  api = connectApi(worker.url);
});
afterAll(async () => {
  await api.deleteAll(PREFIX);
  await worker.stop();
});

/** A project whose topic and connectors start with `id`. */
function estate(stem: string, connect = {}, cluster = {}) {
  const id = `${PREFIX}-${stem}`;
  const files = project(bootstrap);
  const out = join(files.cwd, 'out.txt');
  const declare = (connectors: object, rest: object = {}) => {
    const clusters = { dev: { bootstrap, connect: { main: { url: worker.url, ...connect } }, ...cluster } };
    const topics = { [id]: { partitions: 1, config: { 'retention.ms': '7d' } } };
    return files.declare(JSON.stringify({ clusters, topics, connectors, ...rest }, null, 2));
  };
  const sink = (more: object = {}, config: object = {}) => ({
    class: 'FileStreamSinkConnector',
    topics: [id],
    config: { file: out, ...config },
    ...more,
  });
  return { ...files, id, out, declare, sink };
}

const committed = (group: string, topic: string, offset: number) =>
  eventually(async () => (await kafka.committedOffsets(group, topic))[0] === offset);

describe.concurrent('connectors', { timeout: 400_000 }, () => {
  test('a source and a sink are renamed under load, and every record arrives once', async () => {
    const { id, cwd, out, declare, sink } = estate('flow');
    const input = join(cwd, 'in.txt');
    const source = { class: 'FileStreamSource', config: { file: input, topic: id } };
    let written = 0;
    const load = setInterval(() => appendFileSync(input, `${written++}\n`), 10);
    try {
      await declare({ [`${id}-in`]: source, [`${id}-out`]: sink() }).converge();
      await eventually(async () => (await kafka.committedOffsets(`connect-${id}-out`, id))[0] > 0);

      const gone = { [`${id}-in`]: { deleted: true }, [`${id}-out`]: { deleted: true } };
      const careless = await declare({ ...gone, [`${id}-in2`]: source, [`${id}-out2`]: sink() }).plan();
      // Whether the sink could also skip depends on its lag at that moment.
      expect(verdicts(careless).filter((verdict) => verdict !== 'blocked skip')).toEqual(
        ['pipeline-stop', 'pipeline-stop', 'replay', 'replay'].map((code) => `blocked ${code}`),
      );
      expect(finding(careless, 'replay').hint).toContain(`renamedFrom: ${id}-in`);

      const renamed = await declare({
        [`${id}-in2`]: { ...source, renamedFrom: `${id}-in` },
        [`${id}-out2`]: sink({ renamedFrom: `${id}-out` }),
      }).converge();
      expect(renamed.findings).toEqual([]);
    } finally {
      clearInterval(load);
    }
    await eventually(() => linesOf(out).includes(`${written - 1}`));
    const expected = Array.from({ length: written }, (_, index) => `${index}`);
    expect((await kafka.consume(id)).map(({ value }) => value)).toEqual(expected);
    expect(linesOf(out)).toEqual(expected);
    expect(await api.config(`${id}-out`)).toBeUndefined();
    expect(await api.config(`${id}-in2`)).toEqual({
      ...source.config,
      'connector.class': source.class,
      'tasks.max': '1',
      name: `${id}-in2`,
    });
  });

  test('states and configs change together, and what stops or misdelivers is measured', async () => {
    const { id, out, declare, sink } = estate('life');
    await declare({ [id]: sink({ state: 'stopped' }) }).converge();
    await kafka.produce(id, 5);
    expect(await api.states(id)).toBe('STOPPED');
    expect(linesOf(out)).toEqual([]);

    await declare({ [id]: sink({}, { note: '${topic}-${timestamp}' }) }).converge();
    expect(await api.states(id)).toBe('RUNNING,RUNNING');
    expect((await api.config(id)).note).toBe('${topic}-${timestamp}');
    await committed(`connect-${id}`, id, 5);

    const pausing = declare({ [id]: sink({ state: 'paused' }) });
    expect(verdicts(await pausing.apply())).toEqual(['blocked pipeline-stop']);
    await pausing.converge('--allow', 'pipeline-stop');
    expect(await api.states(id)).toBe('PAUSED,PAUSED');
    expect((await api.config(id)).note).toBeUndefined();
    await kafka.produce(id, 3);

    const regroup = (config: object) =>
      declare({ [id]: sink({ state: 'paused' }, { 'consumer.override.group.id': id, ...config }) }).plan();
    const unset = await regroup({});
    expect(['replay', 'skip'].map((code) => finding(unset, code).impact.records)).toEqual([5, 3]);
    expect(verdicts(await regroup({ 'consumer.override.auto.offset.reset': 'earliest' }))).toEqual(['blocked replay']);
    expect(finding(await regroup({ 'consumer.override.auto.offset.reset': 'latest' }), 'skip').impact.records).toBe(3);

    const deleting = declare({ [id]: { deleted: true } });
    expect(finding(await deleting.plan(), 'pipeline-stop').details).toEqual([
      `It has 3 records of topic ${id} left to deliver, and retention deletes the oldest in 6 days at the earliest`,
    ]);
    await deleting.converge('--allow', 'pipeline-stop');
    expect(await api.config(id)).toBeUndefined();
    const tooLate = await declare({ [`${id}-b`]: sink({ renamedFrom: id }) }).plan();
    expect(verdicts(tooLate)).toEqual(['blocked replay', 'warning rename']);
  });

  test('a sink with no offsets is not turned to start at the end without consent', async () => {
    const { id, declare, sink } = estate('late');
    const latest = { 'consumer.override.auto.offset.reset': 'latest' };
    const early = `${id}-early`;
    await declare({ [id]: sink({ state: 'stopped' }), [early]: sink({ state: 'stopped' }, latest) }).converge();
    await kafka.produce(id, 5);
    for (const connectors of [
      { [id]: sink({}, latest) },
      { [early]: sink({}, latest) },
      { [`${id}-new`]: sink({ renamedFrom: id }, latest) },
    ])
      expect(finding(await declare(connectors).plan(), 'skip')?.impact).toEqual({ records: 5 });
    await kafka.commitOffsets(`connect-${id}`, id, { 0: 2 });
    expect(verdicts(await declare({ [`${id}-new`]: sink({ renamedFrom: id }, latest) }).plan())).toEqual([]);
  });

  test('a rename that has lost its old source, or that the files have dropped, does not go on by itself', async () => {
    const { id, cwd, declare } = estate('orphan');
    const [old, name] = [`${id}-old`, `${id}-new`];
    const source = { class: 'FileStreamSource', config: { file: join(cwd, 'in.txt'), topic: id } };
    const renamed = { [name]: { ...source, renamedFrom: old } };
    expect(verdicts(await declare(renamed).plan())).toEqual(['warning rename']);
    await declare({ [old]: { ...source, state: 'stopped' } }).converge();
    await kafka.produce(id, 3);
    const config = { ...source.config, 'connector.class': source.class, 'kplan.renaming.from': old };
    await api.call('POST', '/connectors', { name, config, initial_state: 'STOPPED' });
    await api.until(name, 'STOPPED');
    const both = await declare({ [old]: { ...source, state: 'stopped' }, [name]: source }).plan();
    expect(verdicts(both)).toEqual(['error rename']);

    await api.call('DELETE', `/connectors/${old}`);
    expect(finding(await declare(renamed).plan(), 'replay').details).toEqual([`Topic ${id} holds 3 records`]);
    const unbegun = await declare({ [`${id}-third`]: { ...source, config: { topic: id }, renamedFrom: old } }).plan();
    expect(verdicts(unbegun)).toEqual(['blocked replay', 'warning rename']);
    const offsets = [{ partition: { filename: source.config.file }, offset: { position: 6 } }];
    await api.call('PATCH', `/connectors/${name}/offsets`, { offsets });
    expect(verdicts(await declare(renamed).plan())).toEqual([]);
  });

  test('a value that only the files call secret is hidden before kapply has sent it', async () => {
    const { id, declare, sink, kplan: run } = estate('unsent');
    await declare({}).converge();
    const secret = uniqueName('unsent-secret');
    await api.put(id, { 'connector.class': 'FileStreamSinkConnector', topics: id, file: `/nowhere/${secret}` });
    await api.until(id, 'RUNNING,FAILED');
    const files = declare({ [id]: sink({ config: {}, secrets: { file: '${env:FILE}' } }) });
    expect(fieldsOf((await files.plan()).json.changes[0]).map(([path]) => path)).toEqual(['secrets.file', 'state']);
    for (const args of [['plan'], ['show', `connector:${id}`], ['audit'], ['import', '-c', 'dev']]) {
      const { stdout, stderr } = await run(...args);
      expect(stdout, args[0]).toContain(id);
      expect(stdout + stderr, args[0]).not.toContain(secret);
    }
  });

  test('what the worker would refuse, or a missing topic, fails the plan', async () => {
    const { id, declare, sink } = estate('bad');
    const planned = await declare({
      [`${id}-a`]: sink({ class: 'FileStreamSinkConector' }),
      [`${id}-b`]: sink({}, { 'errors.tolerance': 'some' }),
      [`${id}-c`]: sink({ topics: [`${id}x`] }),
    }).apply();
    expect(
      planned.json.findings.map(({ resource, code, hint, message }) => [resource, code, hint ?? message]).sort(),
    ).toEqual([
      [`${id}-a`, 'invalid-connector', 'Did you mean FileStreamSinkConnector?'],
      [`${id}-b`, 'invalid-connector', expect.stringContaining('Invalid value some')],
      [`${id}-c`, 'missing-topic', `Did you mean ${id}?`],
    ]);
    const dry = await declare({ [id]: sink() }).apply('--dry-run');
    expect(dry.status, dry.stdout).toBe(0);
    expect(await api.config(id)).toBeUndefined();
  });

  test('a failed task fails the apply with its cause, is drift, and is restarted', async () => {
    const { id, cwd, declare, sink } = estate('fail');
    const files = declare({ [id]: sink({}, { file: join(cwd, 'later', 'out.txt') }) });
    const applied = await files.apply();
    expect(applied.status).toBe(1);
    expect(applied.json.changes.at(-1)?.error).toMatch(/^Task 0 failed with NoSuchFileException: \S+later.out.txt$/);
    const drift = await files.kplan('drift', '--format', 'json');
    expect(fieldsOf(drift.json.changes[0])).toEqual([['state', 'failed', 'running']]);
    mkdirSync(join(cwd, 'later'));
    await files.converge();
    expect(await api.states(id)).toBe('RUNNING,RUNNING');
  });

  test('no secret of a worker reaches an output, a saved plan, the journal or an imported file', async () => {
    const id = `${PREFIX}-secret`;
    const { cwd, declare, sink } = estate('secret', {}, { lock: `${id}-lock`, journal: `${id}-journal` });
    const env = { PLACE: '/missing/hush-one', KEY: 'hush-two' };
    const options = { cwd, env, guarded: true };
    const provided = `\${file:${join(cwd, 'worker.properties')}:key}`;
    writeFileSync(join(cwd, 'worker.properties'), 'key=/missing/hush-three');
    const secrets = { file: '${env:PLACE}', 'api.key': '${env:KEY}' };

    declare({ [id]: sink({}, { 'errors.tolerance': provided }) });
    const invalid = await kplan([], options);
    expect(invalid.stdout).toContain('The worker refuses errors.tolerance');

    declare({ [id]: sink({ config: {}, secrets }), [`${id}-b`]: sink({}, { file: provided }) });
    const saved = await kplan(['--out', 'plan.json', '--verbose'], options);
    const applied = await kapply(['--plan', 'plan.json', '--verbose'], options);
    expect(
      applied.stdout.match(/NoSuchFileException; its message is not shown/g)?.length,
      applied.stdout,
    ).toBeGreaterThan(0);
    expect(await api.config(id)).toMatchObject({ file: env.PLACE, 'api.key': env.KEY });

    await api.put(id, { ...(await api.config(id)), url: 'jdbc:x://db/a?password=hush-four' });
    declare({ [id]: sink() });
    const reads = await Promise.all(
      [[], ['import'], ['audit'], ['show', `connector:${id}`]].map((args) => kplan(args, options)),
    );
    expect(reads[0]?.stdout).toMatch(/api\.key +\(sensitive\) +-> \(unset\)/);
    expect(reads[1]?.stdout).toContain(`file: ${provided}`);
    expect(reads[2]?.stdout).toContain(`The connector ${id}-b has failed`);
    const journal = await kafka.consume(`${id}-journal`);
    expect(JSON.stringify(journal)).toContain(`${id}-b`);
    expect(
      JSON.stringify([invalid, saved, applied, reads, journal, readFileSync(join(cwd, 'plan.json'), 'utf8')]),
    ).not.toContain('hush');
  });

  test('grants are derived, and a topic or grant that a stopped, undeclared connector uses is kept', async () => {
    const principal = `User:${PREFIX}`;
    const { id, declare, sink } = estate('use', { principal });
    await declare({ [id]: sink({ state: 'stopped' }) }).converge();
    const acls = (await kafka.listAcls()).filter((acl) => acl.principal === principal);
    expect(acls.map(({ name }) => name).sort()).toEqual([id, `connect-${id}`]);

    const planned = await declare(
      {},
      { topics: { [id]: { deleted: true } }, principals: { [principal]: { acls: [] } } },
    ).plan();
    expect(
      planned.json.findings
        .filter(({ code }) => code === 'in-use')
        .map(({ level, message }) => `${level}: ${message}`)
        .sort(),
    ).toEqual([
      `blocked: The topic is used by connector ${id} (stopped), which would fail or create it again`,
      `blocked: ${principal} loses access that is used by connector ${id} (stopped)`,
    ]);
  });

  test('changes by hand are drift, which is adopted or reverted', async () => {
    const { id, cwd, out, declare, sink } = estate('drift');
    const files = declare({ [id]: sink({ state: 'stopped' }) }, { manage: { connectors: [`${id}*`] } });
    await files.converge();
    await api.put(id, { ...(await api.config(id)), 'tasks.max': '2', note: '${topic} ${other}' });
    const config = { 'connector.class': 'FileStreamSink', topics: id, file: `${out}2`, 'db.password': 'hush' };
    await api.call('POST', '/connectors', { name: `${id}-b`, config, initial_state: 'STOPPED' });
    await api.until(`${id}-b`, 'STOPPED');
    const adopted = await files.kplan('drift', '--adopt');
    expect((await files.kplan('drift', '--format', 'json')).json.changes, adopted.stdout + adopted.stderr).toEqual([]);
    expect(readFileSync(join(cwd, 'kafka.yaml'), 'utf8')).not.toContain('hush');

    await api.call('DELETE', `/connectors/${id}`);
    await files.converge();
    expect(await api.config(id)).toMatchObject({ 'tasks.max': '2', note: '${topic} ${other}' });
  });
});
