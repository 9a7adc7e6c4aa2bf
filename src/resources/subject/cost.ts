// What changes to subjects would cost the records of their topics, and the groups that read them.
import type { CheckContext, Measuring } from '../../core/check.ts';
import { about, fieldAt } from '../../core/fields.ts';
import { blocked, error, note, warning } from '../../core/finding.ts';
import { assuming, surely, type Unknown } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { at } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { firstLines } from '../../core/words.ts';
import { type Reach, reachOf } from '../topic/index.ts';
import { type Compatibility, loosens } from './levels.ts';
import { levelDeclarations, liftedFrom, refusalsToLift, undeclaredLevel } from './lift.ts';
import { topicOf } from './names.ts';
import { type Finder, finderOf, referredTexts, schemaAfter } from './proposal.ts';
import { existing, type Schema, subjectChanges } from './state.ts';
import { offsetOfField } from './syntax.ts';
import { digestOf, layoutOf } from './text.ts';
import { type SchemaVerdict, verdictsOn } from './verdict.ts';

/** A loss that is put into words once its topic has been measured. */
type PendingLoss = (reach: Reach | undefined) => Finding[];

function withReach(finding: Finding, reach: Reach | undefined, { isRegistryShared }: State): Finding {
  const details = [
    ...(finding.details ?? []),
    ...(reach?.details ?? ['No topic is named after this subject, so its records and groups cannot be counted']),
    ...(isRegistryShared ? ['Other clusters share this registry, and their records and groups are not counted'] : []),
  ];
  return { ...finding, details, ...(reach?.impact && { impact: reach.impact }) };
}

function guardLoss(change: Change, { before: state, desired }: CheckContext): Finding[] {
  const field = fieldAt(change, 'compatibility');
  const lifted = liftedFrom(state, change.name);
  const before = lifted ?? (field?.before as Compatibility | null | undefined);
  const after = (field?.after as Compatibility | undefined) ?? desired?.subjects.get(change.name)?.compatibility?.value;
  if (!before || !after) return [];
  const rest = about(change, field);
  if (!loosens(before, after))
    return lifted
      ? [note('lifted-level', 'An unfinished apply left its compatibility at none, so it is set back', rest)]
      : [];
  const message = `Compatibility goes from ${before} to ${after}, so the registry would take schemas that it refuses today`;
  return [blocked('schema-guard', change.name, `compatibility=${before}..${after}`, message, rest)];
}

function breakLoss(
  change: Change,
  { level, incompatible, misread }: SchemaVerdict,
  { before, desired }: CheckContext,
  find: Finder,
): PendingLoss | undefined {
  const reasons = [...incompatible, ...misread];
  if (reasons.length === 0) return undefined;
  const schema = schemaAfter(change, before) as Schema;
  const file = desired?.subjects.get(change.name)?.schema?.value.file;
  const place = file && at({ file, offset: offsetOfField(schema.text, reasons[0]?.path ?? []) });
  // Version numbers differ between clusters, so the token names the two schemas by what they and their references say.
  const detail = [existing(before, change.name) as Schema, schema]
    .map((one) => [one.text, ...assuming(referredTexts(one, find), [])].map((text) => layoutOf({ ...one, text })))
    .map((layouts) => digestOf(layouts.join('\n')).slice(-8))
    .join('..');
  const message =
    incompatible.length > 0
      ? `The new schema is not ${level} compatible`
      : 'The new schema changes what stored values mean';
  const details = firstLines(reasons.map(({ text }) => text));
  const hint =
    incompatible.length > 0
      ? 'Keep the change compatible, as with an optional field, or move to a new topic'
      : 'Add a new field for the new meaning';
  const finding = blocked('schema-break', change.name, `schema=${detail}`, message, {
    ...about(change, fieldAt(change, 'schema')),
    ...place,
    details,
    hint,
  });
  return (reach) => [withReach(finding, reach, before)];
}

/** The registry still checks when it registers, but it never looks at logical types. */
function unchecked(
  change: Change,
  { unchecked: gap, uncompared }: SchemaVerdict,
  { reader, applying }: Measuring,
): Finding[] {
  const isRefusal = ({ why }: Unknown): boolean => why === 'unauthorized' || why === 'no-answer';
  const first = [gap, uncompared].find((one) => one && isRefusal(one)) ?? gap ?? uncompared;
  if (!first) return [];
  const what =
    first === gap ? 'The new schema was not checked' : 'The logical types of the new schema were not compared';
  const rest = about(change, fieldAt(change, 'schema'));
  if (applying && isRefusal(first))
    return [
      error('unchecked-schema', `${what}: ${first.detail}`, {
        ...rest,
        hint: 'Apply with a login that may read and write this subject',
      }),
    ];
  const later =
    reader && !isRefusal(first)
      ? 'The registry checks it when it is registered, and a refusal stops the apply'
      : 'The apply checks it before its first write';
  return [
    warning('unchecked-schema', `${what}: ${first.detail}`, { ...rest, hint: first === gap ? later : undefined }),
  ];
}

function deletionLoss(
  change: Change,
  { before }: CheckContext,
  deletedTopics: ReadonlySet<string | undefined>,
): PendingLoss {
  const { name, undeclared } = change;
  const permanent = fieldAt(change, 'permanent') !== undefined;
  const keepsIds = !permanent && before.subjectEvidence.get(name)?.mode.known === true;
  const topic = topicOf(name);
  const isTopicDeleted = deletedTopics.has(topic);
  const effect = keepsIds
    ? 'Clients that look it up by name would fail, and its next schema would pass unchecked'
    : `${permanent ? 'Its' : 'This registry may not keep deleted schemas, so its'} ids would be gone for good, and records that carry them unreadable`;
  const message = `${undeclared ? 'No file declares this subject, so it would be deleted' : 'The subject would be deleted'}. ${effect}`;
  const detail = `delete=v${fieldAt(change, 'version')?.before}${permanent ? '-permanent' : ''}`;
  const finding = blocked('schema-loss', name, detail, message, {
    ...about(change),
    hint: undeclared ? 'Check that every file was passed' : undefined,
  });
  return (reach) => {
    // Without a topic of its name, the ids may still be in the records of another.
    const isUnused =
      isTopicDeleted ||
      (reach?.exists ? surely(reach.wasWritten, (written) => !written) : keepsIds && reach?.exists === false);
    return isUnused && !undeclared && !before.isRegistryShared ? [] : [withReach(finding, reach, before)];
  };
}

export async function cost(context: CheckContext, measuring: Measuring): Promise<Finding[]> {
  const changes = subjectChanges(context.changes);
  const find = finderOf(context.before, changes);
  const verdicts = verdictsOn(context);
  const deletedTopics = new Set(
    context.changes.flatMap(({ kind, action, name }) => (kind === 'topic' && action === 'delete' ? name : [])),
  );
  const declaresLevel = levelDeclarations(context);
  const findings: Finding[] = [];
  const losses = new Map<string, PendingLoss>();
  for (const change of changes.values()) {
    const verdict = verdicts.get(change.name);
    findings.push(...guardLoss(change, context), ...(verdict ? unchecked(change, verdict, measuring) : []));
    if (refusalsToLift(change, verdict, context.before).length > 0 && !declaresLevel(change.name))
      findings.push(...undeclaredLevel(change, context.before));
    const loss =
      change.action === 'delete'
        ? deletionLoss(change, context, deletedTopics)
        : verdict && breakLoss(change, verdict, context, find);
    if (loss) losses.set(change.name, loss);
  }
  const reaches = await reachOf(
    [...losses.keys()].flatMap((name) => topicOf(name) ?? []),
    context.before,
    measuring,
  );
  return [...findings, ...[...losses].flatMap(([name, loss]) => loss(reaches.get(topicOf(name) ?? '')))];
}
