import { useContext, useMemo, type ReactNode, type SyntheticEvent } from 'react';
import { pathOf } from '@/lib/adi/questions';
import type { ValueTree } from '@/lib/contract/debugger';
import type { FrameView } from '@/lib/contract/trace-views';
import { lookUp } from '@/lib/values/look-up';
import { Hint, Section } from '@/components/1-ui/section';
import { ValueRow } from '@/components/1-ui/value-tree';
import { useClient, usePage } from '@/components/2-state/context';
import { useRecordedObjects } from '@/components/2-state/subject';
import { RecordingContext, useRecorded } from '@/components/2-state/use-recording';
import { menuPosition, OpenValueMenu, selectionIn } from '@/components/3-widgets/adi/value';
import { aliasesIn, VariableMarks } from '@/components/3-widgets/variable-marks';
import { Sparkline } from './sparkline';

export function FrameVariables({ view }: { view: FrameView }): ReactNode {
  const { call, ancestors, notes, step, line, variables } = view;
  const { store, capabilities } = useClient();
  const openMenu = useContext(OpenValueMenu);
  const aliases = useAliases(view);
  const charts = useCharts(view);
  const current = notes.find(({ number }) => number === step);
  const onMenu = (event: SyntheticEvent<HTMLElement>, rows: ValueTree[]): void => {
    const name = pathOf(rows);
    const isSetHere = notes.some(({ changes }) => Object.hasOwn(changes, rows[0]?.name ?? ''));
    const row = event.currentTarget.closest('li');
    openMenu?.({
      text: rows.at(-1)?.text ?? '',
      calls: isSetHere ? [...ancestors, call] : ancestors,
      variable: name ? { frame: call.frame, name, step } : undefined,
      selected: selectionIn(row?.querySelector('[data-value]') ?? null),
      ...menuPosition(event),
    });
  };
  const marksOf = (rows: ValueTree[]): ReactNode => {
    const expression = pathOf(rows);
    const chart = rows.length === 1 && charts.find(({ series }) => series.name === expression);
    const goTo = (wanted: number): void =>
      store.updateTrace({ at: { frame: call.frame, step: wanted } });
    return chart ? (
      <Sparkline {...chart} step={step} onPick={goTo} />
    ) : (
      <VariableMarks
        expression={expression}
        tree={rows.at(-1) as ValueTree}
        aliases={aliases}
        source="trace"
        canOpenTables={capabilities.liveState}
      />
    );
  };
  // A field that has a chart gets a row of its own.
  const fields = charts.flatMap(({ series: { name } }) => {
    const field = !variables.some((each) => each.name === name) && lookUp(name, variables);
    return field ? { name, text: field.text } : [];
  });
  return (
    <Section
      title={step === 0 ? 'Variables at the call' : `Variables after line ${line}`}
      className="max-h-[36%] shrink-0 border-t"
    >
      {variables.length === 0 && <Hint>None yet.</Hint>}
      <ul>
        {[...variables, ...fields].map((tree) => (
          <ValueRow
            key={tree.name}
            tree={tree}
            changed={current && Object.hasOwn(current.changes, tree.name)}
            marksOf={marksOf}
            onMenu={openMenu && onMenu}
          />
        ))}
      </ul>
    </Section>
  );
}

/** For each number that changes, its chart in the innermost loop in which it does. */
function useCharts({ call, loops }: FrameView) {
  const { value } = useRecorded('charts', {
    query: { frame: call.frame, step: loops.at(-1)?.start },
  });
  const all = value?.loops.flatMap((loop) => loop.series.map((series) => ({ loop, series }))) ?? [];
  return all.filter(
    ({ series }, at) => all.findIndex((each) => each.series.name === series.name) === at,
  );
}

/** It takes a second run to tell one object from two equal ones, so it is asked only if some are equal. */
function useAliases(view: FrameView): ReturnType<typeof aliasesIn> {
  const recording = useContext(RecordingContext)?.id ?? '';
  const isCheap = usePage(
    ({ state, picture }) => !state.recordings[recording]?.callsFirst || picture?.view === 'objects',
  );
  const isWanted = useMemo(() => isCheap && hasLookalikes(view.variables), [isCheap, view]);
  const { value, loading } = useRecordedObjects(recording, view, isWanted);
  return useMemo(
    () => aliasesIn(isWanted && !loading ? value?.objects : undefined),
    [isWanted, loading, value],
  );
}

function hasLookalikes(variables: ValueTree[]): boolean {
  const rows = [...variables];
  const seen = new Set<string>();
  for (const { text, children } of rows) {
    if (!/^([[{]|\w+\(|<\w)/.test(text) && !children) continue;
    if (seen.has(text)) return true;
    seen.add(text);
    rows.push(...(children ?? []));
  }
  return false;
}
