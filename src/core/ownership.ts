// Whose a resource is, and what the files say about it. Fences, `protect`, rules, `--target` and `retire` work on every
// kind through this.

import type { Value } from '../files/write-yaml.ts';
import type { Check, CheckContext } from './check.ts';
import type { Desired } from './desired.ts';
import type { Loss } from './finding.ts';
import type { Kinds } from './kinds.ts';
import type { Change, Finding, ResourceRef } from './plan.ts';
import type { Origin, Written } from './source.ts';

/** What a file may say about any resource. No server stores any of it. */
export interface Metadata {
  readonly description?: string;
  readonly owner?: string;
  readonly labels?: ReadonlyMap<string, string>;
  /** Where `protect: true` is written. */
  readonly protect?: Origin;
}

/** The part of it that a converter can bring from another tool. */
export type Notes = Omit<Metadata, 'protect'>;

/** The keys of a team's `owns`. Each kind adds its own, as `true`. */
export interface Owns {
  secrets: true;
}

/** A name that a team can own, or with `isPrefix` every name that starts with it. */
export interface Claim {
  readonly key: keyof Owns;
  readonly name: string;
  readonly isPrefix?: boolean;
}

export interface UsedProfile extends Written<string> {
  /** Every resource of the kind gets it without asking. */
  readonly isDefault: boolean;
}

/** A setting that reaches beyond its own resource. */
export interface Use {
  /** What a team may not do without owning the claim, such as "read topic orders". */
  readonly deed: string;
  /** Without one, no team may. */
  readonly claim: Claim | undefined;
  readonly origin: Origin;
}

/** One entry of the files. */
export interface Declared extends Metadata {
  /** The name or the group of its changes. */
  readonly name: string;
  readonly origin: Origin;
  readonly deleted?: boolean;
  /** The group that it is shown in, if it is one of many. */
  readonly group?: string;
  /** Where `name` is a group, the names of the resources in it. */
  readonly members?: readonly string[];
  /** What a team must own to write the entry, where `claimsOf` cannot tell that from the name. Any one will do. */
  readonly claims?: readonly Claim[];
  /** The entry in words, where the kind's title of the name will not do. */
  readonly what?: string;
  /** It says nothing of the resource that it names, so any team may write it. */
  readonly isMention?: boolean;
  /** The profiles that it takes settings from, by name. */
  readonly profiles?: readonly UsedProfile[];
  /** The resource in whose entry it is written. `--target` selects it with that one. */
  readonly partOf?: string;
}

/** An entry that deletes a resource. */
export interface Tombstone {
  readonly section: string;
  /** The key of the older entry. Without one, the section is a list. */
  readonly key?: Written<string>;
  readonly fields: ReadonlyMap<string, Value>;
}

export interface Ownership {
  /** The top-level keys that hold its entries. A team's file may have these, and no other kind of section. */
  readonly sections: readonly string[];
  /** Every entry for the chosen cluster, deleted ones too. */
  declared(desired: Desired): Iterable<Declared>;
  /** What those entries reach beside their own resources. */
  uses?(desired: Desired): Iterable<Use>;
  /** Entries that `only` leaves out here, by name. They keep a resource from being pruned. */
  elsewhere?(desired: Desired): ReadonlyMap<string, Origin>;
  /**
   * A team that owns any of these may declare the resource of this name, or consent to this change of it. Nothing means
   * that it belongs to the whole cluster.
   */
  claimsOf(name: string, change?: Change): readonly Claim[];
  /** For a consent that spells out several changes of this resource, the claims of each. */
  claimsOfConsent?(name: string, change: string): Claim[][];
  /** The name of a resource that this change deletes by taking its place, as a rename does. */
  replacedBy?(change: Change): string | undefined;
  /** What `retire` writes for an entry that is gone, unless `now` removes the resource some other way. */
  tombstone(gone: Declared, old: Desired, now: Desired): Tombstone | undefined;
}

/** What `policy.teams` lets each file reach. */
export interface Fences {
  /** The name of the one team that owns all of it. */
  ownerOf(claim: Claim): string | undefined;
  /** Whether this is written outside the teams' folders, or by a team that owns one of the claims. */
  admits(origin: Origin, claims: readonly Claim[]): boolean;
  /** The first of these that `admits` would take. */
  firstAdmitted(origins: readonly Origin[], claims: readonly Claim[]): Origin | undefined;
  readonly judge: Check;
  /** The consents that would allow one of these losses, and are not their writer's to give. */
  judgeLosses(context: CheckContext, losses: readonly Loss[]): Finding[];
}

export const checkFences: Check = (context) => context.desired?.fences?.judge(context) ?? [];

/** The resources that these files protect, each with the place that says so. */
export function protectedBy(kinds: Kinds, desired: Desired | undefined): (ResourceRef & { origin: Origin })[] {
  const found = [];
  for (const { name: kind, ownership } of kinds.all) {
    for (const entry of desired ? ownership.declared(desired) : []) {
      if (entry.protect) found.push({ kind, name: entry.name, origin: entry.protect });
    }
  }
  return found;
}

export const DELETED_TRUE: Tombstone['fields'] = new Map([['deleted', true]]);

/** For a kind whose entries stand by name under one section, which is also its key of `owns`, and take `deleted`. */
export function ownedByName(key: keyof Owns, declared: Ownership['declared']): Ownership {
  return {
    sections: [key],
    declared,
    claimsOf: (name) => [{ key, name }],
    tombstone: ({ name, origin }) => ({ section: key, key: { value: name, origin }, fields: DELETED_TRUE }),
  };
}
