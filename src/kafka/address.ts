import { fail } from '../model/finding.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const ADDRESS = /^(?:\w+:\/\/)?(?:\[([\da-f:.]+(?:%\w+)?)\]|([\w.-]+))(?::(\d{1,5}))?\/?$/i;
const DEFAULT_PORT = 9092;

export function showAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Reads lists of `host:port`, as Java and librdkafka take them. `from` names the place for an error. */
export function parseAddresses(lists: readonly string[], from: string): Address[] {
  const entries = lists.flatMap((list) => list.split(',')).map((entry) => entry.trim());
  return [...new Set(entries)].filter(Boolean).map((entry) => {
    const [, literal, name, digits] = ADDRESS.exec(entry) ?? [];
    const host = literal ?? name;
    const port = Number(digits ?? DEFAULT_PORT);
    if (host && port > 0 && port < 65_536) return { host, port };
    // What precedes an @ would be a password, and what follows an = the key of a connection string.
    return fail(
      'connection',
      `"${entry.replace(/.*@/s, '…@').replace(/=.*/s, '=…')}" in ${from} is not a broker address`,
      {
        hint: 'Write host:port, and separate several with commas',
      },
    );
  });
}
