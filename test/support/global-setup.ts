import { SHARED_CLUSTER, startCluster } from './cluster.ts';

export default async function setup() {
  if (process.env.KPLAN_TEST_SANDBOX) return;
  const cluster = await startCluster(SHARED_CLUSTER);
  process.env.KPLAN_TEST_SANDBOX = cluster.folder;
  return () => cluster.stop();
}
