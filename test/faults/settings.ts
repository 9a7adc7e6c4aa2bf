// The variables that steer a run. docs/faults.md lists them.
const { env } = process;

export const SEED = env.SEED ?? 'kplan';
export const SCALE = Number(env.SCALE ?? 1);
/** After so many minutes, no further round begins. */
export const MINUTES = Number(env.MINUTES ?? 22);
export const VERSIONS = (env.KAFKA ?? '4.4.0').split(',');
export const RELEASES = VERSIONS.map((kafkaVersion) => ({
  kafkaVersion,
  zookeeper: ['1', 'true'].includes(env.ZOOKEEPER ?? ''),
}));

const USUAL_SIZES = {
  ROUNDS: 300,
  ZOOKEEPER_ROUNDS: 25,
  OUTAGES: 2,
  OUTAGE_ROUNDS: 60,
  KILLS: 30,
  REPEATS: 1,
  ESTATE_ROUNDS: 6,
  GROUP_ROUNDS: 20,
  CONNECT_ROUNDS: 12,
  RACES: 45,
  FUZZ_CASES: 5000,
};

export const SIZES = Object.fromEntries(
  Object.entries(USUAL_SIZES).map(([name, usual]) => [name, Number(env[name] ?? Math.ceil(usual * SCALE))]),
) as typeof USUAL_SIZES;

/** Counts rounds from 0. Once the run's time is up it gives only the first `least`, so that every test still tests. */
export function* upTo(rounds: number, least = 1) {
  const deadline = Number(env.FAULTS_DEADLINE ?? Number.POSITIVE_INFINITY);
  for (let round = 0; round < rounds && (round < least || Date.now() < deadline); round++) yield round;
}
