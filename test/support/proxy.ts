import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { LOOPBACK } from '../../src/sandbox/network.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { eventually } from './eventually.ts';

export interface ProxiedRequest {
  broker: number;
  apiKey: number;
  apiVersion: number;
  /** The whole request, with its size in front. */
  frame: Buffer;
}

/**
 * `cut` closes the connection and `reset` aborts it, both before the broker sees the request. `stall` swallows this
 * and every later request of the connection. `lose-answer` lets the broker act, and closes instead of answering.
 */
export type Fault = 'cut' | 'reset' | 'stall' | 'lose-answer';

/** Stands between clients and the brokers, on a listener that was started with `proxied: true`. */
export class KafkaProxy {
  /** Added to every round trip. */
  delayMs = 0;
  /** Decides the fate of each request, and holds it back for as long as a returned promise is pending. */
  onRequest: (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined> = () => undefined;
  /** Every request so far. Stays empty on a TLS listener, whose bytes are only passed on. */
  requests: ProxiedRequest[] = [];
  bootstrap = '';
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  /** Waits for its turn if another test file holds the listener's ports, so close it as soon as you can. */
  static async start(cluster: Sandbox, listener = 'PROXIED') {
    const proxy = new KafkaProxy();
    proxy.bootstrap = cluster.addresses(listener).join();
    for (const { id, listeners } of cluster.state.brokers) {
      const { port, advertisedPort, protocol } = listeners[listener];
      const server = createServer({ noDelay: true }, (client) =>
        proxy.relay(client, id, port, protocol.endsWith('SSL')),
      );
      await eventually(() => once(server.listen(advertisedPort, LOOPBACK), 'listening'), 180_000);
      proxy.servers.push(server);
    }
    return proxy;
  }

  /** Ends every open connection. New ones are still accepted. */
  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  async close() {
    const closed = this.servers.map((server) => new Promise((resolve) => server.close(resolve)));
    this.cut();
    await Promise.all(closed);
  }

  private relay(client: Socket, broker: number, port: number, encrypted: boolean) {
    const upstream = connect({ host: LOOPBACK, port, noDelay: true });
    let fault: Fault | undefined;
    for (const socket of [client, upstream]) {
      this.sockets.add(socket);
      socket.on('error', () => {}).on('close', () => this.sockets.delete(socket));
    }
    client.on('close', () => this.later(() => upstream.end()));
    upstream.on('close', () => this.later(() => client.end()));
    upstream.on('data', (chunk) =>
      fault === 'lose-answer' ? client.destroy() : this.later(() => client.write(chunk)),
    );

    const forward = (bytes: Buffer) => this.later(() => upstream.write(bytes));
    const judge = async (frame: Buffer) => {
      if (fault) return;
      const request = { broker, apiKey: frame.readInt16BE(4), apiVersion: frame.readInt16BE(6), frame };
      this.requests.push(request);
      fault = await this.onRequest(request);
      if (fault === 'cut') client.destroy();
      else if (fault === 'reset') client.resetAndDestroy();
      else if (fault !== 'stall') forward(frame);
    };
    client.on('data', encrypted ? forward : eachFrame(judge));
  }

  private later(action: () => void) {
    if (this.delayMs) setTimeout(action, this.delayMs / 2);
    else action();
  }
}

/** Splits a stream of chunks into Kafka requests, and handles them one after another. */
function eachFrame(handle: (frame: Buffer) => Promise<void>) {
  let pending = Buffer.alloc(0);
  let queue = Promise.resolve();
  return (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32BE()) {
      const frame = pending.subarray(0, 4 + pending.readUInt32BE());
      pending = pending.subarray(frame.length);
      queue = queue.then(() => handle(frame));
    }
  };
}
