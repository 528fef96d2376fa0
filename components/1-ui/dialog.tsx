import { X } from 'lucide-react';
import { Dialog as Primitive } from 'radix-ui';
import { useState, type ReactNode } from 'react';
import { Button } from './button';
import { Form } from './form';

interface DialogProps {
  title: string;
  description: ReactNode;
  onClose(): void;
  children: ReactNode;
}

function Modal({ onClose, children }: Pick<DialogProps, 'onClose' | 'children'>): ReactNode {
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-40 bg-black/45" />
        {children}
      </Primitive.Portal>
    </Primitive.Root>
  );
}

/** Open for as long as it is rendered. */
export function Dialog({ title, description, onClose, children }: DialogProps): ReactNode {
  return (
    <Modal onClose={onClose}>
      <Primitive.Content className="fixed top-[7vh] left-1/2 z-40 max-h-[88vh] w-[34rem] max-w-[calc(100vw-2rem)] -translate-x-1/2 overflow-y-auto rounded-xl border bg-surface p-5 shadow-2xl">
        <Primitive.Title className="pr-8 text-base font-semibold wrap-anywhere">
          {title}
        </Primitive.Title>
        <Primitive.Description className="mt-1 mb-4 text-muted">
          {description}
        </Primitive.Description>
        {children}
        <Primitive.Close asChild>
          <Button look="quiet" icon={X} aria-label="Close" className="absolute top-4 right-4" />
        </Primitive.Close>
      </Primitive.Content>
    </Modal>
  );
}

/** Nearly the whole window, for a view with panes of its own. */
export function WideDialog({
  title,
  description,
  onClose,
  actions,
  children,
}: DialogProps & { actions?: ReactNode }): ReactNode {
  return (
    <Modal onClose={onClose}>
      <Primitive.Content
        onOpenAutoFocus={(event) => {
          event.preventDefault();
          (event.target as HTMLElement).focus();
        }}
        className="fixed inset-2 z-40 flex flex-col overflow-hidden rounded-xl border bg-surface shadow-2xl outline-none md:inset-5"
      >
        <div className="flex h-12 shrink-0 items-center gap-3 border-b pr-2.5 pl-4">
          <Primitive.Title className="text-base font-semibold">{title}</Primitive.Title>
          <Primitive.Description className="flex-1 truncate text-muted">
            {description}
          </Primitive.Description>
          {actions}
          <Primitive.Close asChild>
            <Button look="quiet" icon={X} aria-label="Close" />
          </Primitive.Close>
        </div>
        {children}
      </Primitive.Content>
    </Modal>
  );
}

interface TopDialogProps extends Omit<DialogProps, 'description'> {
  /** Called once the focus is back where it was. */
  onClosed(): void;
}

/** A bare panel at the top of the window. */
export function TopDialog({ title, onClose, onClosed, children }: TopDialogProps): ReactNode {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  return (
    <Modal onClose={onClose}>
      <Primitive.Content
        aria-describedby={undefined}
        onCloseAutoFocus={(event) => {
          event.preventDefault();
          opener?.focus({ preventScroll: true });
          onClosed();
        }}
        className="fixed top-[7vh] left-1/2 z-40 w-[38rem] max-w-[calc(100vw-1rem)] -translate-x-1/2 overflow-hidden rounded-xl border bg-surface shadow-2xl"
      >
        <Primitive.Title className="sr-only">{title}</Primitive.Title>
        {children}
      </Primitive.Content>
    </Modal>
  );
}

interface ConfirmProps extends Omit<DialogProps, 'children'> {
  action: string;
  onConfirm(): Promise<unknown>;
}

/** Asks before a destructive action. */
export function Confirm({ action, onConfirm, ...dialog }: ConfirmProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <Form submit={action} look="danger" onSubmit={() => onConfirm().then(dialog.onClose)} />
    </Dialog>
  );
}
