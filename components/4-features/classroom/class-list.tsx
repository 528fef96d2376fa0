import { Plus, Users } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { AGENT_ROLES } from '@/lib/classes';
import type { ClassSettings, ClassSummary } from '@/lib/contract/classes';
import { plural } from '@/lib/text';
import { Button } from '@/components/1-ui/button';
import { Dialog } from '@/components/1-ui/dialog';
import { apiAs } from '@/components/2-state/access/request';
import { ClassForm } from './class-form';

type ClassListProps = Pick<ComponentProps<typeof ClassForm>, 'puzzles' | 'agents'> & {
  token: string;
  classes: (ClassSummary & { ownerName?: string })[];
};

export function ClassList({ token, classes, ...choices }: ClassListProps): ReactNode {
  const [isCreating, setIsCreating] = useState(false);
  const create = async (settings: Partial<ClassSettings>): Promise<void> => {
    const body = { title: '', puzzles: [], ...settings };
    location.assign(`/teach/${(await apiAs(token)('POST /classes', { body })).code}`);
  };
  return (
    <section aria-labelledby="classes">
      <div className="mb-3 flex items-center justify-between">
        <h2 id="classes" className="scroll-mt-6 text-base font-semibold">
          Classes
        </h2>
        <Button icon={Plus} onClick={() => setIsCreating(true)}>
          New class
        </Button>
      </div>
      {!classes.length && (
        <p className="text-muted">
          A class gives each student their own copy of your puzzles from one link, and shows you how
          they are doing.
        </p>
      )}
      <ul className="divide-y overflow-hidden rounded-xl border bg-surface empty:hidden">
        {classes.map(({ code, title, puzzles, agent, ownerName }) => (
          <li key={code}>
            <a
              href={`/teach/${code}`}
              className="flex items-center gap-3 px-4 py-2.5 hover:bg-sunken"
            >
              <Users size={16} aria-hidden className="shrink-0 text-muted" />
              <span className="mr-auto truncate font-medium">
                {title}
                {ownerName && (
                  <span className="pl-2 font-normal text-muted">taught by {ownerName}</span>
                )}
              </span>
              <span className="text-muted">
                {plural(puzzles.length, 'puzzle')} · agent: {AGENT_ROLES[agent].toLowerCase()}
              </span>
            </a>
          </li>
        ))}
      </ul>
      {isCreating && (
        <Dialog
          title="New class"
          description="You get one link for everyone. All of this can be changed later."
          onClose={() => setIsCreating(false)}
        >
          <ClassForm {...choices} onSubmit={create} />
        </Dialog>
      )}
    </section>
  );
}
