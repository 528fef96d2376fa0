import type { StateEffectType } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useEffect, useEffectEvent } from 'react';
import { describeEffects } from '@/lib/adi/render';
import { positionOf } from '@/lib/debugger';
import { lineMap } from '@/lib/files/lines';
import { pathSince } from '@/lib/files/renames';
import { shorten } from '@/lib/text';
import { heatLevel } from '@/components/1-ui/heat';
import { useClient, usePage } from '@/components/2-state/context';
import type { PageClient } from '@/components/2-state/page-client';
import { fetchFile } from '@/components/2-state/session-queries';
import { useMessages } from '@/components/3-widgets/pins';
import { setComments } from './comment-marks';
import { setMarks, type Marks } from './marks';
import { setRecordedMarks, type RecordedMarks } from './recorded-marks';

const VALUES_CHARS = 60;

/** A file outside the workspace has no revisions, so it is as the editor has it. */
async function textOf(
  client: PageClient,
  revision: string,
  path: string,
  view?: EditorView,
): Promise<string> {
  const file = path.startsWith('/')
    ? undefined
    : await fetchFile(client, revision, path).catch(() => undefined);
  return file?.text ?? view?.state.doc.toString() ?? '';
}

/** For an effect: sets the marks once they are ready, unless the effect was cleaned up by then. */
function setWhenReady<T>(
  view: EditorView,
  setter: StateEffectType<T>,
  marks: Promise<T>,
): () => void {
  let isWanted = true;
  void marks.then((ready) => isWanted && view.dispatch({ effects: setter.of(ready) }));
  return () => void (isWanted = false);
}

/** Keeps an editor's marks, selection and scroll position in step with the page's state. */
export function useMarks(view: EditorView | undefined, path: string): void {
  useDebugMarks(view, path);
  useRecordedMarks(view, path);
  useCommentMarks(view, path);
  useScrollToPlace(view, path);
  useResumeTyping(view, path);
  useReportViewport(view, path);
}

function useDebugMarks(view: EditorView | undefined, path: string): void {
  const client = useClient();
  const revision = usePage(({ state }) => state.revision);
  const breakpoints = usePage(({ state }) => state.breakpoints);
  const now = usePage(({ state }) => state.debugger);
  useEffect(() => {
    const load = async (): Promise<Marks> => {
      const position = positionOf(now);
      const page = client.store.getState();
      const { events } = page.past ?? page;
      const isHere =
        now.state === 'paused' &&
        position &&
        pathSince(now.revision, position.file, events) === path;
      return {
        breakpoints: {
          source: await textOf(client, revision, path, view),
          list: breakpoints.filter((each) => each.path === path),
        },
        current: isHere
          ? {
              source: await textOf(client, now.revision, position.file, view),
              line: position.line,
              failed: now.stop.reason === 'post-mortem',
            }
          : undefined,
      };
    };
    return view && setWhenReady(view, setMarks, load());
  }, [client, view, path, revision, breakpoints, now]);
}

function useRecordedMarks(view: EditorView | undefined, path: string): void {
  const client = useClient();
  const traced = usePage((page) =>
    page.sidePane === 'trace' && page.tracedFrame?.file === path ? page.tracedFrame : undefined,
  );
  const heat = usePage((page) => page.heat);
  useEffect(() => {
    const load = async (): Promise<RecordedMarks> => {
      const notes =
        traced?.notes.map((step) => ({
          line: step.line,
          text: shorten(describeEffects(step).join('; '), VALUES_CHARS),
        })) ?? [];
      return {
        values: traced && {
          source: await textOf(client, traced.revision, path, view),
          current: traced.line,
          lines: notes.filter(({ text }) => text),
        },
        heat: heat && {
          source: await textOf(client, heat.revision, path, view),
          lines: heat.suspects
            .filter(({ file }) => file === path)
            .map(({ line, score }) => ({ line, level: heatLevel(score) })),
        },
      };
    };
    return view && setWhenReady(view, setRecordedMarks, load());
  }, [client, view, path, traced, heat]);
}

function useCommentMarks(view: EditorView | undefined, path: string): void {
  const client = useClient();
  const revision = usePage(({ state }) => state.revision);
  const messages = useMessages();
  const count = messages.length;
  const draw = useEffectEvent(async (editor: EditorView): Promise<void> => {
    const pinned = messages.flatMap(({ pin, actor, text }) =>
      pin && 'path' in pin && pin.path === path ? { ...pin, actor, text } : [],
    );
    const sources = await Promise.all(
      pinned.map((each) => textOf(client, each.revision, path, editor)),
    );
    const now = editor.state.doc.toString();
    const comments = pinned.flatMap((comment, at) => {
      const line = lineMap(sources[at] ?? now, now)(comment.line);
      return line ? { ...comment, line } : [];
    });
    editor.dispatch({ effects: setComments.of(comments) });
  });
  useEffect(() => void (view && draw(view)), [view, revision, count]);
}

function useReportViewport(view: EditorView | undefined, path: string): void {
  const { store } = useClient();
  useEffect(() => {
    if (!view) return;
    const { scrollDOM } = view;
    const tell = (): void => {
      const { from } = view.lineBlockAtHeight(scrollDOM.scrollTop + scrollDOM.clientHeight / 2);
      store.setViewport({ path, line: view.state.doc.lineAt(from).number });
    };
    tell();
    scrollDOM.addEventListener('scroll', tell);
    return () => scrollDOM.removeEventListener('scroll', tell);
  }, [store, view, path]);
}

function useResumeTyping(view: EditorView | undefined, path: string): void {
  const selection = usePage(({ place }) => (place?.path === path ? place.selection : undefined));
  useEffect(() => {
    if (!view || !selection) return;
    const within = (offset: number): number => Math.min(offset, view.state.doc.length);
    view.dispatch({
      selection: { anchor: within(selection.anchor), head: within(selection.head) },
      scrollIntoView: true,
    });
    view.focus();
  }, [view, selection]);
}

function useScrollToPlace(view: EditorView | undefined, path: string): void {
  const client = useClient();
  const place = usePage((page) => page.place);
  useEffect(() => {
    const line = place?.path === path ? place.line : undefined;
    if (!view || !line) return;
    let isWanted = true;
    const revision = place?.revision ?? client.store.getState().state.revision;
    void textOf(client, revision, path, view).then((source) => {
      if (!isWanted) return;
      const { doc } = view.state;
      const mapped = lineMap(source, doc.toString())(line) ?? doc.lines;
      const { from, to } = doc.line(Math.min(mapped, doc.lines));
      const { column, marked } = place ?? {};
      const [anchor = from, head] = (marked ?? [column ?? 0]).map((at) => Math.min(from + at, to));
      const { top, bottom } = view.lineBlockAt(from);
      const { scrollTop, clientHeight } = view.scrollDOM;
      const isInView =
        !place?.isCentred && top >= scrollTop && bottom + 40 <= scrollTop + clientHeight;
      // Someone who is typing keeps their cursor.
      view.dispatch({
        selection: view.hasFocus && column === undefined ? undefined : { anchor, head },
        effects: isInView ? [] : EditorView.scrollIntoView(from, { y: 'center' }),
      });
      if (column !== undefined) view.focus();
    });
    return () => void (isWanted = false);
  }, [client, view, path, place]);
}
