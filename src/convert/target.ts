import { fail } from '../core/finding.ts';
import { valueAt } from '../core/group-by.ts';
import type { Inventory, InventoryCluster } from '../core/inventory.ts';
import type { Notes } from '../core/ownership.ts';
import { at, describeOrigin, type Origin } from '../core/source.ts';
import { type Acl, isPrincipal } from '../resources/acl/index.ts';
import type { InventoryConfig } from '../resources/config/index.ts';
import { groupNameProblem, type InventoryGroup } from '../resources/group/index.ts';
import { KINDS } from '../resources/index.ts';
import { type Quota, quotaName } from '../resources/quota/index.ts';
import type { InventoryCredential } from '../resources/scram/index.ts';
import { type InventoryTopic, topicNameProblem } from '../resources/topic/index.ts';
import type { AclRule } from './acls.ts';

/** Collects what the files declare for one cluster. */
export class Target {
  readonly inventory: Inventory = KINDS.emptyInventory();
  /** Where each thing was declared, by such names as `topic orders`. */
  readonly origins = new Map<string, Origin>();
  connection: InventoryCluster | undefined;

  /** Refuses a second declaration of the same thing. */
  claim(what: string, origin: Origin): void {
    const first = this.origins.get(what);
    if (first) {
      fail('duplicate', `The ${what} is declared twice; the first is at ${describeOrigin(first)}`, {
        ...at(origin),
        hint: 'Keep the one that is in force. If they are for different clusters, convert their files separately',
      });
    }
    this.origins.set(what, origin);
  }

  addTopic(topic: InventoryTopic, origin: Origin): void {
    const problem = topicNameProblem(topic.name);
    if (problem) {
      const hint = topic.name.includes('$') ? 'If this is a template, render it first' : 'Correct the name';
      fail('invalid-name', `Kafka would refuse the topic name "${topic.name}": ${problem}`, { ...at(origin), hint });
    }
    this.claim(`topic ${topic.name}`, origin);
    this.inventory.topics.set(topic.name, topic);
  }

  principal(name: string, origin: Origin): { acls?: Acl[] } {
    if (!isPrincipal(name)) {
      fail('schema', `The principal "${name}" has no type`, { ...at(origin), hint: `Write it as User:${name}` });
    }
    if (!this.inventory.principals.has(name)) this.origins.set(`principal ${name}`, origin);
    return valueAt(this.inventory.principals, name, () => ({}));
  }

  /** From here on the files own this principal's ACLs, even if they grant it none. */
  grant(name: string, rules: readonly AclRule[], origin: Origin): void {
    const principal = this.principal(name, origin);
    principal.acls ??= [];
    for (const rule of rules) principal.acls.push({ ...rule, principal: name });
  }

  /** Several documents may describe one principal, and their labels add up. */
  describePrincipal(name: string, { description, owner, labels }: Notes): void {
    const entry = this.inventory.principals.get(name);
    if (!entry) return;
    Object.assign(entry, {
      description: description ?? entry.description,
      owner: owner ?? entry.owner,
      labels: labels ? new Map([...(entry.labels ?? []), ...labels]) : entry.labels,
    });
  }

  setCredentials(name: string, credentials: InventoryCredential[], origin: Origin): void {
    this.principal(name, origin);
    this.inventory.credentials.set(name, credentials);
  }

  addQuota(quota: Quota & Notes, origin: Origin): void {
    this.claim(`quota of ${quotaName(quota.entity)}`, origin);
    this.inventory.quotas.push(quota);
  }

  addGroup(name: string, group: InventoryGroup, origin: Origin): void {
    const problem = groupNameProblem(name);
    if (problem) fail('invalid-name', `Group ${name} cannot be declared: ${problem}`, at(origin));
    this.claim(`group ${name}`, origin);
    this.inventory.groups.set(name, group);
  }

  setBrokerConfig(broker: number | 'default', config: InventoryConfig, origin: Origin): void {
    this.claim(broker === 'default' ? 'config of all brokers' : `config of broker ${broker}`, origin);
    if (broker === 'default') this.inventory.brokerDefaults = config;
    else this.inventory.brokers.set(broker, config);
  }

  connect(connection: InventoryCluster, origin: Origin): void {
    this.claim('cluster', origin);
    this.connection = connection;
  }
}
