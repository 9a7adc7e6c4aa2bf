import { suffixOf } from './cluster-id.ts';
import { type Checkout, PROPERTIES_TEXT } from './index.ts';
import type { LoginVariable, Stage } from './stages.ts';

type Access = 'READ' | 'WRITE';

const PLANS = '${{ runner.temp }}/kplan';

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** A YAML string that GitHub reads as this very text. Only an expression can hold what looks like one. */
function quoted(text: string): string {
  return JSON.stringify(text.includes('${{') ? `\${{ ${literal(text)} }}` : text);
}

function indented(lines: readonly string[], depth: number): string {
  return lines.map((line) => `${' '.repeat(depth)}${line}`).join('\n');
}

function variablesOf({ name, id, suffix, needsAddress, logins }: Stage, access: Access): string[] {
  // The action gives a cluster the variables that end in its name, unless they are empty.
  const own = name === undefined ? '' : suffixOf(id);
  const secret = ({ variable, stored, isShared }: LoginVariable): string =>
    `secrets.${stored}${isShared || stored === variable ? '' : ` || secrets.${variable}`}`;
  return [
    ...(needsAddress ? [`KAFKA_BOOTSTRAP_SERVERS${own}: \${{ vars.KAFKA_BOOTSTRAP_SERVERS${suffix} }}`] : []),
    `${PROPERTIES_TEXT}${own}: \${{ secrets.KAFKA_${access}_PROPERTIES${suffix} }}`,
    ...logins
      .filter(({ variable }) => !needsAddress || variable !== 'KAFKA_BOOTSTRAP_SERVERS')
      .map((login) => `${login.variable}${own}: \${{ ${secret(login)} }}`),
  ];
}

function kplanStep({ repository, folder }: Checkout, variables: readonly string[], inputs: readonly string[]): string {
  const env = variables.length > 0 ? `\n        env:\n${indented(variables, 10)}` : '';
  return `      - id: kplan
        uses: ${repository.slug}@${repository.ref}${env}
        with:
${indented([...(folder === '' ? [] : [`working-directory: ${quoted(folder)}`]), ...inputs], 10)}`;
}

const ALL_ARTIFACTS = 'pattern: kplan-*';

function download(which: string): string {
  return `      - uses: actions/download-artifact@v8
        with:
          ${which}
          merge-multiple: true
          path: ${PLANS}`;
}

function upload({ id }: Stage, what: 'plan' | 'result'): string {
  return `      - id: upload
        uses: actions/upload-artifact@v7
        with:
          name: kplan-${what}-${id}
          path: ${PLANS}/${id}.${what}.*
          overwrite: true`;
}

/** When a job may follow these stages. A skipped apply would skip it too, were it not for `!cancelled()`. */
function after(stages: readonly Stage[]): string {
  const isDone = ({ id }: Stage): string =>
    `needs.plan-${id}.result == 'success' && (needs.plan-${id}.outputs.apply == 'false' || needs.apply-${id}.result == 'success')`;
  return `needs: [${stages.map(({ id }) => `plan-${id}, apply-${id}`).join(', ')}]
    if: >-
      !cancelled()
${indented(
  stages.map((stage) => `&& ${isDone(stage)}`),
  6,
)}`;
}

/** Those that no other of them comes after. */
function lastOf(stages: readonly Stage[]): Stage[] {
  return stages.filter((stage) => !stages.some(({ earlier }) => earlier.includes(stage)));
}

function stageJobs(checkout: Checkout, stage: Stage): string {
  const { name, id, environment, earlier } = stage;
  const cluster = `cluster: ${quoted(name ?? '*')}`;
  const onBranch = `github.ref == ${literal(`refs/heads/${checkout.branch}`)}`;
  const first = `if: ${JSON.stringify(`\${{ ${onBranch} && github.event_name != 'schedule' }}`)}`;
  const planning = ['command: plan', cluster, `plans: ${PLANS}`, "keep-drift: ${{ github.event_name == 'push' }}"];
  const applying = ['command: apply', cluster, `plans: ${PLANS}`, 'secrets: ${{ secrets.KAFKA_SECRETS }}'];
  return `  plan-${id}:
    ${earlier.length > 0 ? after(lastOf(earlier)) : first}
    runs-on: ubuntu-latest
    outputs:
      apply: \${{ steps.kplan.outputs.apply }}
      artifact: \${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0${earlier.length > 0 ? `\n${download(ALL_ARTIFACTS)}` : ''}
${kplanStep(checkout, variablesOf(stage, 'READ'), planning)}
${upload(stage, 'plan')}

  apply-${id}:
    needs: plan-${id}
    if: \${{ !cancelled() && needs.plan-${id}.result == 'success' && needs.plan-${id}.outputs.apply == 'true' }}
    runs-on: ubuntu-latest
    environment: ${environment}
    steps:
      - uses: actions/checkout@v5
      # By its id, since another job of the run could upload another plan under the same name.
${download(`artifact-ids: \${{ needs.plan-${id}.outputs.artifact }}`)}
${kplanStep(checkout, variablesOf(stage, 'WRITE'), applying)}
${upload(stage, 'result')}
`;
}

/** Plans pull requests, promotes merges from cluster to cluster, and looks for drift every night. */
export function githubWorkflow(checkout: Checkout): string {
  const { branch, stages } = checkout;
  const reading = stages.flatMap((stage) => variablesOf(stage, 'READ'));
  const reviewing = [
    '# Forks and Dependabot get no secrets, so their files are compared without a cluster.',
    "command: ${{ (github.event_name == 'merge_group' || github.event.pull_request.head.repo.full_name == github.repository) && github.actor != 'dependabot[bot]' && 'plan' || 'diff' }}",
    'cluster: "*"',
    'keep-drift: true',
    'skip-blocked: true',
  ];
  return `# After a change under \`clusters\`, delete this file and run \`kplan init\` again.
name: Kafka

on:
  pull_request:
  merge_group:
  push:
    branches: [${JSON.stringify(branch.replace(/[!+]/g, '\\$&'))}]
  schedule:
    - cron: "17 3 * * *"
  # A merge leaves alone what was changed by hand on a cluster. A run by hand reverts it.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # A pull request can change what this job runs, so its logins must only be able to read.
  plan:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: kplan-\${{ github.ref }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
${kplanStep(checkout, reading, reviewing)}

  # Each cluster gets a plan, its environment's approval, and an apply of that plan. kplan's own lock keeps applies
  # apart. They have no concurrency group, since a job that waits for approval would hold up every later run.
${stages.map((stage) => stageJobs(checkout, stage)).join('\n')}
  # A blocked change does not stop the others on their way. It fails the run here.
  report:
    ${after(stages)}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
${download(ALL_ARTIFACTS)}
${kplanStep(checkout, [], ['command: report', 'cluster: "*"', `plans: ${PLANS}`])}

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
${kplanStep(checkout, reading, ['command: drift', 'cluster: "*"'])}
`;
}

/** What to store for a stage, as a name and what it is. */
export function githubSettings({ environment, suffix, needsAddress, logins }: Stage): [string, string][] {
  const own = `secret of the environment ${environment}`;
  return [
    ...(needsAddress ? [[`KAFKA_BOOTSTRAP_SERVERS${suffix}`, "variable: the cluster's address"]] : []),
    [`KAFKA_READ_PROPERTIES${suffix}`, 'secret: client properties that can only read, unless the files give the login'],
    [`KAFKA_WRITE_PROPERTIES${suffix}`, `${own}: the same, to write`],
    ...logins.map(({ stored }) => [stored, `secret, to read; and ${own}, to write`]),
    ['KAFKA_SECRETS', `${own}: a line NAME=value for each password that an apply sets`],
  ] as [string, string][];
}
