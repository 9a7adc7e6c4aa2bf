import type { Check } from '../model/check.ts';
import { inScope } from '../model/desired.ts';
import { warning } from '../model/finding.ts';
import { at } from '../model/source.ts';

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

export const checkPruneHasScope: Check = ({ desired }) => {
  const manage = desired?.manage;
  if (!manage?.prune || manage.topics || manage.principals) return [];
  const hint = 'List what these files own under manage.topics or manage.principals; ["*"] is every topic';
  return [warning('idle-prune', 'Pruning is on with no scope, so it deletes nothing', { hint, ...at(manage.origin) })];
};
