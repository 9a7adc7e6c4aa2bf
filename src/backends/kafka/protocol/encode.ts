import { type Message, type Node, nodeOf, type Struct, type WireValue, zeroOf } from './layout.ts';

/** A value that the protocol has no room for. Nothing was sent. */
export class UnsendableError extends Error {}

const LONGEST_STRING = 32_767;
/** The least number that is too large, by the bytes that it has. */
const LIMITS = Array.from({ length: 9 }, (_, width) => 2 ** (8 * width - 1));

class Encoder {
  private bytes = Buffer.allocUnsafe(512);
  private readonly flexible: boolean;
  private position = 0;

  constructor(flexible: boolean) {
    this.flexible = flexible;
  }

  get written(): Buffer {
    return this.bytes.subarray(0, this.position);
  }

  private reserve(count: number): void {
    if (this.position + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.position + count));
    this.bytes.copy(larger, 0, 0, this.position);
    this.bytes = larger;
  }

  private varint(value: number): void {
    this.reserve(5);
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.bytes[this.position++] = (rest & 0x7f) | 0x80;
    this.bytes[this.position++] = rest;
  }

  private integer(value: number, width: number): void {
    const limit = LIMITS[width] as number;
    if (!(value >= -limit && value < limit)) throw new UnsendableError(`${value} is out of Kafka's range`);
    this.reserve(width);
    this.position =
      width === 8
        ? this.bytes.writeBigInt64BE(BigInt(Math.trunc(value)), this.position)
        : this.bytes.writeIntBE(value, this.position, width);
  }

  private length(node: Node, length: number): void {
    if (this.flexible) this.varint(length + 1);
    else this.integer(length, node.type === 'string' ? 2 : 4);
  }

  private text(value: string, length: number, encoding: BufferEncoding): void {
    this.reserve(length);
    this.position += this.bytes.write(value, this.position, length, encoding);
  }

  noTags(): void {
    if (this.flexible) this.varint(0);
  }

  write(node: Node, value: unknown): void {
    if (value === null) {
      this.length(node, -1);
    } else if (node.type === 'struct') {
      const struct = value as Record<string, unknown>;
      for (const field of node.children) this.write(field, field.used ? struct[field.name] : zeroOf(field));
      this.noTags();
    } else if (node.type === 'array') {
      this.length(node, (value as unknown[]).length);
      for (const element of value as unknown[]) this.write(node.children[0] as Node, element);
    } else if (node.type === 'string') {
      const length = Buffer.byteLength(value as string);
      if (length > LONGEST_STRING)
        throw new UnsendableError(`Kafka takes no ${node.name} over ${LONGEST_STRING} bytes`);
      this.length(node, length);
      this.text(value as string, length, 'utf8');
    } else if (node.type === 'bytes') {
      const bytes = value as Buffer;
      this.length(node, bytes.length);
      this.reserve(bytes.length);
      this.position += bytes.copy(this.bytes, this.position);
    } else if (node.type === 'uuid') {
      if (!/^[\w-]{22}$/.test(value as string)) throw new UnsendableError(`${value} is not a topic id`);
      this.text(value as string, node.width, 'base64url');
    } else if (node.type === 'float64') {
      this.reserve(node.width);
      this.position = this.bytes.writeDoubleBE(value as number, this.position);
    } else {
      this.integer(Number(value), node.width);
    }
  }
}

/** Writes what follows the client id: the tags that end a flexible header, and the body. */
export function encodeRequest<Request extends Struct>(
  message: Message<Request, Struct>,
  version: number,
  request: WireValue<Request>,
): Buffer {
  const encoder = new Encoder(version >= message.flexibleFrom);
  encoder.noTags();
  encoder.write(nodeOf(message.request, version), request);
  return encoder.written;
}
