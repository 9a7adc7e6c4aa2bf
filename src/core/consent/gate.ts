import { error, LOSS_CODES, type Loss, note, tokenWord, warning, withDetail } from '../finding.ts';
import type { RecordedConsent } from '../journal/record.ts';
import type { Finding, Plan } from '../plan.ts';
import { at } from '../source.ts';
import { listOf } from '../words.ts';
import { type Consent, finderOf, nameOf, type Terms, termsOf } from './consents.ts';
import { subjectOf } from './entries.ts';
import {
  DAYS_TO_RUN,
  dayOf,
  freeLastDay,
  MOST_DAYS_AHEAD,
  parseToken,
  startsWithLossCode,
  type Token,
  writeToken,
} from './tokens.ts';

/** The id is that of the apply, and empty if only a record that is skipped tells of it. */
interface Spending {
  readonly id: string;
  readonly time: string;
}

export interface GateOptions {
  readonly consents: readonly Consent[];
  readonly cluster: Plan['cluster'];
  /** The name that tokens may give the cluster beside its id. */
  readonly provenName?: string;
  readonly now: number;
  /** Whether the plan is whole, so that a token which allows nothing in it is spent. */
  readonly reportsSpent: boolean;
  /** When an apply on this cluster spent the consent, if one did. */
  readonly spentBy?: (consent: Pick<Token, 'subject' | 'lastDay'>) => Spending | undefined;
  /** Gets an allowed loss's token, with all the consents that allow it. An apply spends them together. */
  readonly onAllowed?: (token: string, consents: RecordedConsent[]) => void;
  /** How long a new token runs: one of `DAYS_TO_RUN`, and by default the shorter. */
  readonly daysToRun?: number;
}

const TOKEN_FORM = 'code:resource:detail@cluster/last-day';

function malformed({ value, origin }: Consent): Finding | undefined {
  if (typeof value !== 'string' || parseToken(value)) return undefined;
  if (!origin && startsWithLossCode(value) && !/@.*\//.test(value)) return undefined;
  const hint = origin
    ? `Paste the whole entry that the plan printed, or a whole token: ${TOKEN_FORM}`
    : `Pass ${TOKEN_FORM} as the plan printed it, code:resource, or one of the codes ${listOf(LOSS_CODES, 9)}`;
  return error('invalid-token', `"${value}" is not a token`, { hint, ...at(origin) });
}

function outOfDate(consent: Consent, { lastDay }: Terms, now: number): Finding | undefined {
  const [noun, text] = nameOf(consent);
  if (lastDay < dayOf(now)) {
    const hint = 'Remove it with "kplan allow --prune". If the change is still to be made, the plan prints a new one';
    return warning('expired-token', `This ${noun} expired after ${lastDay}: ${text}`, { hint, ...at(consent.origin) });
  }
  // Consent that hardly ever ends would outlive the review that gave it.
  if (lastDay <= dayOf(now, MOST_DAYS_AHEAD)) return undefined;
  const message = `This ${noun} allows nothing, since its last day is more than ${MOST_DAYS_AHEAD} days ahead: ${text}`;
  return warning('distant-token', message, { hint: `Use the ${noun} that the plan prints`, ...at(consent.origin) });
}

function unused(consent: Consent): Finding {
  const [noun, text] = nameOf(consent);
  const hint = 'Remove it with "kplan allow --prune" once its change is applied';
  const message = termsOf(consent)
    ? `This ${noun} is spent, and allows nothing in this plan: ${text}`
    : `--allow ${text} matches no loss in this plan`;
  return note('spent-token', message, consent.origin ? { hint, ...at(consent.origin) } : {});
}

function whySpent({ id, time }: Spending): string {
  const by =
    id === ''
      ? ', as a journal record says that cannot be read in full'
      : ` by the apply of ${time}, whether or not that finished`;
  return `The consent for this was spent${by}. It needs a new one`;
}

/** What consent may call this cluster, as tokens spell it. New tokens take the first. */
export function clusterWords(cluster: Plan['cluster'], provenName: string | undefined): string[] {
  return [provenName, cluster.id || cluster.address].flatMap((name) => (name ? [tokenWord(name)] : []));
}

/** The consents that count here and today, those that would if the cluster's name did, and what is wrong with others. */
function sortOut({ consents, cluster, provenName, now }: GateOptions): {
  valid: Map<Consent, Omit<Token, 'subject'> & Pick<Terms, 'reason'>>;
  codes: Consent[];
  unproven: Consent[];
  remarks: Finding[];
} {
  const names = clusterWords(cluster, provenName);
  const sorted: ReturnType<typeof sortOut> = { valid: new Map(), codes: [], unproven: [], remarks: [] };
  for (const consent of consents) {
    const terms = termsOf(consent);
    const fault = terms ? outOfDate(consent, terms, now) : malformed(consent);
    const name = names.find((each) => terms?.clusters.includes(each));
    if (fault) sorted.remarks.push(fault);
    else if (!terms) sorted.codes.push(consent);
    else if (name) sorted.valid.set(consent, { ...terms, cluster: name });
    else if (terms.clusters.includes(tokenWord(cluster.name ?? ''))) sorted.unproven.push(consent);
  }
  return sorted;
}

/**
 * Turns each loss that has consent into a warning, and gives the others the token that would allow them.
 * Without a cluster nothing can be measured or applied, so every loss is a warning.
 */
export function gate(findings: readonly Loss[], options: GateOptions): Finding[] {
  const { cluster, provenName, now, reportsSpent, spentBy, daysToRun = DAYS_TO_RUN.withoutJournal } = options;
  const { valid, codes, unproven, remarks } = sortOut(options);
  const [findValid, findCodes, findUnproven] = [finderOf([...valid.keys()]), finderOf(codes), finderOf(unproven)];
  const isLoss = ({ level, token }: Finding): boolean => level === 'blocked' && token !== undefined;
  // One day for the whole plan keeps its entries few.
  const subjects = findings.filter(isLoss).map(({ token }) => token as string);
  const fresh = {
    cluster: clusterWords(cluster, provenName)[0] ?? 'unnamed',
    lastDay: freeLastDay(now, daysToRun, (lastDay) => !subjects.some((subject) => spentBy?.({ subject, lastDay }))),
  };
  const used = new Set<Consent>();

  const judge = (finding: Finding, subject: string, spellings: readonly string[]): Finding => {
    const { code, resource = '' } = finding;
    const offers = spellings.flatMap((spelling) =>
      findValid(finding, spelling).map((consent) => {
        const terms = valid.get(consent) as Omit<Token, 'subject'> & Pick<Terms, 'reason'>;
        const spent = spentBy?.({ subject: spelling, lastDay: terms.lastDay });
        return { ...terms, subject: spelling, consent, spent };
      }),
    );
    const open = offers.filter(({ spent }) => !spent);
    const loose = [`${code}:${resource}`, tokenWord(`${code}:${resource}`), code].flatMap((key) =>
      findCodes(finding, key),
    );
    for (const consent of [...open.map((offer) => offer.consent), ...loose]) used.add(consent);
    const taken = open.find(({ reason }) => reason !== undefined) ?? open[0];
    const token = writeToken(taken ?? { ...fresh, subject });
    if (taken || loose.length > 0) {
      // A saved plan holds one consent both as an entry and as a token.
      const others = open.filter((offer) => offer.subject !== taken?.subject || offer.lastDay !== taken.lastDay);
      const all = taken ? [taken, ...others] : [{ ...fresh, subject }];
      options.onAllowed?.(token, all);
      return { ...finding, level: 'warning', allowed: true, token, ...(taken?.reason && { reason: taken.reason }) };
    }
    const unpinned = subjectOf(code, resource, 'delete');
    const why = [
      offers[0]?.spent && whySpent(offers[0].spent),
      spellings.some((spelling) => findUnproven(finding, spelling).length > 0) &&
        `The token for ${cluster.name} does not count here: that entry pins no id, and ${cluster.address} is not its own address`,
      subject.startsWith(`${unpinned}=`) &&
        findValid(finding, unpinned).length > 0 &&
        'The consent for this deletion lacks the id, so it does not count',
    ].find((line) => typeof line === 'string');
    return withDetail({ ...finding, token }, why);
  };

  const judged = findings.map(({ formerToken, ...finding }): Finding => {
    if (!isLoss(finding)) return finding;
    if (cluster.id === null) return { ...finding, level: 'warning', token: undefined };
    const subject = finding.token as string;
    return judge(finding, subject, formerToken ? [subject, formerToken] : [subject]);
  });
  const idle = reportsSpent ? [...valid.keys(), ...codes].filter((consent) => !used.has(consent)) : [];
  return [...judged, ...remarks, ...idle.map(unused)];
}
