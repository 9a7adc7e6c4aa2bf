import type { Command, Option } from 'commander';

export type Shell = 'bash' | 'zsh' | 'fish';

/** A command, and what may be typed after it. */
interface Place {
  /** Such as `kplan sandbox start`. */
  readonly path: string;
  readonly words: readonly { readonly name: string; readonly about: string }[];
  readonly options: readonly Option[];
}

function places(command: Command, path: string, inherited: readonly Option[] = []): Place[] {
  const help = command.createHelp();
  const children = help.visibleCommands(command);
  const words = [
    ...children.map((child) => ({ name: child.name(), about: help.subcommandDescription(child) })),
    ...(command.registeredArguments[0]?.argChoices ?? []).map((name) => ({ name, about: '' })),
  ];
  // With no command named, kplan plans.
  const implied = children.find((child) => child.name() === 'plan');
  const all = [...help.visibleOptions(command), ...(implied ? help.visibleOptions(implied) : []), ...inherited];
  const options = [...new Map(all.map((option) => [option.flags, option])).values()];
  return [
    { path, words, options },
    ...children.flatMap((child) => places(child, `${path} ${child.name()}`, [...inherited, ...command.options])),
  ];
}

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const fishQuote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
const spellings = (option: Option): string[] => [option.short, option.long].filter((flag) => flag !== undefined);

/** Shared by bash and zsh: from `place`, `typed`, `previous` and `current`, sets `offers`. */
function findOffers(all: readonly Place[]): string {
  const cases = all.flatMap(({ path, words, options }) => [
    ...options
      .filter((option) => option.required)
      .map((option) => {
        const patterns = spellings(option).map((flag) => `${quote(`${path}/${flag}/`)}*`);
        return `${patterns.join('|')}) offers=${quote((option.argChoices ?? []).join(' '))} ;;`;
      }),
    `${quote(`${path}/`)}*/-*) offers=${quote(options.flatMap((option) => option.long ?? []).join(' '))} ;;`,
    `${quote(`${path}/`)}*) offers=${quote(words.map(({ name }) => name).join(' '))} ;;`,
  ]);
  return `  for word in "\${typed[@]}"; do
    case "$place $word" in
      ${all.map(({ path }) => quote(path)).join('|')}) place="$place $word" ;;
    esac
  done
  case "$place/$previous/\${current:0:1}" in
    ${cases.join('\n    ')}
  esac`;
}

function bash(all: readonly Place[], programs: string): string {
  return `_kplan() {
  local place=\${1##*/} current=$2 previous=$3 offers word typed=("\${COMP_WORDS[@]:1:COMP_CWORD-1}")
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
${findOffers(all)}
  COMPREPLY=()
  for word in $offers; do [[ $word == "$current"* ]] && COMPREPLY+=("$word"); done
  return 0
}
complete -o default -F _kplan ${programs}
`;
}

function zsh(all: readonly Place[], programs: string): string {
  return `_kplan() {
  local place=\${words[1]:t} current=\${words[CURRENT]} previous=\${words[CURRENT-1]} offers word
  local -a typed=("\${(@)words[2,CURRENT-1]}")
${findOffers(all)}
  compadd -- \${=offers} || _files
}
compdef _kplan ${programs}
`;
}

function fishOption(option: Option): string {
  const names = [option.short && `-s ${option.short.slice(1)}`, option.long && `-l ${option.long.slice(2)}`];
  const value = option.argChoices ? `-x -a ${fishQuote(option.argChoices.join(' '))}` : option.required && '-r';
  return [...names, value, `-d ${fishQuote(option.description)}`].filter(Boolean).join(' ');
}

function fish(all: readonly Place[]): string {
  const lines = all.flatMap(({ path, words, options }) => {
    const complete = `complete -c ${path.split(' ')[0]} -n ${fishQuote(`__kplan_at "${path}"`)}`;
    return [
      ...words.map(({ name, about }) => `${complete} -a ${name} -d ${fishQuote(about)}`),
      ...options.map((option) => `${complete} ${fishOption(option)}`),
    ];
  });
  return `function __kplan_at
    set -l typed (commandline -opc)
    set -l place (string replace -r '.*/' '' -- $typed[1])
    for word in $typed[2..-1]
        contains -- "$place $word" ${all.map(({ path }) => fishQuote(path)).join(' ')}; and set place "$place $word"
    end
    test "$place" = "$argv[1]"
end
${lines.join('\n')}
`;
}

/** A script that completes commands, flags and their choices, and otherwise file names. */
export function completionScript(shell: Shell, programs: Command[]): string {
  const all = programs.flatMap((program) => places(program, program.name()));
  return { bash, zsh, fish }[shell](all, programs.map((program) => program.name()).join(' '));
}
