// How kplan talks to a Schema Registry and to Kafka Connect. A kind declares routes (route.ts) with the shape of their
// replies (shape.ts). A server (server.ts) proves whose it is, and its client (client.ts) puts answers into words.
// send.ts retries and follows redirects, and transport.ts holds the connections. This file loads none of those four.

import type { Backend, Cluster, Service, WriteOptions, WriteResult } from '../../core/backend.ts';
import { known } from '../../core/known.ts';
import type { HttpServer, ServerOptions } from './server.ts';
import type { HttpSettings } from './settings.ts';

/** Reads throw a KplanError for a missing secret, faulty settings or `wrong-cluster`. All else is an unknown. */
export interface HttpReader extends Pick<HttpServer, 'read' | 'readAll'> {
  /** Such as "the registry" or "the Connect cluster main". */
  readonly label: string;
  /** Other Kafka clusters use it too. */
  readonly isShared?: boolean;
}

export type HttpWriter = Pick<HttpServer, 'write'>;

declare module '../../core/backend.ts' {
  interface ClusterReader {
    readonly registry?: HttpReader;
    /** By their names under `connect`. */
    readonly connect?: ReadonlyMap<string, HttpReader>;
  }
  interface Cluster {
    readonly registryWriter?: HttpWriter;
    readonly connectWriters?: ReadonlyMap<string, HttpWriter>;
  }
}

export interface LazyServer {
  readonly reader: HttpReader;
  readonly writer: HttpWriter;
  close(): void;
}

/** Its code is loaded, and its settings and secrets are read, at the first request. */
export function lazyServer(settings: () => HttpSettings, options: ServerOptions, isShared = false): LazyServer {
  let server: HttpServer | undefined;
  let closed = false;
  const open = async (): Promise<HttpServer> => {
    const { HttpServer } = await import('./server.ts');
    if (closed) throw new Error(`The connection to ${options.label} is closed`);
    server ??= new HttpServer(settings(), options);
    return server;
  };
  return {
    reader: {
      label: options.label,
      isShared,
      read: async (route, call) => (await open()).read(route, call),
      readAll: async (route, call) => (await open()).readAll(route, call),
    },
    writer: { write: async (route, call, how) => (await open()).write(route, call, how) },
    close(): void {
      closed = true;
      server?.close();
    },
  };
}

export interface HttpKind<W> {
  /** Such as "Schema Registry". */
  readonly name: string;
  /** For codes other than those of a refused login. */
  readonly meaningOf?: Service['meaningOf'];
  /** Makes one write. Pass `options` on to the writer, which sends nothing under `validateOnly` or after an interrupt. */
  write(cluster: Cluster, write: W, options: WriteOptions): Promise<WriteResult>;
}

/** The backend of a kind whose writes go over HTTP, side by side. */
export function overHttp<W>({ name, meaningOf, write }: HttpKind<W>): Backend<W> {
  return {
    service: {
      name,
      // Its one address always counts as up, so that silence never passes for a change that was read back.
      servers: async (reader) => [{ id: name, label: name, reader, info: await reader.info(), isUp: async () => true }],
      meaningOf: (error) => (/^40[13]/.test(error) ? 'unauthorized' : meaningOf?.(error)),
    },
    supports: async () => known(true),
    write(cluster, writes, options = {}) {
      let finished = 0;
      return Promise.all(
        writes.map((one) =>
          write(cluster, one, options).finally(() => {
            finished++;
            options.onProgress?.(finished);
          }),
        ),
      );
    },
  };
}
