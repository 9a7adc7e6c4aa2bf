/** The codes of findings, by the folder that raises them. Each adds its own in its codes.ts. docs/findings.md explains them. */
export interface Codes {
  input: 'usage' | 'input' | 'output' | 'limit' | 'internal';
  cluster: 'connection' | 'unauthorized' | 'unsupported' | 'wrong-cluster' | 'locked';
  journal: 'journal' | 'journal-record' | 'journal-created' | 'no-journal' | 'no-lock';
  consent: 'invalid-token' | 'expired-token' | 'distant-token' | 'spent-token' | 'not-pruned' | 'left-out';
  scope: 'ineffective-pattern' | 'idle-prune' | 'empty-prune' | 'unmanaged' | 'targeted';
  plan:
    | 'base'
    | 'drift'
    | 'stale-plan'
    | 'already-applied'
    | 'apply-failed'
    | 'held-back'
    | 'not-adopted'
    | 'not-imported'
    | 'protected';
}

export type Code = Codes[keyof Codes];
