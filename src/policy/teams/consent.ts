// A team consents only to losses of what it owns. The text of a consent tells that offline, and the plan for certain.

import { unescape as percentDecode } from 'node:querystring';
import type { CheckContext } from '../../core/check.ts';
import { type Consent, finderOf, termsOf } from '../../core/consent/consents.ts';
import { isGlob, spellOut } from '../../core/consent/entries.ts';
import { parseToken } from '../../core/consent/tokens.ts';
import type { Loss } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Kinds } from '../../core/kinds.ts';
import type { Claim } from '../../core/ownership.ts';
import type { Finding } from '../../core/plan.ts';
import type { Origin } from '../../core/source.ts';
import { plainStartOf, withoutBraces } from '../../files/globs.ts';
import type { Teams } from './teams.ts';

type TeamConsent = Consent & { readonly origin: Origin };

/** A resource that a consent may be for. A team must own one claim of each list. */
interface Reading {
  readonly name: string;
  readonly needs: readonly (readonly Claim[])[];
}

function readingOf(kinds: Kinds, name: string, detail: string): Reading {
  const spelled = kinds.all.flatMap(({ ownership }) => ownership.claimsOfConsent?.(name, detail) ?? []);
  return {
    name,
    needs: spelled.length > 0 ? spelled : [kinds.all.flatMap(({ ownership }) => ownership.claimsOf(name))],
  };
}

/** A name may hold colons, so each one in the token could be the one that ends it. */
function readingsOfToken(kinds: Kinds, token: string): Reading[] {
  const [, ...parts] = percentDecode(parseToken(token)?.subject ?? '').split(':');
  return parts
    .slice(1)
    .map((_, at) => readingOf(kinds, parts.slice(0, at + 1).join(':'), parts.slice(at + 1).join(':')));
}

/** For each resource of the consent, the ways to read it. */
function readingsOf(kinds: Kinds, { value }: Consent): Reading[][] {
  if (typeof value === 'string') return [readingsOfToken(kinds, value)];
  return value.resources.flatMap(withoutBraces).map((resource) => {
    const { name, change } = spellOut(resource, value.change);
    if (!isGlob(resource)) return [readingOf(kinds, name, change)];
    const { needs } = readingOf(kinds, plainStartOf(resource), change);
    const widened = (claim: Claim): Claim =>
      claim.name === plainStartOf(resource) ? { ...claim, isPrefix: true } : claim;
    return [{ name: resource, needs: needs.map((claims) => claims.map(widened)) }];
  });
}

/** Consent for other clusters alone is judged on those, where a team may own other names. */
function ofTeams(teams: Teams, { desired }: CheckContext): TeamConsent[] {
  const isOfTeam = (consent: Consent): consent is TeamConsent =>
    consent.origin !== undefined && teams.of(consent.origin.file) !== undefined;
  const isElsewhere = (consent: Consent): boolean =>
    termsOf(consent)?.clusters.every((name) => teams.others.names.includes(name)) === true;
  return desired?.allow.filter(isOfTeam).filter((consent) => !isElsewhere(consent)) ?? [];
}

function breachByText(teams: Teams, kinds: Kinds, consent: TeamConsent): Finding | undefined {
  const isOwned = (claim: Claim): boolean => teams.ownerOf(claim) !== undefined;
  // A consent that names a cluster by its id may be for another one.
  const admits = (claims: readonly Claim[]): boolean =>
    teams.admits(consent.origin, claims) || (!claims.some(isOwned) && teams.admitsElsewhere(consent.origin, claims));
  const unmet = ({ needs }: Reading): readonly Claim[] | undefined => needs.find((claims) => !admits(claims));
  const readings = readingsOf(kinds, consent).find((ways) => ways.length > 0 && ways.every(unmet));
  if (!readings) return undefined;
  const reading = readings.find((way) => unmet(way)?.some(isOwned)) ?? (readings[0] as Reading);
  const claims = unmet(reading) ?? [];
  return teams.breach(consent.origin, `consent to a loss on ${reading.name}`, claims.find(isOwned) ?? claims[0]);
}

export function judgeConsents(teams: Teams, context: CheckContext): Finding[] {
  return ofTeams(teams, context).flatMap((consent) => breachByText(teams, context.kinds, consent) ?? []);
}

/** The consents of teams that would allow a loss in this plan of something that they do not own. */
export function judgeLosses(teams: Teams, context: CheckContext, losses: readonly Loss[]): Finding[] {
  const { kinds, changes } = context;
  const consents = ofTeams(teams, context).filter((consent) => !breachByText(teams, kinds, consent));
  if (consents.length === 0) return [];
  const find = finderOf(consents);
  const byGroup = groupBy(changes, ({ group }) => group);
  return losses.flatMap((loss) => {
    const { kind, resource = '', token, formerToken } = loss;
    const given = [token, formerToken].flatMap((subject) => (subject ? find(loss, subject) : []));
    if (given.length === 0) return [];
    // A loss of a group is made of its changes. What they create was judged where it is declared.
    const grouped = byGroup.get(resource) ?? [];
    const taking = grouped.some(({ action }) => action !== 'create')
      ? grouped.filter(({ action }) => action !== 'create')
      : grouped;
    const needs = taking.map((change) => kinds.of(change).ownership.claimsOf(change.name, change));
    if (needs.length === 0) needs.push(kind ? kinds.of({ kind }).ownership.claimsOf(resource) : []);
    return given.flatMap((consent) => {
      const origin = consent.origin as Origin;
      const unmet = needs.find((claims) => !teams.admits(origin, claims));
      return unmet ? teams.breach(origin, `consent to this loss on ${resource}`, unmet[0]) : [];
    });
  });
}
