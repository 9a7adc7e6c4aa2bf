import { groupBy } from '../../core/group-by.ts';
import type { Change } from '../../core/plan.ts';
import { type Adoption, admitting, homesFor, NOT_A_FILE, writeValue } from '../../files/adopt/adoption.ts';
import type { Obstacle } from '../../files/adopt/sharing.ts';
import { below, nodeAt } from '../../files/edit/location.ts';
import { fileFor, fileText, liveReferences, referencesValue } from './import.ts';
import { SUBJECT_OWNERSHIP } from './ownership.ts';
import { type DesiredSubject, existing, REFERENCES, type Version } from './state.ts';

const BY_HAND = 'Edit the files by hand';

function add(adoption: Adoption, name: string, live: Version): Obstacle | undefined {
  const { editor, sharing, state, files } = adoption;
  const document = homesFor(adoption, 'subjects').find(admitting(adoption, SUBJECT_OWNERSHIP.claimsOf(name)));
  if (!document) return NOT_A_FILE;
  const file = fileFor(name, live);
  if (!files.create(document, file, fileText(live))) return { reason: `${file} is in the way`, hint: BY_HAND };
  const references = referencesValue(name, liveReferences(state, live));
  editor.set({ document, path: ['subjects', name] }, { file, references, only: sharing.onlyFor(document) });
  return undefined;
}

/** The file is rewritten only if it is this subject's alone, on this cluster alone. */
function adoptText(
  adoption: Adoption,
  { name, schema }: DesiredSubject,
  live: Version,
  isShared: (path: string) => boolean,
): Obstacle | undefined {
  const location = adoption.editor.locationOf(schema?.origin);
  if (!schema || !location) return NOT_A_FILE;
  const { path, type, file } = schema.value;
  if (type !== live.type) return { reason: `the registry holds a schema of type ${live.type}`, hint: BY_HAND };
  if (isShared(path) || adoption.sharing.obstacle(location))
    return {
      reason: `other subjects or clusters use ${file.name} too`,
      hint: `Give subject ${name} a file of its own, under \`overrides\` if need be`,
    };
  adoption.files.rewrite(path, fileText(live));
  return undefined;
}

function adoptUpdate(
  adoption: Adoption,
  change: Change,
  subject: DesiredSubject,
  live: Version,
  isShared: (path: string) => boolean,
): void {
  const { editor, sharing, state } = adoption;
  const layers = subject.layers.flatMap((layer) => editor.locationOf(layer) ?? []);
  for (const { path, before } of change.fields) {
    if (path === 'schema') adoption.leave(change, adoptText(adoption, subject, live, isShared));
    if (path === 'compatibility') adoption.leave(change, writeValue(adoption, layers, [path], before));
  }
  const layer = layers.findLast((one) => nodeAt(below(one, 'references'))) ?? layers.at(-1);
  if (!layer || !change.fields.some(REFERENCES.has)) return;
  const references = referencesValue(subject.name, liveReferences(state, live));
  const isPathAlone = nodeAt(layer)?.kind === 'scalar';
  const obstacle = sharing.obstacle(layer);
  adoption.leave(change, obstacle);
  if (obstacle) return;
  if (isPathAlone) editor.set(layer, { file: (nodeAt(layer) as { text: string }).text, references });
  else if (references) editor.set(below(layer, 'references'), references);
  else editor.remove(below(layer, 'references'));
}

export function adopt(adoption: Adoption, changes: readonly Change[]): void {
  const { desired, state } = adoption;
  const users = groupBy(desired.subjects.values(), ({ schema }) => schema?.value.path);
  const isShared = (path: string): boolean => users.get(path)?.length !== 1;
  for (const change of changes) {
    const [subject, live] = [desired.subjects.get(change.name), existing(state, change.name)];
    if (!live)
      adoption.leave(change, {
        reason: 'the registry does not have it',
        hint: 'Take it out of the files, or apply to register it',
      });
    else if (!subject) adoption.leave(change, add(adoption, change.name, live));
    else if (subject.deleted)
      adoption.leave(change, { reason: 'it is declared deleted', hint: 'Remove `deleted`, and name its file' });
    else adoptUpdate(adoption, change, subject, live, isShared);
  }
}
