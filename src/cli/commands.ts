// The commands of kplan: their operands, flags and examples.
import { Argument, InvalidArgumentError, Option } from 'commander';
import { addPlanFlags, notBlank, PATHS_HELP, repeatable, targetOption } from './flags.ts';
import { addCommands, type Examples, type Subcommand } from './subcommand.ts';

export const PATHS = ['[paths...]', PATHS_HELP] as const;
const DETAILED_EXIT = ['--detailed-exitcode', 'exit with 2 when there are changes'] as const;
const OUT_FOLDER = [
  '--out <dir>',
  'write files into this folder, split by name prefix; overwrites nothing',
  notBlank,
] as const;

function brokerCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Write a whole number above 0.');
  return Number(text);
}

const SANDBOX_EXAMPLES: Examples = {
  'export KAFKA_BOOTSTRAP_SERVERS=$(kplan sandbox start)': 'Start three brokers and use them',
  'kplan sandbox start --registry --connect': 'Add a schema registry and a Connect worker',
  'kplan sandbox status': 'See what runs, and where',
  'kplan sandbox stop': 'End them and delete their data',
};

export const COMMANDS: Readonly<Record<string, Subcommand>> = {
  plan: {
    description: 'show what would change, and what it would cost (the default command)',
    takes: (command) =>
      addPlanFlags(command.argument(...PATHS))
        .option('--out <file>', 'save the plan for kapply --plan')
        .option(...DETAILED_EXIT),
    load: async () => (await import('./plan.ts')).planCommand,
    examples: {
      'kplan -b localhost:9092': 'Plan kafka.yaml',
      'kplan -c prod --out plan.json kafka/': 'Save a plan of a folder for review',
      "kplan -c '*'": 'Plan every cluster, in one report',
      'kplan --base origin/main --format markdown': 'Write a pull-request comment',
    },
  },
  allow: {
    description: 'write the consent that a blocked plan asks for into the files',
    takes: (command) =>
      addPlanFlags(command.argument(...PATHS))
        .option('--reason <text>', 'why the loss is accepted; reviewers and the journal see it')
        .addOption(
          new Option('--plan <file>', 'take the losses from a saved plan, with no login; repeatable')
            .argParser(repeatable)
            .conflicts('target'),
        )
        .addOption(
          new Option('--prune', 'remove the consent that is spent or expired').conflicts(['reason', 'plan', 'target']),
        ),
    load: async () => (await import('./allow.ts')).allowCommand,
    examples: {
      'kplan allow -c prod --reason "Legal set the limit at seven days"': 'Allow what blocks the plan',
      'kplan allow --plan plan.json --reason "The topic is retired"': 'The same, from a plan that CI saved',
      'kplan allow --prune': 'Tidy up afterwards',
    },
  },
  validate: {
    description: 'run every check that needs no cluster',
    takes: (command) => command.argument(...PATHS),
    load: async () => (await import('./validate.ts')).validateCommand,
    examples: {
      'kplan validate': 'Check the files as every cluster sees them',
      'kplan validate --format github kafka/': 'Annotate a pull request',
    },
  },
  diff: {
    description: 'plan against an older declaration, without a cluster',
    takes: (command) =>
      command
        .argument('<old>', 'a path or a git ref')
        .argument(...PATHS)
        .option(...DETAILED_EXIT),
    load: async () => (await import('./diff.ts')).diffCommand,
    examples: {
      'kplan diff origin/main': 'What this branch changes',
      'kplan diff old.yaml new.yaml': 'Compare two files',
    },
  },
  drift: {
    description: 'report how the cluster has moved away from the files; exits with 2 if it has',
    takes: (command) =>
      command
        .argument(...PATHS)
        .option('--adopt', 'write the live values into the files, and print the patch')
        .addOption(targetOption()),
    load: async () => (await import('./drift.ts')).driftCommand,
    examples: {
      'kplan drift -c prod': 'Report drift',
      'kplan drift -c prod --adopt': 'Keep what was changed by hand',
    },
  },
  retire: {
    description: 'write a deletion for what the files declared at an older commit and no longer do',
    takes: (command) => command.argument(...PATHS).requiredOption('--base <ref>', 'the commit that still declared it'),
    load: async () => (await import('./retire.ts')).retireCommand,
    examples: {
      'kplan retire --base HEAD~1': 'Finish a git revert',
      'kplan retire --base origin/main kafka/': "Delete what a removed team's folder declared",
    },
  },
  import: {
    description: 'write the live cluster as YAML',
    takes: (command) =>
      command
        .option(...OUT_FOLDER)
        .option('--topics <glob>', 'only the topics that match, and nothing else; repeatable', repeatable),
    load: async () => (await import('./import.ts')).importCommand,
    examples: {
      'kplan import -b localhost:9092 > kafka.yaml': 'Everything in one file',
      "kplan import -c prod --topics 'finance.*' --out kafka": "One team's topics",
    },
  },
  convert: {
    description: "turn another tool's files into kplan YAML",
    takes: (command) =>
      command
        .argument('<files...>', 'files, folders or - for stdin')
        .option(...OUT_FOLDER)
        .option('--from <tool>', 'strimzi, jikkou, kdef, topicctl or kafka-gitops (default: told by shape)'),
    load: async () => (await import('./convert.ts')).convertCommand,
    examples: {
      'kplan convert topics/ --out kafka': 'Convert a folder',
      'helm template . | kplan convert - > kafka.yaml': 'Convert a chart',
    },
  },
  show: {
    description: 'list the topics, or describe a topic or a principal',
    takes: (command) =>
      command
        .argument('[name]', 'a topic, a principal such as User:ledger, or a glob of either')
        .argument('[paths...]', `for owners and labels: ${PATHS_HELP}`)
        .option('--groups', 'list the consumer groups with their lag, and describe one as group:NAME')
        .option('--subjects', 'list the subjects of the registry, and describe one as subject:NAME')
        .option('--connectors', 'list the connectors, and describe one as connector:NAME')
        .option('--by <owner|label:KEY>', 'total the list by owner, or by the values of a label')
        .option('--plan <file>', 'print a saved plan instead, in any format'),
    load: async () => (await import('./show.ts')).showCommand,
    examples: {
      'kplan show -b localhost:9092': 'Partitions, replicas, size and retention of every topic',
      'kplan show -c prod orders': 'Its owner, who may write and read it, its lag and its config',
      'kplan show -c prod User:ledger': 'Rights, quota and credentials',
      "kplan show -c prod 'billing.*' --by label:pii": 'Topics, partitions and bytes for each value of a label',
    },
  },
  catalog: {
    description: 'write the estate as Markdown pages, one for each owner, with pictures of who writes and reads',
    takes: (command) =>
      command
        .argument(...PATHS)
        .requiredOption('--out <dir>', 'the folder for the pages; replaces only those that it wrote before', notBlank)
        .option('--offline', 'ask no cluster for sizes and lag'),
    load: async () => (await import('./catalog.ts')).catalogCommand,
    examples: {
      'kplan catalog --out catalog': 'From the files alone',
      'kplan catalog -c prod --out catalog': 'With sizes and lag',
    },
  },
  log: {
    description: 'list the applies that the journal holds, newest first',
    takes: (command) =>
      command
        .argument('[name]', 'only the changes to this resource or principal; it may be a glob')
        .option('--since <time>', 'an age such as 7d, a date, or a time in ISO 8601'),
    load: async () => (await import('./log.ts')).logCommand,
    examples: {
      'kplan log -c prod orders': 'Who changed a topic, and when',
      'kplan log -c prod --since 7d --format markdown': "Write up the week's changes",
    },
  },
  audit: {
    description: 'report on the health and conventions of the live cluster; exits with 2 on findings',
    takes: (command) => command.argument('[paths...]', `for naming and policy: ${PATHS_HELP}`),
    load: async () => (await import('./audit.ts')).auditCommand,
    examples: {
      'kplan audit -b localhost:9092': 'Check a cluster',
      'kplan audit -c prod kafka/': 'Also hold every live topic to the policy in the files',
    },
  },
  init: {
    description: 'write a starter file and a CI workflow',
    takes: (command) =>
      command
        .addOption(
          new Option('--ci <service>', 'which workflow to write')
            .choices(['github', 'gitlab', 'none'])
            .default('github'),
        )
        .option('--repository <source>', 'where the workflow installs kplan from: OWNER/NAME@REF or a git URL'),
    load: async () => (await import('./init.ts')).initCommand,
    examples: {
      'kplan init': 'Start with GitHub Actions',
      'kplan init --ci gitlab': 'Start with GitLab CI',
    },
  },
  ci: {
    description: 'run a job of the GitLab pipeline that init writes',
    takes: (command) =>
      command
        .addArgument(new Argument('<job>').choices(['review', 'plan', 'apply', 'report', 'drift']))
        .argument(...PATHS),
    load: async () => (await import('./ci.ts')).ciCommand,
    examples: {
      'kplan ci review': 'Plan a merge request on every cluster, and keep one comment on it',
      'kplan ci plan -c prod': 'Save the plan that "kplan ci apply -c prod" applies',
    },
  },
  sandbox: {
    description: 'run a real local Apache Kafka to try things on',
    takes: (command) =>
      addCommands(command, {
        start: {
          description: 'start it and print its address',
          takes: (start) =>
            start
              .option('--brokers <count>', 'how many brokers', brokerCount, 3)
              .option('--kafka-version <version>', 'which release (default: 4.4.0)')
              .option('--zookeeper', 'run in ZooKeeper mode, with a release before 4.0')
              .option('--registry', 'also run a schema registry')
              .option('--connect', 'also run a Kafka Connect worker with the file connectors'),
          load: async () => (await import('./sandbox.ts')).startSandboxCommand,
          examples: SANDBOX_EXAMPLES,
        },
        status: {
          description: 'list its processes and their addresses',
          load: async () => (await import('./sandbox.ts')).sandboxStatusCommand,
          examples: SANDBOX_EXAMPLES,
        },
        stop: {
          description: 'end it and delete its data',
          load: async () => (await import('./sandbox.ts')).stopSandboxCommand,
          examples: SANDBOX_EXAMPLES,
        },
      }),
    examples: SANDBOX_EXAMPLES,
  },
};
