export {};

declare module '../../core/codes.ts' {
  interface Codes {
    subject:
      | 'invalid-schema'
      | 'schema-reference'
      | 'unchecked-schema'
      | 'read-only-subject'
      | 'lifted-level'
      | 'undeclared-level'
      | 'unguarded-subject'
      | 'orphan-subject';
  }
}
