export class MalformedError extends Error {}

const SIFTED_KEPT = 8;
/** No partition has more replicas than this in practice. */
const LONGEST_SHARED_LIST = 8;

export type Read<T = unknown> = (cursor: Cursor) => T;
export type ReadElements = (cursor: Cursor, length: number) => unknown[];

/** A list of numbers, and the lists that go on from it. */
interface SharedList {
  readonly numbers: readonly number[];
  longer: Map<number, SharedList> | undefined;
}

/** A place in an answer, and the protocol's primitives. Each method reads one and moves past it. */
export class Cursor {
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly end: number;
  private readonly emptyList: SharedList = { numbers: [], longer: undefined };
  private readonly sifted: { sift: ReadElements; length: number; bytes: Buffer; value: unknown }[] = [];
  position: number;

  constructor(bytes: Buffer, position = 0) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.end = bytes.length;
    this.position = position;
  }

  /** Moves on, and gives the place where it was. */
  take(count: number): number {
    const start = this.position;
    this.position = start + count;
    if (this.position > this.end) throw new MalformedError('it ends too soon');
    return start;
  }

  peek(): number | undefined {
    return this.bytes[this.position];
  }

  bool(): boolean {
    return this.int8() !== 0;
  }

  int8(): number {
    return this.view.getInt8(this.take(1));
  }

  int16(): number {
    return this.view.getInt16(this.take(2));
  }

  uint16(): number {
    return this.view.getUint16(this.take(2));
  }

  int32(): number {
    return this.view.getInt32(this.take(4));
  }

  int64(): number {
    const at = this.take(8);
    return this.view.getInt32(at) * 2 ** 32 + this.view.getUint32(at + 4);
  }

  float64(): number {
    return this.view.getFloat64(this.take(8));
  }

  uuid(): string {
    return this.bytes.toString('base64url', this.take(16), this.position);
  }

  varint(): number {
    const first = this.bytes[this.position] as number;
    if (first < 0x80) {
      this.position++;
      return first;
    }
    let value = 0;
    for (let scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.bytes[this.take(1)] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new MalformedError('a number is too long');
  }

  /** Checks the length of a string, bytes or an array. `least` is -1 where it may be null. */
  length(length: number, least: number, name: string): number {
    if (length < least || length > this.end - this.position) {
      throw new MalformedError(`${name || 'an element'} has an impossible length`);
    }
    return length;
  }

  string(length: number): string {
    return length === 0 ? '' : this.bytes.toString('utf8', this.take(length), this.position);
  }

  slice(length: number): Buffer {
    return this.bytes.subarray(this.take(length), this.position);
  }

  /** Equal lists are one array, since thousands of partitions have the same few brokers. */
  int32s(length: number): readonly number[] {
    if (length > LONGEST_SHARED_LIST) return Array.from({ length }, () => this.int32());
    let list = this.emptyList;
    for (let left = length; left > 0; left--) {
      const number = this.int32();
      list.longer ??= new Map();
      let next = list.longer.get(number);
      if (!next) {
        next = { numbers: list.numbers.concat(number), longer: undefined };
        list.longer.set(number, next);
      }
      list = next;
    }
    return list.numbers;
  }

  /** Passes the tagged fields that end a struct. `found` is given each, with a cursor of its own. */
  tags(found?: (tag: number, field: Cursor) => void): void {
    for (let count = this.varint(); count > 0; count--) {
      const tag = this.varint();
      const field = this.slice(this.varint());
      found?.(tag, new Cursor(field));
    }
  }

  /** Topics of one profile are described by the very same bytes, and comparing those is far quicker than reading them. */
  siftOnce(length: number, sift: ReadElements, readAll: ReadElements): unknown {
    const start = this.position;
    for (const seen of this.sifted) {
      const end = start + seen.bytes.length;
      const fits = seen.sift === sift && seen.length === length && end <= this.end;
      if (!fits || seen.bytes.compare(this.bytes, start, end) !== 0) continue;
      this.position = end;
      return seen.value;
    }
    const value = { matches: sift(this, length), all: () => readAll(new Cursor(this.bytes, start), length) };
    if (this.sifted.unshift({ sift, length, bytes: this.bytes.subarray(start, this.position), value }) > SIFTED_KEPT)
      this.sifted.pop();
    return value;
  }
}
