import type { Check } from '../../../core/check.ts';
import { inScope } from '../../../core/desired.ts';
import { error, warning } from '../../../core/finding.ts';
import { valueAt } from '../../../core/group-by.ts';
import type { Finding } from '../../../core/plan.ts';
import { at, describeOrigin } from '../../../core/source.ts';
import { collisionKey, isKafkaOwnTopic, MAX_TOPIC_NAME, topicNameProblem } from '../names.ts';
import { existingTopic, existingTopics } from '../state.ts';

export const COLLISION_HINT = 'Rename one of them. Kafka treats "." and "_" as the same in metric names';

/** For each name, an earlier one that Kafka cannot tell it from. */
export function collisions(names: Iterable<string>): Map<string, string> {
  const first = new Map<string, string>();
  const collidesWith = new Map<string, string>();
  for (const name of names) {
    const other = valueAt(first, collisionKey(name), () => name);
    if (other !== name) collidesWith.set(name, other);
  }
  return collidesWith;
}

export const checkDeclaredNames: Check = ({ desired, before }) => {
  const findings: Finding[] = [];
  for (const { name, origin, deleted } of desired?.topics.values() ?? []) {
    const problem = topicNameProblem(name);
    const here = (): Partial<Finding> => ({ kind: 'topic', resource: name, ...at(origin) });
    if (problem) {
      const hint = `Use up to ${MAX_TOPIC_NAME} ASCII letters, digits, ".", "_" and "-"`;
      findings.push(error('invalid-name', `"${name}" is not a valid topic name: ${problem}`, { hint, ...here() }));
    } else if (!deleted && name.includes('.') && name.includes('_') && !existingTopic(before, name)) {
      const hint = 'Prefer one of the two. Kafka treats them as the same in metric names, so such names can collide';
      findings.push(warning('mixed-separators', 'The name mixes "." and "_"', { hint, ...here() }));
    }
  }
  return findings;
};

export const checkNewNames: Check = ({ desired, before, after, changes }) => {
  const created = changes.filter(({ kind, action }) => kind === 'topic' && action === 'create');
  if (created.length === 0) return [];
  const collidesWith = collisions([...existingTopics(before), ...created].map(({ name }) => name));
  return created.flatMap(({ name, source }) => {
    const subject = { kind: 'topic', resource: name, source } as const;
    if (isKafkaOwnTopic(name) && before.cluster.known) {
      const hint = 'Remove this entry until Kafka has made the topic, which it does with the settings that it needs';
      return error('internal-topic', `${name} belongs to Kafka itself and does not exist yet`, { hint, ...subject });
    }
    const earlier = collidesWith.get(name);
    if (earlier === undefined) return [];
    if (!existingTopic(after, earlier)) {
      const hint = `Delete ${earlier} in one apply, and declare ${name} in the next`;
      const message = `${name} collides with ${earlier}, which is deleted only after topics are created`;
      return error('name-collision', message, { hint, ...subject });
    }
    const origin = desired?.topics.get(earlier)?.origin;
    const where = origin ? `declared at ${describeOrigin(origin)}` : 'which exists already';
    // Kafka takes both names in one request, so without a cluster both may exist already.
    const report = before.cluster.known ? error : warning;
    return report('name-collision', `${name} collides with ${earlier}, ${where}`, { hint: COLLISION_HINT, ...subject });
  });
};

export const checkTopicsInScope: Check = ({ desired }) => {
  if (!desired?.manage.topics) return [];
  const { manage, topics } = desired;
  return [...topics.values()]
    .filter(({ name }) => !inScope(manage, 'topics', name))
    .map(({ name, origin }) => {
      const [where, hint] = manage.topics?.matches(name)
        ? ['is managed though manage.except matches it', 'To leave it alone, remove its entry']
        : ['lies outside manage.topics', 'Check that the topic is yours, and add it to manage.topics if so'];
      const subject = { kind: 'topic', resource: name, ...at(origin) } as const;
      return warning('out-of-scope', `The topic is declared here and ${where}`, { hint, ...subject });
    });
};
