// A deed is a change that must be made once, and that the cluster cannot show was made, such as a reset of offsets.
// The journal keeps it like a declared resource, but also after the files have dropped it.

import { changeKey } from '../fields.ts';
import type { Change } from '../plan.ts';
import type { RecordedResource, ResourceName } from './record.ts';

export const DEED = 'deed';

export interface Deed {
  /** Tells it from every other deed of its resource. */
  readonly name: string;
  /** After this day nothing asks for it, and the journal may forget it. */
  readonly lastDay: string;
  /** What a later apply must know to finish it. */
  readonly values: Readonly<Record<string, string>>;
}

export function deedNamed(resource: ResourceName, name: string): ResourceName {
  return { kind: DEED, name: `${changeKey(resource)} ${name}` };
}

/** The time tells the attempts of several applies apart. */
export function recordedDeed(change: Change, { name, lastDay, values }: Deed, time: string): RecordedResource {
  return { ...deedNamed(change, name), values: { ...values, lastDay, time } };
}
