// Starts the tests' shared cluster and leaves it running, so that single test files start at once.
import { SHARED_CLUSTER, startCluster } from '../test/support/cluster.ts';

const { folder, bootstrap } = await startCluster({ ...SHARED_CLUSTER, folder: process.argv[2] });
console.log(`export KPLAN_TEST_SANDBOX=${folder}`);
console.error(`It listens on ${bootstrap}. End it with: KPLAN_SANDBOX_DIR=${folder} kplan sandbox stop`);
