import { z } from 'zod';
import { serverInfo } from '../protocol';
import {
  agentChoices,
  connectionTest,
  settingsChange,
  settingsSave,
  settingsView,
} from '../settings';
import { UNLISTED, withCommon, type RouteTable } from './route';

const toolSpec = z.object({
  name: z.string(),
  description: z.string(),
  schema: z.custom<object>().meta({ type: 'object', description: 'A JSON Schema' }),
});

export const SERVER_ROUTES = {
  'GET /health': { summary: 'Whether sessions can start', access: 'anyone', answer: serverInfo },
  'GET /ready': {
    summary: 'Whether a load balancer should send requests to this server',
    access: 'anyone',
    answer: serverInfo,
  },
  'GET /tools': {
    summary: 'The tools, with their arguments',
    access: 'anyone',
    answer: z.object({ tools: z.array(toolSpec) }),
  },
  'GET /openapi.json': {
    summary: 'The OpenAPI description',
    access: 'anyone',
    answer: 'raw',
    isUnlisted: true,
  },
  'GET /metrics': { summary: 'Metrics, for Prometheus', access: 'host', answer: 'raw' },
  'GET /server': {
    summary: 'Its version and its kind of sandbox',
    access: 'viewer',
    answer: serverInfo,
    isUnlisted: true,
  },
} satisfies RouteTable;

export const SETTINGS_ROUTES = withCommon(UNLISTED, {
  'GET /agents': {
    summary: 'The models and strategies that the caller may choose',
    access: 'viewer',
    answer: agentChoices,
  },
  'GET /settings': { summary: "The agent's settings", access: 'account', answer: settingsView },
  'PATCH /settings': {
    summary: 'Change them',
    access: 'account',
    body: settingsSave,
    answer: settingsView,
  },
  'POST /settings/test': {
    summary: 'Try a model, with settings that are not saved yet',
    access: 'account',
    body: settingsChange.extend({ model: z.string() }),
    answer: connectionTest,
  },
}) satisfies RouteTable;
