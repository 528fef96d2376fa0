import { z } from 'zod';
import { plainText } from '@/lib/text';
import { NO_RESULTS, outOf } from '../logs/grading';
import { before } from '../logs/parsers';
import { belongsToTests, commit } from '../repository';
import { optionalText, orAsJson } from './fields';
import type { ImageTask, Judgement, Row, TaskKind } from './kind';

const PYTEST = 'python -m pytest -rA';

/** The last six are notes from the making of an image, and hold the fix or the expected results. */
const CLEAN = `rm -rf r2e_tests syn_issue.json expected_test_output.json execution_result.json \
parsed_commit.json modified_files.json modified_entities.json`;

const SHOW_TESTS = `set -e
cp -a /r2e_tests r2e_tests
find r2e_tests -name __pycache__ -prune -exec rm -rf {} +
git add --force r2e_tests`;

/** The harness keeps the tests outside the project, which decides the conftest.py files that apply. */
const CHECK_SCRIPT = `cd /testbed
mv r2e_tests ~/r2e_tests && ln -s ~/r2e_tests r2e_tests
bash run_tests.sh
`;

const listed = z.object({
  docker_image: z.string().min(1),
  repo_name: optionalText,
  problem_statement: optionalText,
});

const whole = listed.extend({ expected_output_json: orAsJson(z.record(z.string(), z.string())) });

/** A name lacks its file, and has dots for `::`. An error in collecting a file has the empty name. */
const nameIn = (line: string): string => before(line.split('::').slice(1).join('.'), ' - ');

export const r2eGym: TaskKind = {
  name: 'r2e-gym',
  marks: ['docker_image', 'expected_output_json'],
  listedFields: Object.keys(listed.shape),
  taskFields: Object.keys(whole.shape),
  defaultTests: 'shown',
  describe(row) {
    const { docker_image: image, repo_name: repo, problem_statement = '' } = listed.parse(row);
    const issue = /\[ISSUE\](.*)\[\/ISSUE\]/s.exec(problem_statement)?.[1] ?? problem_statement;
    return { id: image.slice(image.lastIndexOf('/') + 1), repo, issue: issue.trim(), image };
  },
  task,
};

function task(given: Row): ImageTask {
  const row = whole.parse(given);
  return {
    image: row.docker_image,
    python: '/testbed/.venv/bin/python',
    changes: ['/r2e_tests'],
    async prepare(builder, tests) {
      await builder.check('Removing the answers', CLEAN);
      if (tests === 'shown') await builder.check('Copying the tests', SHOW_TESTS);
      await builder.check('Hiding the tests', 'find /r2e_tests -mindepth 1 -delete');
      await commit(builder, 'Add the test command', ['run_tests.sh']);
    },
    setup(tests, files) {
      const script = files.get('run_tests.sh')?.toString() ?? '';
      const line = script.split('\n').findLast((each) => each.includes('r2e_tests'));
      const run = (line ?? `${PYTEST} r2e_tests`)
        .replace(/xvfb-run( --\S+)* /, '')
        .replace(/\S*\.venv\/bin\//, '')
        .trim();
      if (tests === 'hidden')
        return { run: / r2e_tests$/.test(run) ? run.replace(/ r2e_tests$/, '') : PYTEST };
      return { run, testFiles: [...files.keys()].filter((path) => path.startsWith('r2e_tests/')) };
    },
    isJudged: (path) => !belongsToTests(path),
    checkedWith: 'shown',
    checkScript: CHECK_SCRIPT,
    grade: (log) => grade(log, row.expected_output_json),
  };
}

/** Each test must end as it does with the real fix, even if that is a failure, and no other may run. */
function grade(log: string, wanted: Record<string, string>): Judgement {
  const statuses = new Map<string, string>();
  for (const line of plainText(log).split('short test summary info')[1]?.split('\n') ?? []) {
    const status = ['PASSED', 'FAILED', 'ERROR'].find((each) => line.includes(each));
    if (status) statuses.set(nameIn(line), status);
  }
  if (!statuses.size) return NO_RESULTS;
  const expected = new Map(
    Object.entries(wanted).map(([name, status]) => [before(plainText(name), ' - '), status]),
  );
  const matching = [...expected].filter(([name, status]) => statuses.get(name) === status).length;
  const hasOthers = [...statuses.keys()].some((name) => !expected.has(name));
  return {
    solved: matching === expected.size && !hasOthers,
    explanation: `Tests that end as they do with the real fix: ${outOf(matching, expected.size)}.${hasOthers ? ' There are also results that it does not give.' : ''}`,
  };
}
