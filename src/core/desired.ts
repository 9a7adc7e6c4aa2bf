import type { Consent } from './consent/consents.ts';
import type { OfEveryKind } from './kind.ts';
import type { Fences } from './ownership.ts';
import type { Origin, Written } from './source.ts';

/** `${env:NAME}` or `${file:PATH}`, not yet read. */
export interface SecretRef {
  readonly secret: string;
}

/** Compiled glob patterns. */
export interface Globs {
  readonly patterns: readonly string[];
  matches(name: string): boolean;
  /** The patterns that match this name. */
  matching(name: string): string[];
  /** The patterns with `.*` that would match this name if that stood for any text. */
  matchingAsRegex(name: string): string[];
}

/** The keys of `manage` that claim names. Each kind adds its own, as optional `Globs`. */
// biome-ignore lint/suspicious/noEmptyInterface: the kinds fill it in
export interface Scopes {}

export interface Manage extends Scopes {
  readonly origin?: Origin;
  readonly except?: Globs;
  readonly ignoreConfig?: Globs;
  readonly prune: boolean;
}

/** The lock or the journal, where it is on. */
export interface Safeguard {
  readonly name: string;
  /** Whether an apply that cannot use it is refused. */
  readonly required: boolean;
}

/** The chosen entry under `clusters`, without its login. */
export interface DesiredCluster {
  readonly name: string;
  readonly origin: Origin;
  readonly id?: Written<string>;
  readonly applyAs?: string;
  /** As written: a name, or whether it is required or off. */
  readonly lock?: string | boolean;
  readonly journal?: string | boolean;
}

/** The sections that belong to no kind. */
export interface SharedSections {
  readonly cluster?: DesiredCluster;
  readonly manage: Manage;
  readonly allow: readonly Consent[];
  readonly fences?: Fences;
}

/** The declaration as one cluster sees it: profiles, overrides and variables are resolved. An absent part is unmanaged. */
export type Desired = SharedSections & OfEveryKind<'desired'>;

const SAFEGUARD_NAMES = { lock: 'kplan', journal: '_kplan' } as const;

/** Undefined where the files turn it off. */
export function safeguardOf(
  cluster: Pick<DesiredCluster, 'lock' | 'journal'> | undefined,
  which: 'lock' | 'journal',
): Safeguard | undefined {
  const written = cluster?.[which];
  if (written === false) return undefined;
  return { name: typeof written === 'string' ? written : SAFEGUARD_NAMES[which], required: written === true };
}

/** Whether this run looks for resources that this key of `manage` claims, and that no file declares. */
export function seeksUndeclared(
  { manage }: Pick<Desired, 'manage'>,
  part: keyof Scopes,
  options?: { listUndeclared: boolean },
): boolean {
  return manage[part] !== undefined && (manage.prune || options?.listUndeclared === true);
}

/** Whether `manage` claims this name. */
export function inScope(manage: Manage, part: keyof Scopes, name: string): boolean {
  return manage[part]?.matches(name) === true && manage.except?.matches(name) !== true;
}
