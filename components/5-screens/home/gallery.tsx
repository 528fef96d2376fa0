import { GraduationCap, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import type { PuzzleListing, PuzzleSummary } from '@/lib/contract/puzzles';
import { MINI_NIGHTMARE_URL } from '@/lib/puzzles';
import { plural } from '@/lib/text';
import { Button, IconButton } from '@/components/1-ui/button';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form, Problem } from '@/components/1-ui/form';
import { apiAs } from '@/components/2-state/access/request';
import { PuzzleCards } from '@/components/3-widgets/puzzle-cards';
import { EditPuzzle } from '@/components/4-features/puzzle/edit-puzzle';
import { RemovePuzzle } from '@/components/4-features/puzzle/remove-puzzle';

const FIRST_SHOWN = 6;

interface GalleryProps extends PuzzleListing {
  token: string;
  isHost: boolean;
  onStart(body: object): Promise<void>;
  onChange(): void;
}

export function Gallery({
  token,
  isHost,
  puzzles,
  drafts,
  problems,
  onStart,
  onChange,
}: GalleryProps): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const [isAdding, setIsAdding] = useState(false);
  const [toDelete, setToDelete] = useState<PuzzleSummary>();
  const [edited, setEdited] = useState<PuzzleSummary>();
  const guided = puzzles.find(({ hasTour }) => hasTour);
  const add = async (source: string): Promise<void> => {
    const added = await apiAs(token)('POST /puzzles', { body: { source } });
    const fresh = added.puzzles.filter(
      ({ id }) => ![...puzzles, ...drafts].some((known) => known.id === id),
    );
    const others = added.puzzles.length - fresh.length;
    toast.success(
      [
        fresh.length > 0 && `Added ${plural(fresh.length, 'puzzle')}, at the end of the gallery.`,
        others > 0 && `Updated ${plural(others, 'puzzle')} that you already had.`,
      ]
        .filter(Boolean)
        .join(' '),
    );
    setIsAdding(false);
    setShowsAll(true);
    onChange();
  };
  const actions = (puzzle: PuzzleSummary, className: string): ReactNode => (
    <div className={`flex text-muted ${className}`}>
      <IconButton
        icon={Pencil}
        label={`Edit ${puzzle.title}`}
        hint="Edit"
        onClick={() => setEdited(puzzle)}
      />
      <IconButton
        icon={Trash2}
        label={`Remove ${puzzle.title}`}
        hint="Remove"
        onClick={() => setToDelete(puzzle)}
      />
    </div>
  );
  return (
    <div className="space-y-3">
      <div className="flex flex-wrap items-center gap-2">
        <h2 id="puzzles" className="mr-auto text-base font-semibold">
          Try a puzzle
        </h2>
        {guided && (
          <Button
            look="primary"
            icon={GraduationCap}
            task={() => onStart({ puzzle: guided.id, tour: true })}
          >
            Take the five-minute tour
          </Button>
        )}
        <Button icon={Plus} onClick={() => setIsAdding(true)}>
          Add puzzles
        </Button>
      </div>
      {problems.map((problem) => (
        <Problem key={problem}>{problem}</Problem>
      ))}
      {drafts.length > 0 && (
        <ul aria-label="Drafts" className="divide-y rounded-xl border bg-surface">
          {drafts.map((draft) => (
            <li key={draft.id} className="flex items-start gap-3 py-2.5 pr-2 pl-4">
              <div className="min-w-0 flex-1 wrap-anywhere">
                <span className="font-semibold">{draft.title}</span>{' '}
                <span className="rounded-full bg-warn/10 px-2 py-0.5 text-xs font-medium whitespace-nowrap text-warn">
                  Draft, not offered
                </span>
                <p className="mt-0.5 line-clamp-2 text-muted">{draft.draft}</p>
              </div>
              {actions(draft, '')}
            </li>
          ))}
        </ul>
      )}
      <section aria-labelledby="puzzles">
        <PuzzleCards
          puzzles={showsAll ? puzzles : puzzles.slice(0, FIRST_SHOWN)}
          onStart={(puzzle) => onStart({ puzzle })}
          extra={(puzzle) => puzzle.isAdded && actions(puzzle, 'absolute top-3 right-2')}
        />
      </section>
      <div className="flex items-center justify-between gap-3">
        <p className="text-xs text-muted">
          Ours are in the style of Mini-nightmare, the bugs of Microsoft&rsquo;s debug-gym.
        </p>
        {!showsAll && puzzles.length > FIRST_SHOWN && (
          <Button onClick={() => setShowsAll(true)}>Show all {puzzles.length} puzzles</Button>
        )}
      </div>
      {isAdding && (
        <Dialog
          title="Add puzzles"
          description="This address has Microsoft's ten Mini-nightmare tasks, under the MIT licence. They are copied to this machine, and each is run once."
          onClose={() => setIsAdding(false)}
        >
          <Form submit="Add" onSubmit={(field) => add(field('source'))}>
            <Field
              label={isHost ? "A git URL, or a folder on the server's machine" : 'A git URL'}
              name="source"
              code
              required
              defaultValue={MINI_NIGHTMARE_URL}
              hint="It may hold Sidestep puzzles or debug-gym tasks."
            />
          </Form>
        </Dialog>
      )}
      {edited && (
        <EditPuzzle
          token={token}
          puzzle={edited}
          onSaved={() => {
            setShowsAll(true);
            onChange();
          }}
          onClose={() => setEdited(undefined)}
        />
      )}
      {toDelete && (
        <RemovePuzzle
          token={token}
          puzzle={toDelete}
          onRemoved={onChange}
          onClose={() => setToDelete(undefined)}
        />
      )}
    </div>
  );
}
