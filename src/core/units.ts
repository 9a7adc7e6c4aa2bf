type Units = readonly (readonly [name: string, size: bigint])[];

export const DAY_MS = 86_400_000;
export const WEEK_MS = 7 * DAY_MS;

const TIME_UNITS: Units = [
  ['d', 86_400_000n],
  ['h', 3_600_000n],
  ['m', 60_000n],
  ['s', 1000n],
];
const BINARY_UNITS: Units = [
  ['TiB', 1n << 40n],
  ['GiB', 1n << 30n],
  ['MiB', 1n << 20n],
  ['KiB', 1n << 10n],
];
const DECIMAL_UNITS: Units = [
  ['TB', 10n ** 12n],
  ['GB', 10n ** 9n],
  ['MB', 10n ** 6n],
  ['kB', 10n ** 3n],
];
const BYTE_UNITS: Units = [...BINARY_UNITS, ...DECIMAL_UNITS];

const spellings = (units: Units): Map<string, bigint> =>
  new Map(units.map(([name, size]) => [name.toLowerCase(), size]));
const TIME_SPELLINGS = spellings([...TIME_UNITS, ['w', 604_800_000n], ['ms', 1n]]);
const BYTE_SPELLINGS = spellings([...BYTE_UNITS, ['B', 1n]]);

/** Longer text is no number that Kafka takes, and would make BigInt slow. */
const MAX_LENGTH = 40;

function scale(whole: string, fraction: string, size: bigint): bigint | undefined {
  const scaled = BigInt(whole + fraction) * size;
  const divisor = 10n ** BigInt(fraction.length);
  return scaled % divisor === 0n ? scaled / divisor : undefined;
}

/** An exact whole number, also as `1_000` or as Helm's `6.048e+08`. `1.000` is ambiguous, so it is none. */
export function parseInteger(text: string): bigint | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  if (/^[+-]?\d+(_\d+)*$/.test(text)) return BigInt(text.replaceAll('_', ''));
  const [, whole, fraction = '', exponent = ''] = /^(\d+)(?:\.(\d+))?e\+?(\d\d?)$/i.exec(text) ?? [];
  return whole === undefined ? undefined : scale(whole, fraction, 10n ** BigInt(exponent));
}

function parseWith(text: string, units: ReadonlyMap<string, bigint>): bigint | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const [, whole, fraction = '', unit = ''] = /^(\d+)(?:\.(\d+))?\s*([a-z]+)$/i.exec(text) ?? [];
  if (whole === undefined) return parseInteger(text);
  const size = units.get(unit.toLowerCase());
  return size === undefined ? undefined : scale(whole, fraction, size);
}

/** Milliseconds from `7d`, `1.5h` or a bare number. `1M` could be a month, so it is none. */
export function parseDuration(text: string): bigint | undefined {
  return text.endsWith('M') ? undefined : parseWith(text, TIME_SPELLINGS);
}

/** Bytes from `2MiB`, `10 GB` or a bare number. `1G` could be either kind, so it is none. */
export function parseBytes(text: string): bigint | undefined {
  return parseWith(text, BYTE_SPELLINGS);
}

function formatExactly(amount: bigint, units: Units): string {
  const fits = units.filter(([, size]) => amount > 0n && amount % size === 0n);
  const [name, size] = fits.sort(([, left], [, right]) => Number(right - left))[0] ?? ['', 1n];
  return `${amount / size}${name}`;
}

/** The largest unit that loses nothing, so that `parseDuration` gives the same number back. */
export function formatDuration(milliseconds: bigint | number): string {
  return formatExactly(BigInt(milliseconds), TIME_UNITS);
}

/** The largest unit that loses nothing, so that `parseBytes` gives the same number back. */
export function formatBytes(bytes: bigint | number): string {
  return formatExactly(BigInt(bytes), BYTE_UNITS);
}

/** A measured size for people: "4.1 GiB". */
export function roughBytes(bytes: number): string {
  const unit = BINARY_UNITS.find(([, size]) => bytes >= size);
  return unit ? `${(bytes / Number(unit[1])).toFixed(1)} ${unit[0]}` : `${Math.round(bytes)} B`;
}
