// Kafka stores any name without complaint. These checks find the names that would not match what their author meant.

import type { Fault } from '../../core/finding.ts';
import { REGEX_DOT } from '../../files/glob-faults.ts';
import { type Acl, EVERYONE, isWildcard, WILDCARD } from './binding.ts';
import { isAddress, parseRange, spellHost } from './host.ts';
import { userOf } from './principals.ts';

export interface Flaw extends Fault {
  /** It is an error even in an allow. */
  readonly refused?: boolean;
}

const UNSEEN_SPACE = /^\s|\s$|[\p{Cf}\p{Cc}\u00a0]/u;
const CERTIFICATE_NAME = /^\/?(CN|OU|O|C|L|ST?|DC|UID|STREET|E|EMAILADDRESS|SERIALNUMBER|[\d.]{5,})\s*=/i;
/** As Java writes RFC 2253, where any other attribute goes by its number. */
const ATTRIBUTE = /^(CN|OU|O|C|L|ST|DC|UID|STREET|[\d.]+)=(?! )[^";]*(?<! )$/;

function certificateFlaw(name: string, isGlob: boolean): Flaw | undefined {
  if (!CERTIFICATE_NAME.test(name)) return undefined;
  const isSound = (text: string): boolean =>
    text
      .replace(/\\./g, '_')
      .split(/[,+]/)
      .every((part) => ATTRIBUTE.test(part) || (isGlob && /^[^\s=]*[*?[]/.test(part)));
  if (isSound(name)) return undefined;
  const tidy = name.replace(
    /(^|(?<![\\ ]) *[,;]) *(\w+) *= */g,
    (_, comma, key) => `${comma && ','}${key.toUpperCase()}=`,
  );
  return {
    message: `"${name}" matches no login, because Kafka spells a certificate's name in another way`,
    hint: isSound(tidy)
      ? `Write it as ${tidy}`
      : 'Write the subject as RFC 2253 does, such as CN=app,OU=pay. Attributes such as EMAILADDRESS go by their numbers',
  };
}

/** For a name without its `User:`. */
export function userFlaw(name: string, isGlob = false): Flaw | undefined {
  if (UNSEEN_SPACE.test(name)) {
    const hint = 'Remove the spaces around the name, and any invisible character in it';
    return { message: `"${name}" matches no login, because spaces count`, hint };
  }
  if (/^user:/i.test(name)) {
    return { message: `This holds only for the very name "${name}"`, hint: `Leave out the ${name.slice(0, 5)}` };
  }
  // A certificate for every host of a domain does have a star in its name.
  if (!isGlob && /(?<!=)\*|\*(?!\.)/.test(name)) {
    return { message: `The * in "${name}" is no wildcard`, hint: `Name each one. In a grant, ${EVERYONE} is everyone` };
  }
  return certificateFlaw(name, isGlob);
}

export function principalFlaw(principal: string, isGlob = false): Flaw | undefined {
  const user = userOf(principal);
  if (user !== undefined) return principal === EVERYONE ? undefined : userFlaw(user, isGlob);
  const [type] = /^use?rs?:/i.exec(principal) ?? [];
  if (!type) return undefined;
  const message = `${principal} matches no login, because spelling and letter case count`;
  return { message, hint: `Write User:${principal.slice(type.length)}` };
}

export function addressFlaw(address: string): Flaw | undefined {
  const message = `The host "${address}" matches no client`;
  const spelled = spellHost(address);
  if (/^[0.:]+$/.test(spelled)) return { message, hint: 'No client has that address. Leave it out to mean every one' };
  if (isAddress(spelled)) return undefined;
  return /^[\d.]+$/.test(address)
    ? { message, hint: 'Write four numbers up to 255 without leading zeros, which some programs read as octal' }
    : { message, hint: "Kafka compares it with the client's IP address" };
}

function hostFlaw(host: string): Flaw | undefined {
  if (host === WILDCARD || parseRange(host)) return undefined;
  if (host.includes('/')) {
    return { message: `The host "${host}" is no range`, hint: 'Write it as in 10.0.0.0/8 or fd00::/8', refused: true };
  }
  const spelled = spellHost(host);
  if (spelled === host) return addressFlaw(host);
  return { message: `The host "${host}" matches no client`, hint: `Kafka spells it ${spelled}` };
}

function resourceFlaw(acl: Acl): Flaw | undefined {
  const { resourceType, pattern, resourceName: name } = acl;
  if (isWildcard(acl)) return undefined;
  const hint = 'Kafka matches a whole name, a prefix, or * alone';
  if (pattern === 'prefixed' && name.endsWith('.') && REGEX_DOT.test(`${name.slice(-2)}*`)) {
    const message = `"${name}*" is no regular expression here: it matches only names that start with "${name}"`;
    return { message, hint: `Write "${name.slice(0, -1)}*"`, refused: true };
  }
  if (name.includes('*')) {
    const message = `The * in the ${pattern === 'prefixed' ? 'prefix' : 'name'} "${name}" is no wildcard`;
    return { message, hint };
  }
  if (/^[!^]|\.\+|\\[.dw]|\|[^()|]*\)|\{[^{},]*,[^{}]*\}|\[\w-\w\]|\?/.test(name)) {
    return { message: `"${name}" is no pattern here, and matches only that very text`, hint };
  }
  if (resourceType === 'topic' && !/^[\w.-]{1,249}$/.test(name)) {
    return {
      message: `No topic can be named like "${name}"`,
      hint: 'Give each topic an item of its own, as in [a, b]',
    };
  }
  if (!UNSEEN_SPACE.test(name)) return undefined;
  return { message: `"${name}" matches only with its spaces`, hint: 'Remove the spaces, and any invisible character' };
}

/** The gravest flaw in a binding's names. A deny that matches nothing protects nothing, so it is always refused. */
export function aclFlaw(acl: Acl): Flaw | undefined {
  const flaws = [resourceFlaw(acl), principalFlaw(acl.principal), hostFlaw(acl.host)];
  const flaw = flaws.find((found) => found?.refused) ?? flaws.find(Boolean);
  return flaw && acl.permission === 'deny' ? { ...flaw, refused: true } : flaw;
}

/** Whether a file can hold this binding only with `verbatim`, since it would else be spelled anew or refused. */
export function needsVerbatim(acl: Acl): boolean {
  return spellHost(acl.host) !== acl.host || aclFlaw(acl)?.refused === true;
}
