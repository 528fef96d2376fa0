import type { RecordingSummary, RunOutcome } from '../contract/recording';
import type { Evaluation } from '../contract/test-results';
import { hasFailed } from '../running/test-results';
import { firstLine, shorten } from '../text';

export function outcomeOf(run: Pick<Evaluation, 'exitCode' | 'tests' | 'output'>): RunOutcome {
  const { exitCode, tests, output } = run;
  const failed = tests
    .filter(hasFailed)
    .map(({ id }) => id)
    .sort();
  return { exitCode, failed, output: tests.length || exitCode !== 0 ? undefined : output };
}

/** A warning if the recorded run ended differently from a plain (unrecorded) run of the same files. */
export function describePlainDifference(
  recording: RecordingSummary,
  evaluation?: Evaluation,
): string | undefined {
  if (recording.options?.request) return undefined;
  const isComparable =
    evaluation?.revision === recording.revision && evaluation.run === recording.run;
  const plain = isComparable ? outcomeOf(evaluation) : recording.plain;
  const { test, result } = recording;
  // A recording of one test says nothing of the others, nor of how the whole run ends.
  const inPart = ({ failed }: RunOutcome): RunOutcome => ({
    exitCode: 0,
    failed: failed.filter((each) => each === test),
  });
  const isPart = test !== undefined && result.exitCode !== null && plain?.exitCode !== null;
  const difference =
    plain &&
    (isPart ? differenceBetween(inPart(result), inPart(plain)) : differenceBetween(result, plain));
  return (
    difference &&
    `Caution: ${difference}. Recording slows a program and shifts its thread switches, or the program differs from run to run. "record" tries again.`
  );
}

function differenceBetween(recorded: RunOutcome, plain: RunOutcome): string | undefined {
  const ending = ({ exitCode }: RunOutcome): string =>
    exitCode === null ? 'timed out' : `exited with status ${exitCode}`;
  const differentEndings =
    recorded.exitCode === plain.exitCode
      ? undefined
      : `the recorded run ${ending(recorded)}, and a plain run ${ending(plain)}`;
  if (recorded.exitCode === null || plain.exitCode === null) return differentEndings;
  const onlyPlain = plain.failed.find((test) => !recorded.failed.includes(test));
  if (onlyPlain) return `${onlyPlain} failed in a plain run, and not in the recorded one`;
  const onlyRecorded = recorded.failed.find((test) => !plain.failed.includes(test));
  if (onlyRecorded) return `${onlyRecorded} failed in the recorded run, and not in a plain one`;
  if (differentEndings) return differentEndings;
  if (recorded.output === plain.output) return undefined;
  const [ours = [], theirs = []] = [recorded, plain].map(({ output = '' }) => output.split('\n'));
  const at = Math.max(
    0,
    [...ours, ''].findIndex((line, index) => line !== theirs[index]),
  );
  const quote = (lines: string[]): string =>
    JSON.stringify(shorten(firstLine(lines[at] ?? ''), 60));
  return `the recorded run printed ${quote(ours)} where a plain run printed ${quote(theirs)}`;
}
