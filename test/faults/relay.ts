import { httpServer } from '../support/http.ts';

export interface Reply {
  status: number;
  text: string;
}

/** Lookups, compatibility checks and validations are sent as POST or PUT, and only read. */
const isWrite = (request: string) =>
  !/^GET |^POST \/subjects\/[^/]+$|^\w+ \/(compatibility|connector-plugins)\//.test(request);

/** Stands between kplan and a registry or a Connect worker, for the length of one test. */
export class Relay {
  url = '';
  /** Each request so far, as "GET /path". */
  seen: string[] = [];
  /** Is awaited after the server has made a write, before kplan learns of it. */
  afterWrite = async (): Promise<unknown> => undefined;
  /** Gives what kplan gets in place of the server's reply, or undefined to cut the connection. */
  rewrite = (_request: string, reply: Reply): Reply | undefined => reply;

  static async start(server: string) {
    const relay = new Relay();
    const { url } = await httpServer(async ({ method, url: path = '' }, response, body) => {
      const request = `${method} ${path.split('?')[0]}`;
      relay.seen.push(request);
      const headers = { 'content-type': 'application/json' };
      const real = await fetch(server + path, { method, headers, body: body || undefined })
        .then(async (reply) => ({ status: reply.status, text: await reply.text() }))
        .catch(() => undefined);
      if (real && real.status < 300 && isWrite(request)) await relay.afterWrite();
      const reply = real && relay.rewrite(request, real);
      if (reply) response.writeHead(reply.status).end(reply.text);
      else response.destroy();
    });
    relay.url = url;
    return relay;
  }

  get writes() {
    return this.seen.filter(isWrite);
  }
}
