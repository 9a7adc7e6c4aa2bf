import type { WriteOptions, WriteResult } from '../../core/backend.ts';
import { fail, KplanError } from '../../core/finding.ts';
import { type Known, known, unknown } from '../../core/known.ts';
import { sourceOf } from '../../core/source.ts';
import { sentence } from '../failure.ts';
import { withReferences } from '../login/references.ts';
import { type ClientOptions, type HttpAnswer, HttpClient, resultOf } from './client.ts';
import type { AnyRoute, Call, ReadRoute, WriteRoute } from './route.ts';
import type { HttpSettings } from './settings.ts';
import { shape } from './shape.ts';

const PAGE_SIZE = 1000;
const LONGEST_LIST = 1_000_000;

export type Product = 'registry' | 'connect';

const ID = shape.optional(shape.text);
const REGISTRY_ID = shape.object({ scope: shape.object({ clusters: shape.object({ 'kafka-cluster': ID }) }) });
const WORKER_ID = shape.object({ kafka_cluster_id: ID });

/** Where each product names the Kafka cluster that it works on. Not every make of it does. */
const CLUSTER_ID = {
  registry: {
    path: '/v1/metadata/id',
    idIn: (reply: unknown) => REGISTRY_ID(reply) && reply.scope.clusters['kafka-cluster'],
  },
  connect: { path: '/', idIn: (reply: unknown) => WORKER_ID(reply) && reply.kafka_cluster_id },
};

export interface ServerOptions extends ClientOptions {
  readonly product: Product;
  readonly label: string;
  /** The id of the Kafka cluster that was reached. */
  readonly clusterId: string;
}

/** A registry or a Connect cluster. Nothing is sent to it until it has been asked whose it is. */
export class HttpServer {
  private readonly settings: HttpSettings;
  private readonly options: ServerOptions;
  private client: HttpClient | undefined;
  private identity: Promise<HttpAnswer<unknown>> | undefined;

  constructor(settings: HttpSettings, options: ServerOptions) {
    this.settings = settings;
    this.options = options;
  }

  async read<T>(route: ReadRoute<T>, call: Call = {}): Promise<Known<T>> {
    if (route.writes) throw new Error(`${route.method} ${route.path} is a write`);
    const answer = await this.call(route, call);
    return answer.known ? answer : unknown(answer.why, answer.detail);
  }

  /** A server may cap a page below what was asked, so only an empty page ends the list. */
  async readAll<T>(route: ReadRoute<T[]>, call: Call = {}): Promise<Known<T[]>> {
    const items: T[] = [];
    const firstItems = new Set<string>();
    while (items.length <= LONGEST_LIST) {
      const page = await this.read(route, {
        ...call,
        query: { ...call.query, offset: items.length, limit: PAGE_SIZE },
      });
      if (!page.known) return page;
      if (page.value.length === 0) return known(items);
      const first = JSON.stringify(page.value[0]);
      if (firstItems.has(first)) return unknown('unsupported', `${this.options.label} does not page ${route.path}`);
      firstItems.add(first);
      for (const item of page.value) items.push(item);
    }
    return unknown('no-answer', `${this.options.label} lists more than ${LONGEST_LIST} entries at ${route.path}`);
  }

  async write<T>(
    route: WriteRoute<T>,
    call: Call = {},
    options: WriteOptions = {},
  ): Promise<WriteResult & { value?: T }> {
    if (options.validateOnly || (await options.mayWrite?.()) === false) return { status: 'unsent' };
    const answer = await this.call(route, call, options);
    return answer.known ? { status: 'done', value: answer.value } : resultOf(answer);
  }

  close(): void {
    this.client?.close();
  }

  private async call<T>(route: AnyRoute<T>, call: Call, options?: WriteOptions): Promise<HttpAnswer<T>> {
    const { origin, referenced } = this.settings;
    try {
      this.client ??= new HttpClient(this.options.label, this.settings, this.options);
      this.identity ??= this.identify(this.client);
      const identity = await this.identity;
      if (identity.known) return await this.client.call(route, call, options);
      this.identity = undefined;
      return { ...identity, error: 'NOT_SENT' };
    } catch (cause) {
      if (!(cause instanceof KplanError)) throw cause;
      throw new KplanError(
        cause.findings.map((found) => ({
          ...sourceOf(origin),
          ...found,
          message: withReferences(found.message, referenced),
        })),
      );
    }
  }

  /** A server that will not tell passes. One that does not answer is asked again by the next request. */
  private async identify(client: HttpClient): Promise<HttpAnswer<unknown>> {
    const { product } = this.options;
    const { kafkaClusterId: pinned } = this.settings;
    const expected = pinned ?? this.options.clusterId;
    const { path, idIn } = CLUSTER_ID[product];
    const answer = await client.call({ method: 'GET', path, reply: shape.anything }, {});
    if (!answer.known)
      return answer.why === 'unsupported' || /^40[0-6]/.test(answer.error) ? { known: true, value: null } : answer;
    const id = idIn(answer.value);
    if (!id || id === expected) return answer;
    const other = /^[\w-]{1,40}$/.test(id) ? `cluster ${id}` : 'another cluster';
    const sharing =
      product === 'registry' ? '. If the clusters are meant to share it, set `kafkaClusterId` under `registry`' : '';
    return fail('wrong-cluster', `${sentence(client.title)} works on ${other}, not on ${expected}`, {
      hint: pinned
        ? 'Check its `url` and `kafkaClusterId`'
        : `Check its \`url\`, the brokers' address and --cluster${sharing}`,
    });
  }
}
