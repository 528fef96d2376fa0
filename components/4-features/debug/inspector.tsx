import clsx from 'clsx';
import { Footprints, X } from 'lucide-react';
import { useMemo, useState, type FormEvent, type ReactNode } from 'react';
import { toast } from 'sonner';
import { pathOf } from '@/lib/adi/questions';
import type { AdiData } from '@/lib/contract/adi';
import type { Stop, ValueTree } from '@/lib/contract/debugger';
import type { Trace } from '@/lib/contract/trace';
import { baseName } from '@/lib/files/paths';
import { plural } from '@/lib/text';
import { Button } from '@/components/1-ui/button';
import { Hint, Section } from '@/components/1-ui/section';
import { ValueRow } from '@/components/1-ui/value-tree';
import { useCanAct, useClient, useIsBusy, usePage } from '@/components/2-state/context';
import { aliasesIn, VariableMarks } from '@/components/3-widgets/variable-marks';

const PDB_NAMES: Record<string, string> = { __return__: '(returned)', __exception__: '(raised)' };

/** The variables, watches and stack of the current stop. */
export function Inspector(): ReactNode {
  const stop = usePage(({ state }) =>
    state.debugger.state === 'paused' ? state.debugger.stop : undefined,
  );
  const [stops, setStops] = useState<{ now?: Stop; before?: Stop }>({ now: stop });
  if (stop && stop !== stops.now) setStops({ now: stop, before: stops.now });
  const functionOf = (each?: Stop): string =>
    `${each?.stack.length}:${each?.stack[each.selected]?.function}`;
  const before = functionOf(stops.before) === functionOf(stop) ? stops.before : undefined;
  return (
    <>
      <Variables stop={stop} before={before} />
      <Watches stop={stop} />
      <Stack stop={stop} />
    </>
  );
}

function Variables({ stop, before }: { stop?: Stop; before?: Stop }): ReactNode {
  const canAct = useCanAct();
  const isLive = usePage(({ past }) => !past);
  const aliases = useMemo(() => aliasesIn(stop?.objects), [stop]);
  const marksOf = (above: ValueTree[]): ReactNode => (
    <VariableMarks
      expression={pathOf(above)}
      tree={above.at(-1) as ValueTree}
      aliases={aliases}
      source="pdb"
      canOpenTables={isLive}
    />
  );
  const rows = (trees: ValueTree[], earlier?: ValueTree[]): ReactNode =>
    trees.map((tree) => (
      <ValueRow
        key={tree.name}
        tree={
          Object.hasOwn(PDB_NAMES, tree.name) ? { ...tree, name: PDB_NAMES[tree.name] ?? '' } : tree
        }
        marksOf={marksOf}
        changed={earlier && earlier.find(({ name }) => name === tree.name)?.text !== tree.text}
      />
    ));
  return (
    <Section title="Variables" className="min-h-24 flex-1">
      {!stop && (
        <Hint>
          {canAct
            ? 'Click beside a line number to set a breakpoint, then press Debug.'
            : 'They show here while the program is paused.'}
        </Hint>
      )}
      {stop?.locals.length === 0 && <Hint>No local variables yet.</Hint>}
      {stop && <ul>{rows(stop.locals, before?.locals)}</ul>}
      {stop && stop.globals.length > 0 && (
        <>
          <h3 className="px-3 pt-2 text-xs text-muted">Globals</h3>
          <ul>{rows(stop.globals, before?.globals)}</ul>
        </>
      )}
    </Section>
  );
}

function Watches({ stop }: { stop?: Stop }): ReactNode {
  const client = useClient();
  const canAct = useCanAct();
  const watches = usePage(({ state }) => state.watches);
  const [expression, setExpression] = useState('');
  const add = (event: FormEvent): void => {
    event.preventDefault();
    if (expression.trim()) client.act('watch', { expression });
    setExpression('');
  };
  const remover = (name: string): ReactNode => (
    <button
      type="button"
      aria-label={`Stop watching ${name}`}
      onClick={() => client.act('watch', { expression: name, clear: true })}
      className="px-2 text-muted opacity-0 group-hover:opacity-100 focus:opacity-100"
    >
      <X size={14} aria-hidden />
    </button>
  );
  return (
    <Section title="Watches" className="max-h-[25dvh] shrink-0">
      <ul>
        {watches.map((name) => (
          <ValueRow
            key={name}
            tree={stop?.watches.find((each) => each.name === name) ?? { name, text: '…' }}
            action={canAct && remover(name)}
          />
        ))}
      </ul>
      {canAct ? (
        <form onSubmit={add} className="px-2">
          <input
            value={expression}
            onChange={(event) => setExpression(event.target.value)}
            aria-label="Add a watch"
            placeholder="Add an expression"
            spellCheck={false}
            className="w-full rounded px-1 py-0.5 font-mono text-xs placeholder:font-sans hover:bg-hover focus:bg-surface"
          />
        </form>
      ) : (
        watches.length === 0 && <Hint>Nobody has added one.</Hint>
      )}
    </Section>
  );
}

function Stack({ stop }: { stop?: Stop }): ReactNode {
  const client = useClient();
  const canAct = useCanAct();
  // A server is traced a request at a time.
  const isServing = usePage(({ live }) => !!live.ports?.length) && !stop?.test;
  const select = (at: number, { stack, selected }: Stop): void => {
    const { file = '', line } = stack[at] ?? {};
    const passed = stack.slice(Math.min(at, selected) + 1, Math.max(at, selected) + 1);
    const distance = passed.reduce((sum, { folded = 0 }) => sum + 1 + folded, 0);
    if (canAct && distance)
      client.act('pdb', { command: `${at < selected ? 'up' : 'down'} ${distance}` });
    else client.store.showPlace({ path: file, line });
  };
  return (
    <Section
      title="Stack"
      actions={
        canAct &&
        !isServing &&
        (stop?.isSubprocess || stop?.stack[stop.selected]?.frame) && <TraceThisCall />
      }
      className="max-h-[min(25dvh,34%)] shrink-0"
    >
      {!stop && <Hint>The calls that led to a stop show here.</Hint>}
      <ol>
        {stop?.stack
          .map(({ file, line, function: name, folded }, at) => (
            <li key={at}>
              <button
                type="button"
                aria-current={at === stop.selected}
                title={`${name} at ${file}:${line}`}
                onClick={() => select(at, stop)}
                className={clsx(
                  'flex w-full gap-2 px-3 py-0.5 text-left text-xs leading-4.5 hover:bg-hover',
                  at === stop.selected && 'bg-hover',
                )}
              >
                <span className="mr-auto truncate font-mono">{name}</span>
                <span className="flex min-w-10 shrink-[9] justify-end text-muted">
                  <span className="truncate">{baseName(file)}</span>:{line}
                </span>
              </button>
              {folded && (
                <p className="px-3 py-0.5 text-xs leading-4.5 text-muted">
                  … {plural(folded, 'more call')}
                </p>
              )}
            </li>
          ))
          .reverse()}
      </ol>
    </Section>
  );
}

/** From a pdb stop to the recorded trace of the same call, at the same step. */
function TraceThisCall(): ReactNode {
  const client = useClient();
  const trace = async (): Promise<void> => {
    const { frame, step, position, diverged, warnings } = (
      await client.require('adi', { command: 'here' })
    ).data as AdiData & Trace;
    client.store.showFrame({ frame, step }, position.recording);
    if (diverged) toast.warning(warnings.at(-1));
  };
  return (
    <Button
      hint="Shows all of this call, from a recording of the run."
      look="quiet"
      icon={Footprints}
      busy={useIsBusy('adi')}
      action={trace}
      className="text-xs text-accent"
    >
      Trace this call
    </Button>
  );
}
