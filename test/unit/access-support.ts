import { checkAccessLoss } from '../../src/checks/access-loss.ts';
import { checkLockout } from '../../src/checks/lockout.ts';
import { aclKind } from '../../src/kinds/acl.ts';
import { quotaKind } from '../../src/kinds/quota.ts';
import { scramKind } from '../../src/kinds/scram.ts';
import { parseDeclaration, resolve } from '../../src/manifest/index.ts';
import { PHASES } from '../../src/model/kind.ts';
import { known, UNREAD } from '../../src/model/known.ts';
import { blankState, type State } from '../../src/model/state.ts';

export const KINDS = [aclKind, quotaKind, scramKind];
export const OPTIONS = { listUndeclared: false, rebalance: false, rotate: [] as string[] };

export async function read(text: string, cluster?: string) {
  const declaration = parseDeclaration([{ name: 'kafka.yaml', path: '/repo/kafka.yaml', text }]);
  const { desired, findings } = await resolve(declaration, { cluster, vars: {} });
  return { desired, findings: [...declaration.findings, ...findings] };
}

export async function desiredOf(text: string, cluster?: string) {
  const { desired, findings } = await read(text, cluster);
  if (findings.length > 0) throw new Error(JSON.stringify(findings));
  return desired;
}

export const STANDARD = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };
export const MAYBE_OPEN = { ...STANDARD, 'allow.everyone.if.no.acl.found': null };

/** A cluster that holds what this file declares. */
export async function clusterWith(text: string, config: Record<string, string | null> = STANDARD): Promise<State> {
  const desired = await desiredOf(text);
  const described = new Map(
    Object.entries(config).map(([key, value]) => [
      key,
      { value, source: 'static' as const, readOnly: true, sensitive: value === null, synonyms: [] },
    ]),
  );
  return Object.assign(
    blankState(UNREAD),
    {
      cluster: known({ id: 'id', address: 'kafka:9092', brokers: [] }),
      brokers: new Map([[1, known({ dynamic: new Map(), described })]]),
    },
    ...KINDS.map((kind) => kind.declare(desired)),
  );
}

type Extras = Partial<typeof OPTIONS> & { applyAs?: string; cluster?: string };

/** Runs the access kinds and checks on a file, against a state or the file that describes one. */
export async function planAccess(live: string | State, text: string, { applyAs, cluster, ...options }: Extras = {}) {
  const before = typeof live === 'string' ? await clusterWith(live) : live;
  const desired = await desiredOf(text, cluster);
  const diffs = KINDS.map((kind) => ({ kind, ...kind.diff(desired, before, { ...OPTIONS, ...options }) }));
  const changes = diffs.flatMap((diff) => diff.changes);
  const after: State = Object.assign({ ...before }, ...diffs.map((diff) => diff.kind.project(before, diff.changes)));
  const context = { desired, before, after, changes, applyAs };
  const findings = [...diffs.flatMap((diff) => diff.findings), ...checkAccessLoss(context), ...checkLockout(context)];
  const steps = diffs
    .flatMap((diff) => diff.kind.steps(diff.changes, { before, changes, applyAs, secret: (reference) => reference }))
    .sort((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase));
  const lines = changes.map(({ action, name }) => `${action} ${name}`);
  return { context, after, changes, findings, steps, lines, codes: findings.map(({ code }) => code) };
}
