import { join } from 'node:path';
import { KafkaProxy } from '../../test/support/proxy.ts';
import { LOGIN } from '../bed.ts';
import { estate } from '../estate.ts';
import { atMost, digits, kplanEntry, prints, type Scenario } from '../scenario.ts';
import { declare, yaml } from '../tools.ts';

const ROUND_TRIP_MS = 20;
/** The first cluster has served many plans by now, and the other two must catch up on compiling that code. */
const BROKER_WARM_UPS = 10;

const latency: Scenario = {
  sizes: ['small', 'medium', 'large'],
  async run({ count, folder, race, bed }) {
    const proxy = await KafkaProxy.start((await bed()).cluster);
    const cwd = folder({ 'kafka.yaml': yaml(declare(estate(count))) });
    const entries = [0, ROUND_TRIP_MS].map((delayMs) =>
      kplanEntry(`+${delayMs}ms`, cwd, ['-b', proxy.bootstrap], {
        before: () => Object.assign(proxy, { delayMs }),
      }),
    );
    const timings = await race(entries).finally(() => proxy.close());
    const [near, far] = timings;
    const verdicts = [atMost('Round trips', (far.ms - near.ms) / ROUND_TRIP_MS, 6, '', timings)];
    return { title: `Added latency, ${digits(count)} topics`, timings, verdicts };
  },
};

const login: Scenario = {
  sizes: ['small'],
  async run({ count, folder, race, bed }) {
    const { cluster } = await bed();
    const clusters = {
      plain: { bootstrap: cluster.addresses() },
      secure: {
        bootstrap: cluster.addresses('SECURE'),
        tls: { ca: join(cluster.folder, 'ca.pem') },
        sasl: { mechanism: 'scram-sha-512', username: LOGIN.name, password: '${env:BENCH_PASSWORD}' },
      },
    };
    const cwd = folder({ 'kafka.yaml': yaml({ clusters, ...declare(estate(count)) }) });
    const timings = await race([
      kplanEntry('plaintext', cwd, ['-c', 'plain']),
      kplanEntry('TLS with SCRAM', cwd, ['-c', 'secure'], { env: { BENCH_PASSWORD: LOGIN.password } }),
    ]);
    return { title: `Login, ${digits(count)} topics`, timings };
  },
};

const clusters: Scenario = {
  sizes: ['medium'],
  async run({ count, folder, race, bed, privateBed }) {
    const [dev, stage, prod] = await Promise.all([bed(), privateBed(), privateBed()]);
    const beds = { dev, stage, prod };
    const proxies: KafkaProxy[] = [];
    for (const each of Object.values(beds)) {
      await each.grow(count);
      proxies.push(Object.assign(await KafkaProxy.start(each.cluster), { delayMs: ROUND_TRIP_MS }));
    }
    const entries = Object.keys(beds).map((name, index) => [name, { bootstrap: proxies[index].bootstrap }]);
    const cwd = folder({ 'kafka.yaml': yaml({ clusters: Object.fromEntries(entries), ...declare(estate(count)) }) });
    const timings = await race(
      [
        kplanEntry('one', cwd, ['-c', 'dev']),
        kplanEntry('three', cwd, ['-c', '*'], { check: prints(/3 clusters: 3 unchanged/) }),
      ],
      { warmUps: BROKER_WARM_UPS },
    ).finally(() => Promise.all(proxies.map((proxy) => proxy.close())));
    const verdicts = [atMost('Ratio', timings[1].ms / timings[0].ms, 1.5, 'x', timings)];
    const title = `Clusters of ${digits(count)} topics, +${ROUND_TRIP_MS}ms`;
    return { title, timings, verdicts };
  },
};

export const NETWORK = { latency, login, clusters };
