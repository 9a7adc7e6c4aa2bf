// The system's Kerberos library takes its keytab and ticket cache from the environment, and a call that waits for a KDC
// cannot be cancelled. So the `kerberos` addon runs in a process of its own for each cluster.

import { type ChildProcess, spawn } from 'node:child_process';
import { fail } from '../../../core/finding.ts';
import type { Environment } from '../../../files/secrets.ts';
import { HELPER, HELPER_NAME } from './gss-helper.ts';

/** Logins that come this close together share their tickets. */
const IDLE_MS = 5000;

const INSTALL_HINT =
  'Run `npm install kerberos@7` where kplan is installed, with --global if kplan is, and then `npm rebuild kerberos`. ' +
  'npm 12 builds it only once its script is allowed, and prints how to do that. ' +
  "It needs the system's Kerberos library, and to be compiled also g++, make and libkrb5-dev or krb5-devel. " +
  'In the GitHub Action, set `kerberos: true`';

/** What Kerberos, name lookups and the loader read. Other variables hold secrets, or would load code as NODE_OPTIONS does. */
const NEEDED_VARIABLE =
  /^(KRB5|GSS|KCM|OPENSSL_|LD_LIBRARY_PATH$|DYLD_|ELECTRON_RUN_AS_NODE$|(PATH|HOME|TMPDIR|XDG_RUNTIME_DIR|LOCALDOMAIN|RES_OPTIONS|HOSTALIASES|SYSTEMROOT)$)/i;

interface Reply {
  readonly id: number;
  readonly token?: string;
  readonly principal?: string;
  readonly error?: string;
  readonly code?: string;
}

/** One call of GSS-API. `principal` is the client's full name, once both sides have proved who they are. */
export type GssCall = (
  call: 'step' | 'unwrap' | 'wrap',
  token: Buffer,
) => Promise<{ token: Buffer; principal?: string }>;

/** In the Kerberos library's own words. */
export class GssError extends Error {
  readonly code: string | undefined;

  constructor(message: string, code?: string) {
    super(message);
    this.code = code;
  }
}

/** Loads it here too, since an install without scripts leaves the package without its binary. */
function addonPath(): string {
  try {
    require('kerberos');
    return require.resolve('kerberos');
  } catch (cause) {
    // The single executable gives a hint of its own, since npm cannot add to it.
    const { message, hint = INSTALL_HINT } = cause as Error & { hint?: string };
    const [reason = ''] = message.split('\n');
    const state = reason.includes("'kerberos'")
      ? 'is not installed'
      : reason.includes('/build/') && reason.includes('find module')
        ? 'was installed without its binary'
        : `cannot be loaded (${reason})`;
    return fail('connection', `A Kerberos login needs the npm package kerberos, which ${state}`, { hint });
  }
}

export class Gss {
  private readonly addon = addonPath();
  private readonly env: Environment;
  private readonly timeoutMs: number;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private helper: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;
  private lastId = 0;
  private open = 0;

  constructor(env: Environment, timeoutMs: number) {
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED_VARIABLE.test(name)));
    this.timeoutMs = timeoutMs;
  }

  /** Runs `work` in one security context with `service`, which is written as name@host. */
  async withContext(
    service: string,
    principal: string | undefined,
    work: (call: GssCall) => Promise<void>,
  ): Promise<void> {
    this.helper ??= this.start();
    const { helper } = this;
    const id = ++this.lastId;
    clearTimeout(this.idle);
    this.open++;
    try {
      await work((call, token) => this.ask(helper, id, { call, token: token.toString('base64'), service, principal }));
    } finally {
      if (helper.connected) helper.send({ id, call: 'end' });
      if (--this.open === 0) this.idle = setTimeout(() => this.stop(helper, 'It was idle'), IDLE_MS).unref();
    }
  }

  private start(): ChildProcess {
    // biome-ignore lint/style/noRestrictedGlobals: the addon must run under the Node.js that has just loaded it.
    const helper = spawn(process.execPath, ['--input-type=commonjs', '--eval', HELPER, this.addon], {
      argv0: HELPER_NAME,
      // The library's messages are recognised in English.
      env: { ...this.env, LC_ALL: 'C' },
      stdio: ['ignore', 'ignore', this.env.KRB5_TRACE ? 'inherit' : 'ignore', 'ipc'],
      windowsHide: true,
    });
    helper.on('message', (reply: Reply) => this.waiting.get(reply.id)?.(reply));
    helper.on('error', ({ message }) => this.stop(helper, message));
    helper.on('exit', (status, signal) => this.stop(helper, `Its process ended with ${signal ?? status}`));
    helper.unref();
    helper.channel?.unref();
    return helper;
  }

  private stop(helper: ChildProcess, error: string, code?: string): void {
    if (helper !== this.helper) return;
    this.helper = undefined;
    helper.kill('SIGKILL');
    for (const [id, settle] of this.waiting) settle({ id, error, code });
  }

  private async ask(helper: ChildProcess, id: number, request: object): ReturnType<GssCall> {
    if (helper !== this.helper) throw new GssError('Its process has ended');
    const timer = setTimeout(() => this.stop(helper, 'It timed out', 'ETIMEDOUT'), this.timeoutMs);
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(id, resolve);
      helper.send({ id, ...request });
    });
    clearTimeout(timer);
    this.waiting.delete(id);
    if (reply.error !== undefined) throw new GssError(reply.error, reply.code);
    return { token: Buffer.from(reply.token ?? '', 'base64'), principal: reply.principal };
  }
}
