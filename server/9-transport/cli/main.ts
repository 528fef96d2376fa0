import { Command } from 'commander';
import { config as loadDotEnv } from 'dotenv';
import { MODEL_FORMS } from '@/lib/contract/providers';
import { MINI_NIGHTMARE_URL } from '@/lib/puzzles';
import { Refusal } from '@/lib/refusal';
import { VERSION } from '@/server/1-core/package';
import { BACKEND_NAMES } from '@/server/3-sandbox/backends';
import { EXPORT_FORMATS, TRAJECTORY_FORMATS } from '@/server/8-features/formats/registry';
import type { Flags, Settings } from '../settings';
import type { AttachFlags } from './attach';
import type { CompareFlags } from './compare';
import type { DoFlags } from './do';
import type { OpenFlags } from './open';
import { CommandFailure, EXIT } from './remote';
import type { ImportFlags } from './transfer';

// Commands are imported lazily, so that "sidestep do" starts without loading the server.

const usersEnv = { ...process.env };
loadDotEnv({ quiet: true });

async function settingsOf(flags: Flags): Promise<Settings> {
  return (await import('../settings')).readSettings(flags, process.env);
}

function oneOf(names: string[]): string {
  return `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
}

const program = new Command('sidestep')
  .description('Debug a Python program in the browser, side by side with an AI agent.')
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.usage))
  .showHelpAfterError('Add --help to see the commands and options.');

function withSandboxOptions(command: Command): Command {
  return command
    .option(
      '--data-dir <folder>',
      "where sessions are kept (SIDESTEP_DATA_DIR; your user's data folder)",
    )
    .option('--sandbox <kind>', `${oneOf(['auto', ...BACKEND_NAMES])} (SIDESTEP_SANDBOX; auto)`)
    .option(
      '--image <name>',
      'a Docker image with Python 3.6+ (SIDESTEP_IMAGE; built at first use)',
    )
    .option('--python <path>', 'the Python for bubblewrap and process (SIDESTEP_PYTHON; python3)');
}

function withServerOptions(command: Command): Command {
  return withSandboxOptions(command)
    .option('--port <number>', 'the port to listen on (PORT; 3000)')
    .option('--host <address>', 'the address to listen on (SIDESTEP_HOST; 127.0.0.1)')
    .option('--share', 'listen on the local network, and make links with its address')
    .option(
      '--public-url <url>',
      'the base of links, behind a proxy or tunnel (SIDESTEP_PUBLIC_URL)',
    )
    .option('--model <id>', `${MODEL_FORMS} (SIDESTEP_MODEL; builtin)`)
    .option(
      '--allow-unsandboxed',
      'let other machines reach the process sandbox, which has no isolation',
    )
    .option('--no-open', 'do not open the browser');
}

withServerOptions(program.command('serve', { isDefault: true }))
  .description('start the server')
  .addHelpText('after', '\nExample:\n  sidestep serve --share --port 8080')
  .action(
    async (flags: Flags & { open: boolean }) =>
      void (await (await import('./serve')).serve(await settingsOf(flags), flags.open)),
  );

withServerOptions(program.command('open'))
  .description('open a project or a benchmark task in a new session, and print its link')
  .argument('<source>', "a folder, a zip, a Python file or a git URL; with --dataset, a task's id")
  .argument('[command...]', 'after --, what to run (the tests, else the main script)')
  .option('--server <url>', 'another server, with SIDESTEP_TOKEN (the one on this data folder)')
  .option('--no-ignore', 'keep the files that git ignores')
  .option('--ref <ref>', 'a branch, a tag or a commit of the repository (its default branch)')
  .option('--install', 'install the project, and what it and its tests need')
  .option('--python-version <version>', 'install it on this Python, such as 3.9 (one that fits)')
  .option('--watch', 'keep the folder and the session in step, both ways')
  .option('--dataset <name>', "a benchmark: a Hugging Face name, a file or Aider's checkout")
  .option('--show-tests', 'give the task the tests that its fix must pass')
  .option('--seconds <number>', 'the time limit of tests and recordings (600; 30 for one file)')
  .addHelpText(
    'after',
    `
Examples:
  sidestep open .
  sidestep open my-project --install -- pytest tests/test_api.py
  sidestep open https://github.com/pallets/click --ref 8.1.7 --install
  sidestep open --dataset SWE-bench/SWE-bench_Verified django__django-11099`,
  )
  .action(async (path: string, command: string[], flags: Flags & OpenFlags) =>
    (await import('./open')).openCommand(await settingsOf(flags), path, command, flags),
  );

const LINK = '"http://localhost:3000/s/ID#token=TOKEN"';

program
  .command('do')
  .description("use one of a session's tools; with no tool, list them")
  .argument('<session-url>', 'its control link')
  .argument('[tool]')
  .argument(
    '[arguments...]',
    'a command, or the arguments in order or as --name VALUE; "-" reads stdin',
  )
  .option('--json', 'print {step, ok, text, data}, or {error}')
  .option('--as <name>', 'your name in the history (API client)')
  .allowUnknownOption()
  .addHelpText(
    'after',
    `
Examples:
  URL=${LINK}
  sidestep do "$URL" adi call-tree
  sidestep do "$URL" pdb next
  sidestep do "$URL" rewrite main.py --start 3 --code "    return total"

Exit status:
  0  it worked
  1  the tool, the tests or the shell command failed
  2  the command is wrong
  3  the link is not let in
  4  no server answers`,
  )
  .action(async (link: string, tool: string | undefined, words: string[], flags: DoFlags) =>
    (await import('./do')).doCommand(link, tool, words, flags),
  );

program
  .command('mcp')
  .description("serve a session's tools to an MCP client, over stdio")
  .argument('<session-url>', 'its control link')
  .addHelpText('after', `\nExample:\n  claude mcp add sidestep -- sidestep mcp ${LINK}`)
  .action(async (link: string) => (await import('./mcp')).mcpCommand(link));

withServerOptions(program.command('attach'))
  .description('run an agent, unchanged, so that you can watch, pause and edit it in the page')
  .argument('<command...>', 'after --, how the agent starts')
  .option('--session <url>', "a session's control link (a new session, from the folder)")
  .option('--name <name>', "the agent's name in the history (its command's)")
  .option('--folder <folder>', 'where the agent changes files', '.')
  .option('--no-snapshots', 'do not read that folder')
  .option('--paused', 'hold the agent before its first model call')
  .passThroughOptions()
  .addHelpText(
    'after',
    '\nExample:\n  sidestep attach --paused -- python my_agent.py "Fix the failing test"',
  )
  .action(async (command: string[], flags: Flags & AttachFlags) =>
    (await import('./attach')).attachCommand(await settingsOf(flags), command, flags, usersEnv),
  );

program
  .command('pull')
  .description("apply a session's changes to your checkout, all of them or none")
  .argument('<session-url>', 'any of its links')
  .option('--folder <folder>', 'the top of the checkout', '.')
  .addHelpText('after', `\nExample:\n  sidestep pull ${LINK}`)
  .action(async (link: string, flags: { folder: string }) =>
    (await import('./checkout/pull')).pullCommand(link, flags),
  );

program
  .command('export')
  .description('save a session as a file')
  .argument('<session-url>', 'any of its links')
  .option('--format <name>', oneOf(Object.keys(EXPORT_FORMATS)), 'sidestep')
  .option(
    '-o, --out <file>',
    'where to write it (stdout if that is not a terminal, else a file named after the session)',
  )
  .addHelpText('after', `\nExample:\n  sidestep export ${LINK} --format patch | git apply`)
  .action(async (link: string, flags: { format: string; out?: string }) =>
    (await import('./transfer')).exportCommand(link, flags),
  );

withServerOptions(program.command('import'))
  .description("open an exported session, or another agent's trajectory, and print its link")
  .argument(
    '<file>',
    `from ${oneOf(['Sidestep', ...Object.keys(TRAJECTORY_FORMATS)])}; "-" reads stdin`,
  )
  .option('--server <url>', 'the link that another server printed (the one on this data folder)')
  .option('--json', 'print {id, token, url, viewToken, viewUrl, ownerToken}')
  .addHelpText('after', '\nExample:\n  sidestep import last_run.traj.json')
  .action(async (file: string, flags: Flags & ImportFlags) =>
    (await import('./transfer')).importCommand(await settingsOf(flags), file, flags),
  );

withSandboxOptions(program.command('doctor'))
  .description('try the data folder, the sandbox, Python and the model, and say what is wrong')
  .option('--model <id>', 'the model to try (the default one)')
  .option('--json', 'print {findings: [{check, state, text}]}')
  .addHelpText('after', '\nExample:\n  sidestep doctor --model openai:NAME')
  .action(async (flags: Flags & { json?: boolean }) =>
    (await import('./doctor')).doctorCommand(await settingsOf(flags), flags),
  );

program
  .command('backup')
  .description('copy the data folder, even while the server runs')
  .argument('<new-folder>')
  .option('--data-dir <folder>', "the one to copy (SIDESTEP_DATA_DIR; your user's data folder)")
  .addHelpText('after', '\nExample:\n  sidestep backup ~/backups/sidestep-monday')
  .action(async (target: string, flags: Flags) =>
    (await import('./backup')).backupCommand(await settingsOf(flags), target),
  );

program
  .command('migrate')
  .description('copy the data folder into PostgreSQL; run again, it copies what has changed')
  .requiredOption(
    '--to <url>',
    'postgres://USER@HOST/DATABASE, with the password in it or in PGPASSWORD',
  )
  .option('--data-dir <folder>', "the one to copy (SIDESTEP_DATA_DIR; your user's data folder)")
  .addHelpText(
    'after',
    '\nExample:\n  sidestep migrate --to postgres://sidestep@db.example.org/sidestep',
  )
  .action(async (flags: Flags & { to: string }) =>
    (await import('./migrate')).migrateCommand(await settingsOf(flags), flags.to),
  );

const puzzles = program.command('puzzles').description('add puzzles to the gallery, or check them');
withSandboxOptions(puzzles.command('add'))
  .description('install the puzzles or debug-gym tasks in a folder or a git repository')
  .argument('<folder-or-git-url>')
  .addHelpText(
    'after',
    `\nExample, for Microsoft's Mini-nightmare:\n  sidestep puzzles add ${MINI_NIGHTMARE_URL}`,
  )
  .action(async (source: string, flags: Flags) =>
    (await import('./puzzles')).addPuzzles(await settingsOf(flags), source),
  );
withSandboxOptions(puzzles.command('check'))
  .description('prove that puzzles fail as given and pass with their solutions')
  .argument('[puzzles...]', 'ids or folders (all in the gallery)')
  .addHelpText('after', '\nExample:\n  sidestep puzzles check ./my-puzzle')
  .action(async (names: string[], flags: Flags) =>
    (await import('./puzzles')).checkPuzzles(await settingsOf(flags), names),
  );

withSandboxOptions(program.command('prepare'))
  .description('build the sandbox image now, so that a later start needs no network')
  .addHelpText(
    'after',
    '\nExamples:\n  sidestep prepare\n  sidestep prepare --sandbox bubblewrap   (installs pytest if Python lacks it)',
  )
  .action(async (flags: Flags) => (await import('./prepare')).prepare(await settingsOf(flags)));

withSandboxOptions(program.command('prune'))
  .description('list the cached environments, and remove those that are not in use')
  .argument('[ids...]', 'remove only these')
  .option('--dry-run', 'only list them')
  .addHelpText('after', '\nExample:\n  sidestep prune --dry-run')
  .action(async (ids: string[], flags: Flags & { dryRun?: boolean }) =>
    (await import('./prune')).pruneCommand(await settingsOf(flags), ids, flags),
  );

withSandboxOptions(program.command('compare'))
  .description('run strategies and models over puzzles or a benchmark, and write a report')
  .option('--puzzles <ids>', 'ids or folders, separated by commas (all that come with Sidestep)')
  .option(
    '--dataset <name>',
    "a benchmark in their place: a Hugging Face name, a file or Aider's checkout",
  )
  .option('--ids <ids...>', "the data set's instances, separated by commas or spaces (all)")
  .option('--show-tests', 'give the agent the tests that the fix must pass')
  .option('--hide-tests', 'give it only the issue (the default for SWE-bench)')
  .option('--models <ids>', 'separated by commas (the default model)')
  .option('--strategies <names>', 'of adi, debug, debug5 and rewrite, separated by commas (adi)')
  .option('--repeats <number>', 'runs of each combination', '1')
  .option('--jobs <number>', 'runs at a time; more than one skews the times', '1')
  .option('--out <folder>', 'a new folder for the results (comparison-DATE)')
  .option(
    '--server <url>',
    'run them there, with SIDESTEP_TOKEN; a cluster spreads them (in this process)',
  )
  .option('--resume', 'go on with the comparison in --out, without repeating its finished runs')
  .addHelpText(
    'after',
    `
Examples:
  sidestep compare --models openai:NAME --strategies rewrite,debug,debug5,adi --repeats 3
  sidestep compare --dataset SWE-bench/SWE-bench_Lite --models openai:NAME --jobs 4 --out lite`,
  )
  .action(async (flags: Flags & CompareFlags) =>
    (await import('./compare')).compareCommand(await settingsOf(flags), flags),
  );

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Refusal ? error.message : error);
  process.exit(error instanceof CommandFailure ? error.exitCode : EXIT.failed);
}
