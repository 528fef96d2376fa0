import { Puzzle } from 'lucide-react';
import type { ReactNode } from 'react';
import { DEFAULT_SECONDS } from '@/lib/running/time-limit';
import { Button } from '@/components/1-ui/button';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form, type FieldReader } from '@/components/1-ui/form';
import { useClient, usePage } from '@/components/2-state/context';
import { InstallButton } from '@/components/4-features/tests/failure-advice';

export function SetupDialog({
  onClose,
  onSaveAsPuzzle,
}: {
  onClose(): void;
  onSaveAsPuzzle(): void;
}): ReactNode {
  const client = useClient();
  const setup = usePage(({ state }) => state.setup);
  const isInCharge = usePage((page) => page.isInCharge);
  const seconds = setup.seconds ?? DEFAULT_SECONDS;
  const save = async (field: FieldReader): Promise<void> => {
    const texts = ['title', 'run', 'input', 'expectedOutput'];
    await client.require('configure', {
      ...Object.fromEntries(texts.map((name) => [name, field(name)])),
      // A benchmark's issue text can be longer than a task that a person may set.
      ...(field('task') !== (setup.task ?? '').replace(/\r\n?/g, '\n') && { task: field('task') }),
      // Sent only if changed, since a project's default may be above the host's cap.
      ...(Number(field('seconds')) !== seconds && { seconds: Number(field('seconds')) }),
      include: field('include')
        .split(/[\s,]+/)
        .filter(Boolean),
    });
    onClose();
  };
  return (
    <Dialog
      title="Session settings"
      description="They hold for everyone in the session, the agent too."
      onClose={onClose}
    >
      <Form submit="Save" onSubmit={save}>
        <div className="grid grid-cols-[1fr_9.5rem] gap-3">
          <Field label="Title" name="title" defaultValue={setup.title} required />
          <Field
            label="Time limit (seconds)"
            name="seconds"
            type="number"
            min={1}
            step="any"
            defaultValue={seconds}
            required
            title="For a run of the tests, a recording or an agent's shell command"
          />
        </div>
        <Field
          label="Run command"
          name="run"
          defaultValue={setup.run}
          required
          code
          hint="One Python program, with its arguments."
        />
        <Field label="What is wrong?" name="task" rows={3} defaultValue={setup.task} />
        <div className="grid grid-cols-2 gap-3">
          <Field
            label="Input"
            name="input"
            rows={2}
            defaultValue={setup.input}
            code
            hint="For input() in tests and recordings."
          />
          <Field
            label="Expected output"
            name="expectedOutput"
            rows={2}
            defaultValue={setup.expectedOutput}
            code
            hint="For a program without tests."
          />
        </div>
        <Field
          label="Packages to step into"
          name="include"
          defaultValue={setup.include.join(', ')}
          code
          hint="Installed packages that pdb and recordings treat as your own code."
        />
      </Form>
      {isInCharge && !setup.benchmark && (
        <div className="mt-4 flex gap-2 border-t pt-4">
          <Button icon={Puzzle} onClick={onSaveAsPuzzle}>
            Save as a puzzle
          </Button>
          <InstallButton />
        </div>
      )}
    </Dialog>
  );
}
