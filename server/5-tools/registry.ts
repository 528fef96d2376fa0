import { adiTool } from './adi';
import { breakpointTool } from './breakpoint';
import { configureTool } from './configure';
import { evalTool } from './eval';
import { grepTool } from './grep';
import { listdirTool } from './listdir';
import { objectsTool } from './objects';
import { offeredSchema } from './offered-schema';
import { pdbTool } from './pdb';
import { removeTool } from './remove';
import { renameTool } from './rename';
import { requestTool } from './request';
import { resetTool } from './reset';
import { rewriteTool } from './rewrite';
import { shellTool } from './shell';
import type { Tool, ToolGroup, ToolSpec } from './tool';
import { tryTool } from './try';
import { undoTool } from './undo';
import { viewTool } from './view';
import { watchTool } from './watch';

const tools: Tool[] = [
  evalTool,
  viewTool,
  listdirTool,
  grepTool,
  rewriteTool,
  tryTool,
  undoTool,
  resetTool,
  shellTool,
  pdbTool,
  adiTool,
  breakpointTool,
  watchTool,
  removeTool,
  renameTool,
  configureTool,
  objectsTool,
  requestTool,
];

export const TOOLS: ReadonlyMap<string, Tool> = new Map(tools.map((tool) => [tool.name, tool]));

const SPECS: ToolSpec[] = tools.map(({ name, description, args }) => ({
  name,
  description,
  schema: offeredSchema(args),
}));

/** The names of the groups' tools, group by group. */
export function toolsIn(...groups: ToolGroup[]): string[] {
  return groups.flatMap((group) =>
    tools.flatMap((tool) => (tool.group === group ? tool.name : [])),
  );
}

export function specsOf(names: string[]): ToolSpec[] {
  return SPECS.filter(({ name }) => names.includes(name));
}
