import { UserX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Dashboard, StaffRole } from '@/lib/contract/classes';
import type { Client } from '@/lib/contract/client';
import { IconButton } from '@/components/1-ui/button';
import { Select } from '@/components/1-ui/choice';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form } from '@/components/1-ui/form';

const ROLES: Record<StaffRole, string> = { teacher: 'Co-teacher', assistant: 'Assistant' };

interface StaffDialogProps {
  staff: Dashboard['staff'];
  api: Client<'code'>;
  onClose(): void;
}

export function StaffDialog({ staff, api, onClose }: StaffDialogProps): ReactNode {
  const add = (who: string, role: string): Promise<unknown> =>
    api('POST /classes/:code/staff', { body: { who, role: role as StaffRole } });
  return (
    <Dialog
      title="Staff"
      description="A co-teacher can do all but delete the class. An assistant sees the dashboard, and can step into students' sessions."
      onClose={onClose}
    >
      <ul aria-label="Staff" className="mb-4 divide-y rounded-lg border empty:hidden">
        {staff.map(({ id, name, email, role }) => (
          <li key={id} className="flex items-center gap-2 py-1.5 pr-1 pl-3">
            <span className="mr-auto truncate">
              <span className="font-medium">{name}</span>{' '}
              <span className="text-muted">{email}</span>
            </span>
            <span className="shrink-0 text-muted">{ROLES[role]}</span>
            <IconButton
              icon={UserX}
              label={`Remove ${name}`}
              task={() => api('DELETE /classes/:code/staff/:account', { account: id })}
              className="text-muted"
            />
          </li>
        ))}
      </ul>
      <Form
        key={JSON.stringify(staff)}
        submit="Add"
        onSubmit={(field) => add(field('who'), field('role'))}
      >
        <div className="grid grid-cols-[1fr_9rem] gap-3">
          <Field
            label="Who"
            name="who"
            required
            hint="The email of an account here, the name that the host invited them by, or the id on their page."
          />
          <Select label="Role" name="role" options={Object.entries(ROLES)} />
        </div>
      </Form>
    </Dialog>
  );
}
