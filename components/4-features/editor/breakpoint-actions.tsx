import { useMemo, useState, type ReactNode } from 'react';
import type { Breakpoint } from '@/lib/contract/debugger';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form } from '@/components/1-ui/form';
import { useClient } from '@/components/2-state/context';
import type { BreakpointActions } from './marks';

/** What a file's gutter does, and the dialog that asks for a condition. */
export function useBreakpointActions(path: string): [BreakpointActions, dialog: ReactNode] {
  const client = useClient();
  const [asked, setAsked] = useState<{ line: number; existing?: Breakpoint }>();
  const actions = useMemo(
    (): BreakpointActions => ({
      toggle: (line, existing) =>
        client.act('breakpoint', { path, line, ...(existing && { clear: true }) }),
      editCondition: (line, existing) => setAsked({ line, existing }),
    }),
    [client, path],
  );
  const close = (): void => setAsked(undefined);
  const dialog = asked && (
    <Dialog
      title={`Breakpoint at ${path}:${asked.line}`}
      description="The program stops here only when the condition is true. Leave it empty to stop every time."
      onClose={close}
    >
      <Form
        submit="Set breakpoint"
        onSubmit={(field) =>
          client
            .require('breakpoint', { path, line: asked.line, condition: field('condition') })
            .then(close)
        }
      >
        <Field
          label="Condition"
          name="condition"
          code
          placeholder="total > 100"
          defaultValue={asked.existing?.condition}
        />
      </Form>
    </Dialog>
  );
  return [actions, dialog];
}
