import type { Desired } from '../../core/desired.ts';
import { inTurns } from '../../core/in-turns.ts';
import type { ParseContext } from '../../core/kind.ts';
import { describeOrigin, type Origin } from '../../core/source.ts';
import type { Needs } from '../../core/state.ts';
import { readMetadata } from '../../files/metadata.ts';
import { child, entriesOf, given, itemsOf, type YamlEntry } from '../../files/nodes.ts';
import { isHere, overridden } from '../../files/per-cluster.ts';
import type { Reader } from '../../files/reader.ts';
import type { TopicClients } from '../topic/index.ts';
import { topicResource } from './binding.ts';
import { allowing } from './grants.ts';
import { isGrantKey, principalGrants, readPrincipal, shorthandGrants } from './parse-grants.ts';
import type { DesiredAccess, DesiredPrincipal, Grant, PrincipalEntry } from './principals.ts';

class AccessBuilder implements DesiredAccess {
  readonly grants: Grant[] = [];
  readonly principals = new Map<string, DesiredPrincipal>();
  readonly listedTopics = { Write: new Map<string, Origin>(), Read: new Map<string, Origin>() };
  readonly entries: PrincipalEntry[] = [];
  readonly elsewhere = new Set<string>();
}

const CLIENT_LISTS = [
  { list: 'producers', operation: 'Write', extraKey: 'transactionalId', extra: 'transactionalIds' },
  { list: 'consumers', operation: 'Read', extraKey: 'group', extra: 'groups' },
] as const;

function addTopic(access: AccessBuilder, topic: TopicClients, reader: Reader): void {
  const resource = topicResource(topic.name);
  for (const { list, operation, extraKey, extra } of CLIENT_LISTS) {
    const entry = topic[list];
    if (!entry) continue;
    access.listedTopics[operation].set(topic.name, entry.key);
    for (const origin of itemsOf(entry.value)) {
      const principal = readPrincipal(origin.kind === 'map' ? child(origin, 'principal') : origin, reader);
      if (principal === undefined) continue;
      access.grants.push({ value: allowing(principal, operation, resource), origin, topic: topic.name });
      for (const grant of shorthandGrants(principal, extra, child(origin, extraKey), reader))
        access.grants.push({ ...grant, topic: topic.name });
    }
  }
}

function addPrincipal(access: AccessBuilder, { key, value }: YamlEntry, reader: Reader): void {
  const body = overridden(value, reader);
  const name = readPrincipal(key, reader);
  if (name === undefined) return;
  const grants = principalGrants(name, body, reader);
  const deleted = reader.flag(given(body, 'deleted')) === true;
  const first = access.principals.get(name);
  const decides = deleted || (grants !== undefined && !first?.ownsAcls && !first?.deleted);
  const metadata = readMetadata(body, reader, first);
  access.principals.set(name, {
    ...metadata,
    // One entry cannot lift what another protects.
    protect: first?.protect ?? metadata.protect,
    owners: [...(first?.owners ?? []), ...(deleted || grants ? [key] : [])],
    origin: decides ? key : (first?.origin ?? key),
    ownsAcls: grants !== undefined || first?.ownsAcls === true,
    deleted: deleted || first?.deleted === true,
  });
  for (const grant of grants ?? []) access.grants.push(grant);
  const saysMore = [...entriesOf(body).keys()].some(
    (field) => field !== 'only' && field !== 'overrides' && !isGrantKey(field),
  );
  access.entries.push({ principal: name, key, body, onlyGrants: Boolean(grants?.length) && !saysMore });
}

/** A deleted principal that is still given something would be removed by one apply and restored by the next. */
export function refuseIfDeleted(
  access: DesiredAccess,
  name: string,
  what: string,
  origin: Origin,
  reader: Reader,
): void {
  const principal = access.principals.get(name);
  if (!principal?.deleted) return;
  const place = describeOrigin(principal.origin);
  reader.report('duplicate', `${name} is deleted at ${place}, but has ${what} here`, origin, 'Remove one of the two');
}

/** Whether a principal plainly has grants on this cluster, so that its ACLs will be read. */
export function needsByName({ here, reader }: ParseContext): Needs {
  const silent = reader.quiet();
  const hasGrants = ({ value }: YamlEntry): boolean =>
    isHere(value, silent) &&
    !child(value, 'overrides') &&
    [...entriesOf(value).keys()].some((key) => isGrantKey(key) && given(value, key));
  return { acls: [...here].some((document) => [...entriesOf(child(document, 'principals')).values()].some(hasGrants)) };
}

export async function parseAccess({
  documents,
  here,
  reader,
  earlier,
}: ParseContext): Promise<Pick<Desired, 'access'>> {
  const access = new AccessBuilder();
  // What is meant for another cluster may use variables that this one lacks.
  const quiet = reader.quiet();
  for (const document of documents) {
    await inTurns(entriesOf(child(document, 'principals')).values(), (entry) => {
      if (here.has(document) && isHere(entry.value, reader)) addPrincipal(access, entry, reader);
      else access.elsewhere.add(quiet.name(entry.key) ?? entry.key.text);
    });
  }
  for (const topic of earlier.topicClients) addTopic(access, topic, reader);
  for (const { value, origin } of access.grants) refuseIfDeleted(access, value.principal, 'a grant', origin, reader);
  return { access };
}
