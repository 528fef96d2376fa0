import { useState, type ReactNode } from 'react';
import type { PuzzleProof } from '@/lib/contract/puzzles';
import { isTestFile } from '@/lib/running/infer-run';
import { Check, Select } from '@/components/1-ui/choice';
import { Dialog } from '@/components/1-ui/dialog';
import { Form, Problem, type FieldReader } from '@/components/1-ui/form';
import { Code } from '@/components/1-ui/section';
import { useClient, usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { LONG_FORM, WordingFields, wordingOf } from './wording-fields';

const MAX_LISTED_TESTS = 12;

export function SaveAsPuzzle({ onClose }: { onClose(): void }): ReactNode {
  const client = useClient();
  const setup = usePage(({ state }) => state.setup);
  const isChanged = usePage(({ state }) => state.revision !== state.firstRevision);
  const ran = usePage(({ state }) => state.evaluation?.tests);
  const tests = (useFiles().value ?? [])
    .map(({ path }) => path)
    .filter(
      (path) =>
        isTestFile(path) ||
        /(^|[_/])(test|check)s?[_.].*py$/.test(path) ||
        ran?.some(({ id }) => id.startsWith(`${path}::`)),
    )
    .slice(0, MAX_LISTED_TESTS);
  const [saved, setSaved] = useState<{ folder?: string; proof: PuzzleProof }>();
  const save = async (field: FieldReader): Promise<void> => {
    await client.saveDrafts();
    const start = field('start') === 'first' ? 'first' : 'now';
    const hidden = tests.filter((path) => field(`hide ${path}`) === 'on');
    setSaved(
      await client.api('POST /sessions/:id/puzzle', {
        body: { ...wordingOf(field), start, hidden },
      }),
    );
  };
  if (saved) {
    const { ok, text } = saved.proof;
    return (
      <Dialog
        title={ok ? 'Saved to the gallery' : 'Saved as a draft'}
        description={
          <span className="wrap-anywhere">
            {ok
              ? 'You can edit it on the start page.'
              : 'It failed its proof, so it is offered to nobody. Edit it on the start page, or mend the code here and save it again under the same title.'}{' '}
            {saved.folder && (
              <>
                Its folder is <Code>{saved.folder}</Code>.
              </>
            )}
          </span>
        }
        onClose={onClose}
      >
        {ok ? (
          <p role="status" className="text-good">
            {text}
          </p>
        ) : (
          <Problem>{text}</Problem>
        )}
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Save as a puzzle"
      description="It joins your gallery if it fails as given, and passes with its solution."
      onClose={onClose}
    >
      <Form submit="Save puzzle" className={LONG_FORM} onSubmit={save}>
        <WordingFields given={{ title: setup.title, story: setup.task }}>
          <Select
            label="It starts from"
            name="start"
            defaultValue={isChanged ? 'first' : 'now'}
            options={[
              ['first', "The first code, with today's tests; your fix is the solution"],
              ['now', 'The files as they are now, with no solution'],
            ]}
          />
          {tests.length > 1 &&
            tests.map((path) => (
              <Check
                key={path}
                name={`hide ${path}`}
                label={`Hide ${path}`}
                hint="Only the final check runs it."
              />
            ))}
        </WordingFields>
      </Form>
    </Dialog>
  );
}
