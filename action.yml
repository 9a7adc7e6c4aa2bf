name: kplan
description: Plan, apply or check for drift in Apache Kafka topics, configs and access

inputs:
  command:
    description: >-
      plan, apply, drift, diff (a plan that needs no cluster, for pull requests from forks),
      or report (how the applies under `plans` ended)
    default: plan
  paths:
    description: Files and folders, one a line. The default is kafka.yaml, else kafka/
    default: ""
  working-directory:
    description: The folder to run in
    default: .
  cluster:
    description: An entry under `clusters`, or a glob of them
    default: ""
  bootstrap-server:
    description: The cluster's address, unless the files give it
    default: ""
  client-properties:
    description: The text of a Kafka client properties file. Pass it from a secret
    default: ""
  base:
    description: >-
      The git ref before this edit. The default is the base of a pull request, and for a push with keep-drift
      the commit before it. Once the journal has an apply of the files, the journal tells drift
    default: ""
  keep-drift:
    description: Leave fields alone that changed on the cluster and not in the files
    default: "false"
  skip-blocked:
    description: >-
      With apply, leave out what is blocked or lacks a secret, apply the rest, and fail.
      With plan, do not fail for a blocked change that the base has too
    default: "false"
  plans:
    description: >-
      A folder that the jobs of a run hand on. plan saves its plan there, and apply applies that plan and adds its result.
      Neither then fails for a blocked change; report does
    default: ""
  secrets:
    description: Values for the references in the files, as one NAME=value a line. Pass them from a secret
    default: ""
  args:
    description: Further arguments, one a line, such as --var=env=prod
    default: ""
  kerberos:
    description: Download or compile the native addon that a Kerberos login needs
    default: "false"
  comment:
    description: Keep one comment on the pull request up to date
    default: "true"
  github-token:
    description: "Needs `pull-requests: write` to comment"
    default: ${{ github.token }}

outputs:
  changes:
    description: '"true" if there were changes or drift, else "false"'
    value: ${{ steps.kplan.outputs.changes }}
  apply:
    description: '"true" if the plan that was saved under `plans` needs an apply, else "false"'
    value: ${{ steps.kplan.outputs.apply }}
  json:
    description: The path of a file that holds the result as JSON
    value: ${{ steps.kplan.outputs.json }}

runs:
  using: composite
  steps:
    - name: Install kplan
      shell: bash
      env:
        KERBEROS: ${{ inputs.kerberos }}
        KPLAN_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
        KPLAN_REF: ${{ github.action_ref }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        [ -f dist/action.js ] || node scripts/download-or-build.js
        if [ "$KERBEROS" = true ] && ! node --eval 'require("kerberos")' 2>/dev/null; then
          [ -d node_modules/kerberos ] || npm ci --omit=dev --ignore-scripts --no-audit --no-fund
          npm rebuild kerberos
        fi

    # Inputs travel in the environment and never through a shell, so none of them can run a command.
    - name: Run kplan
      id: kplan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_BOOTSTRAP_SERVER: ${{ inputs.bootstrap-server }}
        INPUT_CLIENT_PROPERTIES: ${{ inputs.client-properties }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_KEEP_DRIFT: ${{ inputs.keep-drift }}
        INPUT_SKIP_BLOCKED: ${{ inputs.skip-blocked }}
        INPUT_PLANS: ${{ inputs.plans }}
        INPUT_SECRETS: ${{ inputs.secrets }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: exec node "$GITHUB_ACTION_PATH/dist/action.js"
