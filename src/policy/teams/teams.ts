import { error } from '../../core/finding.ts';
import { groupBy, valueAt } from '../../core/group-by.ts';
import type { Claim } from '../../core/ownership.ts';
import type { Finding } from '../../core/plan.ts';
import { at, type Origin, type SourceFile, type Written } from '../../core/source.ts';
import { listOf } from '../../core/words.ts';
import type { Owners } from './owners.ts';

export interface Team {
  readonly name: string;
  readonly folder: Written<string>;
  /** The folder's real path. */
  readonly path: string;
  readonly owns: ReadonlyMap<string, readonly string[]>;
}

/** By key of `owns`. */
export type OwnersByKey = ReadonlyMap<string, Owners>;

/** The declared clusters beside the chosen one. */
export interface OtherClusters {
  readonly names: readonly string[];
  /** Who owns what, with the variables of each. */
  owners(): readonly OwnersByKey[];
}

/** Whose each file is, and each name. A file outside every team's folder has no fence. */
export class Teams {
  private readonly all: ReadonlyMap<string | undefined, Team>;
  private readonly files: ReadonlyMap<SourceFile, string>;
  private readonly owners: OwnersByKey;
  private ownersElsewhere: readonly OwnersByKey[] | undefined;
  private readonly places = new WeakMap<readonly Origin[], Map<string | undefined, number[]>>();
  readonly others: OtherClusters;

  constructor(
    all: readonly Team[],
    files: ReadonlyMap<SourceFile, string>,
    owners: OwnersByKey,
    others: OtherClusters,
  ) {
    this.others = others;
    this.all = new Map(all.map((team) => [team.name, team]));
    this.files = files;
    this.owners = owners;
  }

  of(file: SourceFile): string | undefined {
    return this.files.get(file);
  }

  ownerOf(claim: Claim): string | undefined {
    return this.owners.get(claim.key)?.ownerOf(claim);
  }

  admits({ file }: Origin, claims: readonly Claim[]): boolean {
    const team = this.of(file);
    return team === undefined || claims.some((claim) => this.ownerOf(claim) === team);
  }

  /** Every team may have an entry for one principal, so the list is gone through only once. */
  firstAdmitted(origins: readonly Origin[], claims: readonly Claim[]): Origin | undefined {
    const places = valueAt(this.places, origins, () =>
      groupBy(origins.keys(), (place) => this.of((origins[place] as Origin).file)),
    );
    const admitted = [undefined, ...claims.map((claim) => this.ownerOf(claim))];
    return origins[Math.min(...admitted.map((team) => places.get(team)?.[0] ?? origins.length))];
  }

  admitsElsewhere({ file }: Origin, claims: readonly Claim[]): boolean {
    this.ownersElsewhere ??= this.others.owners();
    return this.ownersElsewhere.some((owners) =>
      claims.some((claim) => owners.get(claim.key)?.ownerOf(claim) === this.of(file)),
    );
  }

  /** The teams of which this run has read no file. */
  unread(): Team[] {
    const read = new Set(this.files.values());
    return [...this.all.values()].filter(({ name }) => !read.has(name));
  }

  /** The error for a file that does something, such as "declare topic orders", without owning the claim. */
  breach(origin: Origin, deed: string, claim: Claim | undefined, about: Partial<Finding> = {}): Finding {
    const team = this.of(origin.file);
    const owned = claim && this.all.get(team)?.owns.get(claim.key);
    const owner = claim && this.ownerOf(claim);
    const wider = claim ? `, or for the name to be added to the team's \`owns.${claim.key}\`` : '';
    const place = owner ? `the folder of team ${owner}` : `a file outside the teams' folders${wider}`;
    const details = claim && [owned?.length ? `It owns the ${claim.key} ${listOf(owned)}` : `It owns no ${claim.key}`];
    const rest = { details, hint: `Ask for this in ${place}`, ...about, ...at(origin) };
    return error('fence', `Team ${team} may not ${deed}: ${this.whose(claim, team)}`, rest);
  }

  private whose(claim: Claim | undefined, team: string | undefined): string {
    if (!claim) return 'that belongs to the whole cluster';
    const name = claim.isPrefix ? `${claim.name}*` : claim.name;
    const owner = this.ownerOf(claim);
    if (owner) return `${name} belongs to team ${owner}`;
    const others =
      this.owners
        .get(claim.key)
        ?.contenders(claim)
        .filter((other) => other !== team) ?? [];
    if (others.length === 0) return `it does not own ${claim.isPrefix ? `all of ${name}` : name}`;
    return `${name} is also claimed by ${others.length > 1 ? 'teams' : 'team'} ${listOf(others)}`;
  }
}
