import { existsSync } from 'node:fs';
import { faultOf, type HttpSettings } from '../backends/http/settings.ts';
import type { ConnectionSettings, SaslSettings } from '../backends/kafka/connection.ts';
import type { Referenced, TlsSettings } from '../backends/login/settings.ts';
import { KplanError } from '../core/finding.ts';
import { at } from '../core/source.ts';
import { type Choice, clusterEntry, type Declaration, readerFor } from '../files/declaration.ts';
import {
  child,
  entriesOf,
  given,
  isBlank,
  isNull,
  itemsOf,
  scalarsIn,
  type YamlEntry,
  type YamlNode,
} from '../files/nodes.ts';
import type { Reader } from '../files/reader.ts';
import { type Environment, readSecret } from '../files/secrets.ts';

export interface ConnectionChoice extends Choice {
  readonly env: Environment;
  /** Addresses that win over the cluster's own, whose references are then left unread. */
  readonly bootstrap?: readonly string[];
}

const LOGIN_KEYS = ['bootstrap', 'tls', 'sasl', 'properties'];
const PEM_OR_PATH = new Set(['ca', 'cert', 'key']);
const KERBEROS_STORES = ['keytab', 'ticketCache'];
/** No message quotes these. Cutting one out of a message would show it wherever it is a common word. */
const NEVER_QUOTED = /^(?:password|token|clientSecret|passphrase|caPassphrase)$/;
const REFERENCES = /\$\{(?:env|file):[^}]*\}+/g;

function referencesIn(node: YamlNode): string | undefined {
  return node.kind === 'scalar' ? node.text.match(REFERENCES)?.join('') : undefined;
}

/** Reads a cluster's entry, secrets included. */
class Login {
  readonly referenced: Referenced[] = [];
  private readonly reader: Reader;
  private readonly env: Environment;

  constructor(reader: Reader, env: Environment) {
    this.reader = reader;
    this.env = env;
  }

  addresses(node: YamlNode): string[] {
    return itemsOf(node).flatMap((item) =>
      this.text(item)
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((address) => this.noted('bootstrap', address, item)),
    );
  }

  path(node: YamlNode): string {
    return this.noted('properties', this.reader.path(this.text(node), node), node);
  }

  tls(node: YamlNode): TlsSettings | boolean | undefined {
    if (node.kind !== 'map') return this.reader.flag(node);
    return this.fields(node, (key, value) => {
      if (key === 'verifyHostname') return this.reader.flag(value);
      return this.noted(key, PEM_OR_PATH.has(key) ? this.pemOrPath(key, value) : this.text(value), value);
    });
  }

  sasl(node: YamlNode): SaslSettings {
    return this.fields(node, (key, value) => {
      if (key === 'allowCleartext') return this.reader.flag(value);
      if (key === 'extensions') return this.fields(value, (_, extension) => this.text(extension));
      if (KERBEROS_STORES.includes(key)) return this.noted(key, this.kerberosStore(key, value), value);
      return key === 'tokenCommand' ? this.command(value) : this.noted(key, this.text(value), value);
    });
  }

  http(node: YamlNode): HttpSettings {
    return this.fields(node, (key, value) => {
      if (key === 'tls') return this.tls(value);
      if (key === 'allowCleartext') return this.reader.flag(value);
      return key === 'tokenCommand' ? this.command(value) : this.noted(key, this.text(value), value);
    }) as HttpSettings;
  }

  /** The schema has settled which keys there are. */
  private fields(node: YamlNode, read: (key: string, value: YamlNode) => unknown): object {
    const entries = [...entriesOf(node)].filter(([, { value }]) => !isNull(value));
    return Object.fromEntries(entries.map(([key, { value }]) => [key, read(key, value)]));
  }

  private command(node: YamlNode): string[] {
    return itemsOf(node).map((item, index) => {
      const word = this.text(item);
      return index > 0
        ? word
        : this.noted('tokenCommand', word.includes('/') ? this.reader.path(word, node) : word, item);
    });
  }

  private noted(setting: string, value: string, node: YamlNode): string {
    const reference = referencesIn(node);
    if (reference && !NEVER_QUOTED.test(setting)) this.referenced.push({ setting, value, reference });
    return value;
  }

  /** A path, or a ticket cache's name with its type, such as KEYRING:persistent:1000. */
  private kerberosStore(key: string, node: YamlNode): string {
    const before = this.reader.findings.length;
    const text = this.text(node).replace(/^FILE:/, '');
    // Taken as absent, it would log in as whoever has a ticket.
    if (text === '' && this.reader.findings.length === before) {
      this.reader.report('schema', `\`${key}\` is empty`, node, 'Give it a value, or remove it');
    }
    return key === 'ticketCache' && /^[A-Z]{2,}:/.test(text) ? text : this.reader.path(text, node);
  }

  private pemOrPath(key: string, node: YamlNode): string {
    const text = this.text(node);
    if (text.includes('-----BEGIN')) return text;
    const path = this.reader.path(text, node);
    // A later error would print the path, which may really be a key in some other encoding.
    const mayBeSecret = referencesIn(node) !== undefined || text.length > 255;
    if (text !== '' && mayBeSecret && !existsSync(path)) {
      const hint = 'Give PEM text that starts with -----BEGIN, or the path of a PEM, PKCS12 or JKS file';
      this.reader.report('connection', `\`tls.${key}\` is neither PEM text nor the path of a file`, node, hint);
    }
    return path;
  }

  private text(node: YamlNode): string {
    const secret = (reference: string): string => {
      try {
        return readSecret(reference, this.env);
      } catch (cause) {
        if (!(cause instanceof KplanError)) throw cause;
        for (const finding of cause.findings) this.reader.findings.push({ ...finding, ...at(node) });
        return '';
      }
    };
    return this.reader.text(node, secret) ?? '';
  }
}

function checkVariables(node: YamlNode, reader: Reader): void {
  for (const scalar of scalarsIn(node)) reader.text(scalar, (reference) => reference);
}

/** Without the secrets, any reference stands for a value that is in order. */
function checkHttpLogin({ key, value: node }: YamlEntry, reader: Reader): void {
  const before = reader.findings.length;
  checkVariables(node, reader);
  for (const { key: name, value } of [...entriesOf(node).values(), ...entriesOf(child(node, 'tls')).values()]) {
    if (isBlank(value)) reader.report('schema', `\`${name.text}\` is empty`, name, 'Give it a value, or remove it');
    else if (NEVER_QUOTED.test(name.text)) reader.secret(value, `\`${name.text}\``);
  }
  const url = given(node, 'url');
  if (!url || reader.findings.length > before) return;
  const keys = Object.fromEntries([...entriesOf(node).keys()].map((name) => [name, true]));
  const tls = child(node, 'tls');
  const usesTls = tls && (tls.kind === 'map' || reader.flag(tls));
  const allowCleartext = reader.flag(child(node, 'allowCleartext'));
  const fault = faultOf({ ...keys, tls: usesTls, allowCleartext }, referencesIn(url) ? undefined : reader.text(url));
  if (fault) reader.report('schema', fault.message, key, fault.hint);
}

/** The entries of a cluster's registry and Connect clusters. */
export function httpEntries(cluster: YamlNode | undefined): { registry?: YamlEntry; connect: YamlEntry[] } {
  return { registry: entriesOf(cluster).get('registry'), connect: [...entriesOf(child(cluster, 'connect')).values()] };
}

/** How to reach one of `httpEntries`. Only its own secrets are read. */
export function httpSettings(entry: YamlEntry, declaration: Declaration, choice: ConnectionChoice): HttpSettings {
  const reader = readerFor(declaration, choice);
  const login = new Login(reader, choice.env);
  const settings = login.http(entry.value);
  if (reader.findings.length > 0) throw new KplanError(reader.findings);
  return { ...settings, origin: entry.key, referenced: login.referenced };
}

/** Finds the faults of a cluster's login that show without its secrets. */
export function checkLogin(cluster: YamlNode, reader: Reader): void {
  for (const node of LOGIN_KEYS.flatMap((key) => child(cluster, key) ?? [])) checkVariables(node, reader);
  const { registry, connect } = httpEntries(cluster);
  for (const entry of registry ? [registry, ...connect] : connect) checkHttpLogin(entry, reader);
  // Taken as absent, these would fall back on another address, other authorities, another's ticket or no TLS at all.
  const entries = [cluster, child(cluster, 'tls'), child(cluster, 'sasl')].flatMap((node) => [
    ...entriesOf(node).values(),
  ]);
  for (const { key, value } of entries) {
    if (isBlank(value) && [...LOGIN_KEYS, ...PEM_OR_PATH, ...KERBEROS_STORES].includes(key.text)) {
      reader.report('schema', `\`${key.text}\` is empty`, key, 'Give it a value, or remove it');
    }
  }
}

/** How to reach the chosen cluster. Only its own secrets are read, and every missing one is reported at once. */
export function connectionSettings(declaration: Declaration, choice: ConnectionChoice): ConnectionSettings {
  const entry = clusterEntry(declaration, choice.cluster);
  const reader = readerFor(declaration, choice);
  const login = new Login(reader, choice.env);
  const [bootstrap, tls, sasl, properties] = LOGIN_KEYS.map((key) => given(entry?.value, key));
  const settings = {
    bootstrap: choice.bootstrap ?? (bootstrap && login.addresses(bootstrap)),
    tls: tls && login.tls(tls),
    sasl: sasl && login.sasl(sasl),
    properties: properties && login.path(properties),
    origin: entry?.key,
    referenced: login.referenced.length > 0 ? login.referenced : undefined,
    replacedBootstrap:
      choice.bootstrap && bootstrap && itemsOf(bootstrap).flatMap((item) => reader.quiet().text(item, () => '') ?? []),
  };
  // Falling back on KAFKA_BOOTSTRAP_SERVERS could reach another cluster.
  if (bootstrap && settings.bootstrap?.length === 0 && reader.findings.length === 0) {
    reader.report('schema', '`bootstrap` holds no address', bootstrap, 'Write host:port, or remove it');
  }
  if (reader.findings.length > 0) throw new KplanError(reader.findings);
  return settings;
}
