import type { FocusEvent, ReactNode } from 'react';
import { normalizeFilePath } from '@/lib/files/paths';
import { Confirm, Dialog } from '@/components/1-ui/dialog';
import { Field, Form } from '@/components/1-ui/form';
import { useClient } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { ChangesDialog } from './changes';

export type FileDialog =
  { kind: 'new' | 'reset' | 'changes' } | { kind: 'rename' | 'delete'; path: string };

export function FileDialogs({
  dialog,
  onClose,
}: {
  dialog: FileDialog;
  onClose(): void;
}): ReactNode {
  const client = useClient();
  switch (dialog.kind) {
    case 'new':
      return <NewFileDialog onClose={onClose} />;
    case 'changes':
      return <ChangesDialog onClose={onClose} />;
    case 'rename':
      return <RenameDialog path={dialog.path} onClose={onClose} />;
    case 'delete':
      return (
        <Confirm
          title={`Delete ${dialog.path}?`}
          description="The history keeps what it held."
          action="Delete"
          onConfirm={() =>
            client
              .require('remove', { path: dialog.path })
              .then(() => client.store.closeFile(dialog.path))
          }
          onClose={onClose}
        />
      );
    case 'reset':
      return (
        <Confirm
          title="Reset all files?"
          description="They go back to how the session started. The history keeps every edit."
          action="Reset"
          onConfirm={() => client.require('reset')}
          onClose={onClose}
        />
      );
  }
}

function NewFileDialog({ onClose }: { onClose(): void }): ReactNode {
  const client = useClient();
  const { value: files } = useFiles();
  const create = async (name: string): Promise<void> => {
    const path = normalizeFilePath(name.trim());
    if (files?.some((file) => file.path === path)) throw new Error(`${path} already exists.`);
    await client.require('rewrite', { path, code: path.endsWith('.ipynb') ? '# %%\n\n' : '' });
    client.store.showPlace({ path });
    onClose();
  };
  return (
    <Dialog
      title="New file"
      description="A name with slashes makes its folders too."
      onClose={onClose}
    >
      <Form submit="Create" onSubmit={(field) => create(field('path'))}>
        <Field label="Name" name="path" required code placeholder="repro.py" />
      </Form>
    </Dialog>
  );
}

function RenameDialog({ path, onClose }: { path: string; onClose(): void }): ReactNode {
  const client = useClient();
  const rename = async (to: string): Promise<void> => {
    if (to !== path) await client.require('rename', { path, to });
    onClose();
  };
  return (
    <Dialog
      title={`Rename ${path}`}
      description="Breakpoints and the run command follow. Imports are not changed."
      onClose={onClose}
    >
      <Form submit="Rename" onSubmit={(field) => rename(field('to').trim())}>
        <Field
          label="New name"
          name="to"
          defaultValue={path}
          onFocus={selectStem}
          required
          code
          hint="A name with slashes moves it to that folder."
        />
      </Form>
    </Dialog>
  );
}

/** The name without its folder and extension is what people most often replace. */
function selectStem({ currentTarget: input }: FocusEvent<HTMLInputElement>): void {
  const start = input.value.lastIndexOf('/') + 1;
  const dot = input.value.lastIndexOf('.');
  // After the dialog, which selects all of the field that it focuses.
  queueMicrotask(() => input.setSelectionRange(start, dot > start ? dot : input.value.length));
}
