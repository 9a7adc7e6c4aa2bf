import { expect, test } from 'vitest';
import { contextOf } from '../../src/core/check.ts';
import { PLAIN_DIFF } from '../../src/core/kind.ts';
import { known } from '../../src/core/known.ts';
import { KINDS } from '../../src/resources/index.ts';
import { declare, readAcl } from './declare.ts';
import { liveState, liveTopic } from './live-state.ts';

const OWN_PREFIX = "topic.name.startsWith(source.folder + '.')";
const OWN_RESOURCE = "acl.resourceName.startsWith(source.folder + '.')";

/** The policy's errors on a plan that must remove something. */
async function breaches(rule: object, shop: string, { acls = [], root = '' } = {}) {
  const naming = { pattern: '{team}.{dataset}', newOnly: true };
  const policy = `policy: ${JSON.stringify({ naming, rules: [{ name: 'rule', ...rule }] })}\n${root}`;
  const { desired, findings } = await declare({ 'policy.yaml': policy, 'shop/kafka.yaml': shop });
  expect(findings).toEqual([]);
  const topics = ['shop.orders', 'shop.old', 'bank.ledger', 'Odd'].map((name) => liveTopic(name, [[1], [2]]));
  const before = { ...liveState(topics), acls: known(acls) };
  const { changes } = KINDS.diff(desired, before, PLAIN_DIFF);
  expect(changes.map(({ action }) => action)).toContain('delete');
  return KINDS.validity(contextOf({ kinds: KINDS, desired, before, changes }))
    .filter(({ code }) => code === 'policy' || code === 'naming')
    .map(({ level, resource }) => `${level} ${resource}`);
}

test.each([
  [OWN_PREFIX, 'bank.ledger', true],
  [`topic.partitions < 2 && ${OWN_PREFIX}`, 'bank.ledger', true],
  ['topic.segments.team == source.folder', 'bank.ledger', true],
  ["topic.name.startsWith({'bank': 'bank.'}[source.folder])", 'bank.ledger', true],
  [OWN_PREFIX, 'shop.old', false],
  [`topic.partitions < 2 && ${OWN_PREFIX}`, 'shop.old', false],
  ["source.folder == 'platform' || (has(topic.partitions) && topic.partitions < 2)", 'shop.old', false],
  ["source.folder == 'platform' || live.partitions < 2", 'shop.old', false],
  ['topic.replicationFactor >= 3', 'shop.old', false],
  ["topic.name.matches('^[a-z.]+$')", 'Odd', false],
  ['topic.segments.team == source.folder', 'Odd', false],
])('%s, when the shop folder deletes %s: refused is %s', async (assert, name, refused) => {
  expect(await breaches({ assert }, `topics: {${name}: {deleted: true}}`)).toEqual(refused ? [`error ${name}`] : []);
});

test("a folder's pruning is judged, and that of the policy's own folder is not", async () => {
  const manage = 'manage: {topics: ["*.*"], prune: true}';
  const topics = 'topics: {shop.orders: {}}';
  expect(await breaches({ assert: OWN_PREFIX }, `${topics}\n${manage}`)).toEqual(['error bank.ledger']);
  expect(await breaches({ assert: OWN_PREFIX }, topics, { root: manage })).toEqual([]);
});

test.each([
  ['User:a: {deleted: true}', readAcl('User:a', 'bank.ledger'), true],
  ['User:a: {acls: []}', readAcl('User:a', 'bank.ledger'), true],
  ['User:a: {acls: [{allow: [Read], topic: shop.orders}]}', readAcl('User:a', 'bank.ledger', 'deny'), true],
  ['User:a: {acls: [{allow: [Read], topic: shop.orders}]}', readAcl('User:a', 'bank.ledger'), false],
  ['User:a: {deleted: true}', readAcl('User:a', 'shop.orders'), false],
  ['User:a: {deleted: true}', readAcl('User:a', '*'), false],
])('%s, which removes %j: refused is %s', async (entry, acl, refused) => {
  const found = await breaches({ for: 'acl', assert: OWN_RESOURCE }, `principals:\n  ${entry}`, { acls: [acl] });
  expect(found).toEqual(refused ? ['error User:a'] : []);
});

test("a topic's list of consumers drops anyone from the folder's own topic, and nobody from another's", async () => {
  const rule = { for: 'acl', assert: `${OWN_RESOURCE} && acl.principal != 'User:a'` };
  const dropping = (name: string) =>
    breaches(rule, `topics: {${name}: {consumers: []}}`, { acls: [readAcl('User:a', name)] });
  expect(await dropping('shop.orders')).toEqual([]);
  expect(await dropping('bank.ledger')).toEqual(['error User:a']);
});
