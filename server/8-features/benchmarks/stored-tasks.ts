import { Refusal } from '@/lib/refusal';
import { TASKS_FOLDER, type Documents } from '@/server/2-store/documents';
import { hashOf } from '@/server/2-store/revision';
import { TASK_KINDS } from './kinds';
import type { Row, Task, TaskKind } from './kinds/kind';

/**
 * The rows that sessions were opened from, each in a file named by its hash. A session holds only
 * that name, so no event or export has the fix, and its check outlives the data set.
 */
export class StoredTasks {
  constructor(private readonly documents: Documents) {}

  async add(kind: TaskKind, whole: Row): Promise<string> {
    const row = Object.fromEntries(kind.taskFields.map((field) => [field, whole[field]]));
    const json = JSON.stringify({ kind: kind.name, row });
    const id = hashOf(json);
    if (!(await this.has(id))) await this.documents.write(nameOf(id), Buffer.from(json));
    return id;
  }

  async has(id: string): Promise<boolean> {
    return (await this.documents.read(nameOf(id))) !== undefined;
  }

  async get(id: string): Promise<Task> {
    const content = await this.documents.read(nameOf(id));
    const stored = content && (JSON.parse(content.toString()) as { kind: string; row: Row });
    const kind = TASK_KINDS.find(({ name }) => name === stored?.kind);
    if (stored && kind) return kind.task(stored.row);
    throw new Refusal(
      "This server does not have this task's check, which no export holds. It will once the host has opened the same task here.",
    );
  }
}

function nameOf(id: string): string {
  return `${TASKS_FOLDER}/${id}.json`;
}
