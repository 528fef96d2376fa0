import type { Extension } from '@codemirror/state';
import { isNotebook, isPython } from '@/lib/notebooks';
import type { PageClient } from '@/components/2-state/page-client';
import { activeEditor } from './active-editor';
import { notebookCells } from './cells';
import { commentMarks } from './comment-marks';
import { clickToDefinition } from './go-to';
import { valueOnHover } from './hover';
import { recordedMarks } from './recorded-marks';

/** What helps to read a session's file, whether or not it can be edited. */
export function readingAids(client: PageClient, path: string): Extension {
  return [
    activeEditor(path),
    recordedMarks,
    commentMarks,
    isPython(path) ? [valueOnHover(client, path), clickToDefinition(client)] : [],
    isNotebook(path) ? notebookCells : [],
  ];
}
