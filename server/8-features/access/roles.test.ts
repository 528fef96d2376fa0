import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasRole } from '@/lib/actors';
import { ROLES } from '@/lib/contract/constants';
import { clientMessage } from '@/lib/contract/protocol';
import { createApi } from '@/server/9-transport/http/api';
import { PageClient } from '@/server/testing/page-client';
import { startTestServer } from '@/server/testing/test-server';

/** The lowest role for each route. Below `/:id`, it must be a role in that session. */
const ROUTES = {
  'GET /server': 'viewer',
  'GET /puzzles': 'viewer',
  'GET /agents': 'viewer',
  'POST /credentials': 'viewer',
  'PATCH /credentials': 'viewer',
  'GET /sessions': 'host',
  'POST /sessions': 'host',
  'GET /progress/:key': 'host',
  'POST /progress/:key/cancel': 'host',
  'POST /prune': 'host',
  'POST /imports': 'host',
  'POST /puzzles': 'host',
  'GET /puzzles/:puzzle': 'host',
  'PATCH /puzzles/:puzzle': 'host',
  'DELETE /puzzles/:puzzle': 'host',
  'GET /benchmarks': 'host',
  'GET /benchmarks/instances': 'host',
  'GET /benchmarks/instance': 'host',
  'GET /classes': 'host',
  'POST /classes': 'host',
  'GET /classes/:code': 'host',
  'PATCH /classes/:code': 'host',
  'DELETE /classes/:code': 'host',
  'GET /classes/:code/csv': 'host',
  'GET /classes/:code/diffs/:session': 'host',
  'GET /classes/:code/students/:student/link': 'host',
  'DELETE /classes/:code/students/:student/hand': 'host',
  'DELETE /classes/:code/students/:student': 'host',
  'POST /sessions/:id/puzzle': 'host',
  'POST /sessions/:id/packages': 'host',
  'GET /sessions/:id/agents': 'viewer',
  'POST /sessions/:id/hints': 'controller',
  'POST /sessions/:id/check': 'controller',
  'GET /metrics': 'host',
  'GET /settings': 'host',
  'PATCH /settings': 'host',
  'POST /settings/test': 'host',
  'GET /sessions/:id': 'viewer',
  'GET /sessions/:id/events': 'viewer',
  'GET /sessions/:id/terminals/:terminal': 'viewer',
  'GET /sessions/:id/revisions/:revision': 'viewer',
  'GET /sessions/:id/revisions/:revision/file': 'viewer',
  'GET /sessions/:id/revisions/:revision/changes': 'viewer',
  'GET /sessions/:id/revisions/:revision/manifest': 'viewer',
  'GET /sessions/:id/revisions/:revision/bytes': 'viewer',
  'GET /sessions/:id/revisions/:revision/search': 'viewer',
  'GET /sessions/:id/revisions/:revision/definitions': 'viewer',
  'GET /sessions/:id/revisions/:revision/references': 'viewer',
  'GET /sessions/:id/library': 'viewer',
  'GET /sessions/:id/look': 'viewer',
  'GET /sessions/:id/recordings/:recording/look': 'viewer',
  'GET /sessions/:id/recordings/:recording/objects': 'viewer',
  'GET /sessions/:id/recordings/:recording/charts': 'viewer',
  'GET /sessions/:id/recordings/:recording/timeline': 'viewer',
  'GET /sessions/:id/head': 'viewer',
  'POST /sessions/:id/files': 'controller',
  'GET /sessions/:id/recordings/:recording/functions': 'viewer',
  'GET /sessions/:id/recordings/:recording/suspects': 'viewer',
  'GET /sessions/:id/recordings/:recording/calls': 'viewer',
  'GET /sessions/:id/recordings/:recording/frame': 'viewer',
  'GET /sessions/:id/recordings/:recording/threads': 'viewer',
  'GET /sessions/:id/recordings/:recording/file': 'viewer',
  'GET /sessions/:id/forks': 'viewer',
  'GET /sessions/:id/export': 'viewer',
  'GET /sessions/:id/links': 'viewer',
  'GET /sessions/:id/runs/:run': 'viewer',
  'GET /sessions/:id/comparisons/:step{[0-9]+}': 'viewer',
  'GET /sessions/:id/activities': 'viewer',
  'POST /sessions/:id/activities/:activity/cancel': 'controller',
  'POST /sessions/:id/actions': 'controller',
  'POST /sessions/:id/messages': 'controller',
  'POST /sessions/:id/fork': 'controller',
  'POST /sessions/:id/rewind': 'controller',
  'POST /sessions/:id/comparisons': 'controller',
  'POST /sessions/:id/runs': 'controller',
  'POST /sessions/:id/runs/:run/stop': 'controller',
  'POST /sessions/:id/runs/:run/take-over': 'controller',
  'POST /sessions/:id/attachments': 'controller',
  'POST /sessions/:id/mcp': 'controller',
  'GET /sessions/:id/mcp': 'viewer',
  'DELETE /sessions/:id/mcp': 'controller',
  'POST /sessions/:id/runs/:run/pause': 'controller',
  'POST /sessions/:id/runs/:run/resume': 'controller',
  'PUT /sessions/:id/agent-breakpoints': 'controller',
  'GET /sessions/:id/people': 'owner',
  'DELETE /sessions/:id/people/:person': 'owner',
  'PATCH /sessions/:id/links': 'owner',
  'POST /sessions/:id/links/:link{control|view}': 'owner',
  'DELETE /sessions/:id/links/:link{control|view}': 'owner',
  'DELETE /sessions/:id': 'owner',
};

const OPEN_ROUTES = [
  'GET /health',
  'GET /tools',
  'GET /openapi.json',
  'GET /join/:code',
  'POST /join/:code',
];
const STUDENT_ROUTES = [
  'GET /student',
  'PUT /student/hand',
  'POST /student/puzzles/:puzzle',
  'POST /student/sessions/:session',
];

const ATTACHED_ROUTES = [
  'POST end',
  'POST calls',
  'POST results',
  'POST snapshots',
  'GET snapshots',
].map((route) => route.replace(' ', ' /attached/:token/'));

const view = { sidePane: 'tests', terminal: 'pdb', trace: { mode: 'calls' } };
const MESSAGES = {
  'watch-terminal': ['viewer', { terminal: 'pdb' }],
  'terminal-ack': ['viewer', { terminal: 'pdb', offset: 0 }],
  'open-draft': ['viewer', { path: 'main.py' }],
  follow: ['viewer', { id: 'someone' }],
  action: ['controller', { tool: 'listdir', args: {} }],
  'open-shell': ['controller', {}],
  keys: ['controller', { terminal: 'pdb', text: 'x' }],
  resize: ['controller', { terminal: 'pdb', cols: 20, rows: 5 }],
  keyboard: ['controller', { terminal: 'pdb', move: 'take' }],
  look: ['controller', { view }],
  cursor: ['controller', { cursor: null }],
  'draft-update': ['controller', { path: 'main.py', update: Buffer.from([0, 0]) }],
  save: ['controller', {}],
};

let server, other;
beforeAll(async () => {
  server = await startTestServer();
  other = await server.host.program('');
});
afterAll(() => server.dispose());

async function withSession(work) {
  const session = await server.host.program('n = 1\n');
  try {
    await work(session);
  } finally {
    await server.host.request('DELETE', session.path);
  }
}

test('the tables have every route and every socket message', () => {
  const routes = createApi({}).routes.filter(({ method }) => method !== 'ALL');
  const served = new Set(routes.map(({ method, path }) => `${method} ${path.replace('/api', '')}`));
  expect([...served].sort()).toEqual(
    [...OPEN_ROUTES, ...STUDENT_ROUTES, ...ATTACHED_ROUTES, ...Object.keys(ROUTES)].sort(),
  );
  expect(clientMessage.options.map(({ shape }) => shape.type.value).sort()).toEqual(
    Object.keys(MESSAGES).sort(),
  );
});

test.each(Object.entries(ROUTES))('%s needs the role %s', (route, needed) =>
  withSession(async ({ links }) => {
    const [method, pattern] = route.split(' ');
    const path = pattern
      .replace(':id', links.id)
      .replace(/:\w+\{(\w+)\|[^}]*\}/, '$1')
      .replaceAll(/:\w+(\{[^}]*\})?/g, '1');
    // A body that no route takes, so that one which is let in does as little as it can.
    const status = async (token) =>
      (await server.host.as(token).request(method, path, method === 'GET' ? undefined : '[]'))
        .status;
    expect([await status(undefined), await status('guess')]).toEqual([401, 401]);
    if (needed === 'host' || pattern.includes(':id'))
      expect([await status(other.links.token), await status(other.links.ownerToken)]).toEqual([
        403, 403,
      ]);

    const tokens = {
      viewer: links.viewToken,
      controller: links.token,
      owner: links.ownerToken,
      host: server.hostKey,
    };
    for (const role of ROLES.filter((each) => !hasRole(each, needed))) {
      const { token } = await server.host
        .as(tokens[role])
        .call('POST', '/credentials', { name: 'Ada' });
      expect([await status(tokens[role]), await status(token)], role).toEqual([403, 403]);
    }
    expect([200, 204, 400, 404, 405, 406]).toContain(await status(tokens[needed]));
  }),
);

test.each(STUDENT_ROUTES)("%s takes no token but a student's", async (route) => {
  for (const token of [undefined, other.links.viewToken, other.links.ownerToken])
    expect((await server.host.as(token).request(...route.split(' '))).status).toBe(401);
});

test.each(ATTACHED_ROUTES)("%s takes no token but an attachment's", async (route) => {
  for (const token of [other.links.ownerToken, server.hostKey])
    expect((await server.host.request(...route.replace(':token', token).split(' '))).status).toBe(
      401,
    );
});

describe('the socket', () => {
  test.each([
    ['no token', () => '', 'needs a token'],
    ['a guess', () => 'guess', 'not valid'],
    ["another session's token", () => other.links.ownerToken, 'another session'],
  ])('takes no message with %s', (_, token, cause) =>
    withSession(async (session) => {
      const page = new PageClient(server.url, session.links.id, token());
      const refused = expect(page.connect()).rejects.toThrow(cause);
      for (const [type, [, fields]] of Object.entries(MESSAGES))
        page.send({ type, ...fields }).catch(() => {});
      await refused;
      expect(page.messages).toEqual([]);
      expect(await session.events()).toHaveLength(1);
    }),
  );

  test.each(Object.entries(MESSAGES))('%s', (type, [needed, fields]) =>
    withSession(async (session) => {
      const viewer = await PageClient.join(session, 'Vic', session.links.viewToken);
      const controller = await PageClient.join(session);
      await controller.openDraft('main.py');
      const { error } = await viewer.send({ type, ...fields });
      expect(error).toEqual(
        needed === 'viewer' ? undefined : expect.stringContaining('can only watch'),
      );
      expect(await controller.send({ type, ...fields })).not.toHaveProperty('error');
    }),
  );
});
