import type { Checkout } from './index.ts';
import type { Stage } from './stages.ts';

export const GITLAB_JOBS_FILE = '.gitlab/kplan.yml';
export const GITLAB_INCLUDE = `include:\n  - local: ${GITLAB_JOBS_FILE}\n`;
/** For a project without a pipeline. With these rules, jobs that are added later run on merge requests too. */
export const GITLAB_PIPELINE = `workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG

${GITLAB_INCLUDE}`;

export const CODE_QUALITY_FILE = 'kplan-report.json';
export const PLANS_FOLDER = 'kplan-plans';

const ON_MERGE = '$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"';
const ON_MERGE_OR_BY_HAND = '$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(push|web)$/';

/** A line of a script that ends in this text as one word. */
function lineWith(start: string, text: string): string {
  return /^[\w./-]+$/.test(text) ? start + text : JSON.stringify(`${start}'${text.replaceAll("'", "'\\''")}'`);
}

const appliesOf = (stages: readonly Stage[]): string => stages.map(({ id }) => `kafka-apply-${id}`).join(', ');

function stageJobs({ name, id, environment, suffix, earlier }: Stage): string {
  const run = (step: string): string =>
    name === undefined ? `kplan ci ${step}` : lineWith(`kplan ci ${step} --cluster=`, name);
  const artifacts = `artifacts:
    paths: [${PLANS_FOLDER}/${id}.*]
    expire_in: 30 days`;
  return `kafka-plan-${id}:
  extends: .kplan-promotion
  ${earlier.length > 0 ? `needs: [${appliesOf(earlier)}]` : 'dependencies: []'}
  script:
    - ${run('plan')}
  ${artifacts}

kafka-apply-${id}:
  extends: .kplan-promotion
  needs: [kafka-plan-${id}]
  environment: ${environment}
  resource_group: ${environment}
  interruptible: false
  rules:
    - if: ${ON_MERGE} && $KAFKA_AUTO_APPLY${suffix} == "true"
    - if: ${ON_MERGE_OR_BY_HAND}
      when: manual
  script:
    - ${run('apply')}
  ${artifacts}
`;
}

/** Plans merge requests, promotes merges from cluster to cluster, and looks for drift on a schedule. */
export function gitlabJobs({ repository, folder, stages }: Checkout): string {
  return `# After a change under \`clusters\`, delete this file and run \`kplan init --ci gitlab\` again.

.kplan:
  image: node:22
  variables:
    GIT_DEPTH: "0"
    KPLAN_REPOSITORY: ${repository.url}
    KPLAN_REF: "${repository.ref}"
  before_script:
    - |
      # Installs kplan. The job's token is sent only to this GitLab, where it opens a private copy.
      kplan_home=$(mktemp -d)
      with_token="\${CI_SERVER_URL%%://*}://gitlab-ci-token:$CI_JOB_TOKEN@\${CI_SERVER_URL#*://}"
      git -c "url.$with_token/.insteadOf=$CI_SERVER_URL/" clone --quiet "$KPLAN_REPOSITORY" "$kplan_home"
      git -C "$kplan_home" checkout --quiet "$KPLAN_REF"
      node "$kplan_home/scripts/download-or-build.js"
      ln -s kplan.js "$kplan_home/bin/kplan"
      export PATH="$kplan_home/bin:$PATH"${folder === '' ? '' : `\n    - ${lineWith('cd ', `./${folder}`)}`}

# It has no rules, so it joins the project's pipelines. A merge request pipeline of its own would pass for the
# project's merge check. On the default branch it writes the report that Code Quality compares with.
kafka-review:
  extends: .kplan
  stage: test
  dependencies: []
  script:
    - kplan ci review
  artifacts:
    when: always
    reports:
      codequality: ${CODE_QUALITY_FILE}

# Each cluster gets a plan, an approval, and an apply of that plan. A merge leaves alone what was changed by hand on a
# cluster. A pipeline that is run by hand reverts it.
.kplan-promotion:
  extends: .kplan
  stage: deploy
  rules:
    - if: ${ON_MERGE_OR_BY_HAND}

${stages.map(stageJobs).join('\n')}
# A blocked change does not stop the others on their way. It fails the pipeline here.
kafka-report:
  extends: .kplan-promotion
  needs: [${appliesOf(stages)}]
  script:
    - kplan ci report

kafka-drift:
  extends: .kplan
  stage: test
  dependencies: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - kplan ci drift
`;
}

/** What to store for a stage, as a name and what it is. */
export function gitlabSettings({ environment, suffix, needsAddress, logins }: Stage): [string, string][] {
  const again = `and again, protected and scoped to ${environment}, to write`;
  return [
    ...(needsAddress ? [[`KAFKA_BOOTSTRAP_SERVERS${suffix}`, "the cluster's address"]] : []),
    [`KAFKA_PROPERTIES${suffix}`, `of type File, unless the files give the login: to read; ${again}`],
    ...logins.map(({ stored }) => [stored, `to read; ${again}`]),
    [`KAFKA_AUTO_APPLY${suffix}`, 'true, if merges are to be applied without a click'],
  ] as [string, string][];
}
