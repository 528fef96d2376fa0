import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasRole } from '@/lib/actors';
import { ROLES } from '@/lib/contract/constants';
import { clientMessage } from '@/lib/contract/protocol';
import { createApi } from '@/server/9-transport/http/api';
import { PageClient } from '@/server/testing/page-client';
import { startTestServer } from '@/server/testing/test-server';

/**
 * The lowest role for each route. Below `/:id`, it must be a role in that session. `account` there is
 * the one that owns it, and a `teacher` or an `assistant` is one of the class in the path.
 */
const ROUTES = {
  'GET /server': 'viewer',
  'GET /puzzles': 'viewer',
  'GET /agents': 'viewer',
  'POST /credentials': 'viewer',
  'PATCH /credentials': 'viewer',
  'GET /sessions': 'account',
  'POST /sessions': 'account',
  'GET /progress/:key': 'account',
  'POST /progress/:key/cancel': 'account',
  'POST /prune': 'host',
  'POST /imports': 'account',
  'POST /puzzles': 'account',
  'GET /puzzles/:puzzle': 'account',
  'PATCH /puzzles/:puzzle': 'account',
  'DELETE /puzzles/:puzzle': 'account',
  'GET /benchmarks': 'account',
  'GET /benchmarks/instances': 'account',
  'GET /benchmarks/instance': 'account',
  'GET /classes': 'account',
  'POST /classes': 'account',
  'GET /classes/:code': 'assistant',
  'PATCH /classes/:code': 'teacher',
  'DELETE /classes/:code': 'teacher',
  'GET /classes/:code/csv': 'teacher',
  'GET /classes/:code/diffs/:session': 'assistant',
  'GET /classes/:code/students/:student/link': 'teacher',
  'DELETE /classes/:code/students/:student/hand': 'assistant',
  'DELETE /classes/:code/students/:student': 'teacher',
  'POST /sessions/:id/puzzle': 'account',
  'POST /sessions/:id/packages': 'account',
  'GET /sessions/:id/agents': 'viewer',
  'POST /sessions/:id/hints': 'controller',
  'POST /sessions/:id/check': 'controller',
  'GET /metrics': 'host',
  'GET /accounts': 'host',
  'POST /accounts': 'host',
  'POST /accounts/invitations': 'host',
  'PATCH /accounts/:account': 'host',
  'POST /accounts/:account/invitations': 'host',
  'DELETE /accounts/:account': 'host',
  'GET /audit': 'host',
  'GET /account': 'account',
  'DELETE /account': 'account',
  'POST /account/tokens': 'account',
  'DELETE /account/tokens/:token': 'account',
  'POST /account/invitations': 'account',
  'POST /account/shared': 'account',
  'POST /account/sign-out': 'account',
  'GET /account/export': 'account',
  'POST /classes/:code/staff': 'teacher',
  'DELETE /classes/:code/staff/:account': 'teacher',
  'GET /settings': 'account',
  'PATCH /settings': 'account',
  'POST /settings/test': 'account',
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
  'POST /sessions/:id/sandbox': 'controller',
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
  'GET /ready',
  'GET /tools',
  'GET /openapi.json',
  'GET /join/:code',
  'POST /join/:code',
  'GET /sign-in',
  'POST /sign-in/start',
  'POST /sign-in/finish',
  'POST /sign-in/invitation',
];
const STUDENT_ROUTES = [
  'GET /student',
  'DELETE /student',
  'GET /student/export',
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
  server = await startTestServer(
    { allowUnsandboxed: true },
    { SIDESTEP_FAILURES_PER_MINUTE: '9999' },
  );
  other = await server.host.program('');
});
afterAll(() => server.dispose());

async function withSession(work, owner = server.host) {
  const session = await owner.program('n = 1\n');
  try {
    await work(session);
  } finally {
    await server.host.request('DELETE', session.path);
  }
}

/** An account's class, with a student's session, and a token for each kind of person around it. */
async function withClass(work) {
  const [owner, teacher, assistant, stranger] = await Promise.all(
    ['Owner', 'Teacher', 'Assistant', 'Stranger'].map((name) => server.host.account(name)),
  );
  const puzzle = (await owner.call('GET', '/puzzles')).puzzles[0].id;
  const { code } = await owner.call('POST', '/classes', {
    title: 'Lab',
    puzzles: [puzzle],
    size: 0,
  });
  for (const [role, { id }] of Object.entries({ teacher, assistant }))
    await owner.call('POST', `/classes/${code}/staff`, { who: id, role });
  const student = owner.as((await owner.call('POST', `/join/${code}`, { name: 'Sam' })).token);
  const open = () => student.call('POST', `/student/puzzles/${puzzle}`);
  try {
    await work({ owner, teacher, assistant, stranger, student, code, open });
  } finally {
    await server.host.request('DELETE', `/classes/${code}`);
  }
}

const LET_IN = [200, 201, 204, 400, 404, 405, 406];

/** With a body that no route takes, so that one which is let in does as little as it can. */
async function statusOf(route, token, { id = '1', code = '1' }) {
  const [method, pattern] = route.split(' ');
  const path = pattern
    .replace(':id', id)
    .replace(':code', code)
    .replace(/:\w+\{(\w+)\|[^}]*\}/, '$1')
    .replaceAll(/:\w+(\{[^}]*\})?/g, '1');
  const body = method === 'GET' ? undefined : '[]';
  return (await server.host.as(token).request(method, path, body)).status;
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
    const status = (token) => statusOf(route, token, links);
    const least = ROLES.includes(needed) ? needed : 'host';
    expect([await status(undefined), await status('guess')]).toEqual([401, 401]);
    if (least === 'host' || route.includes(':id'))
      expect([await status(other.links.token), await status(other.links.ownerToken)]).toEqual([
        403, 403,
      ]);

    const tokens = {
      viewer: links.viewToken,
      controller: links.token,
      owner: links.ownerToken,
      host: server.hostKey,
    };
    for (const role of ROLES.filter((each) => !hasRole(each, least))) {
      const { token } = await server.host
        .as(tokens[role])
        .call('POST', '/credentials', { name: 'Ada' });
      expect([await status(tokens[role]), await status(token)], role).toEqual([403, 403]);
    }
    expect(LET_IN).toContain(await status(tokens[least]));
  }),
);

describe('accounts', () => {
  const routesWith = (part) =>
    Object.entries(ROUTES)
      .filter(([route]) => part.test(route))
      // Last, since they end what the others need.
      .sort(([a], [b]) => Number(ENDINGS.includes(a)) - Number(ENDINGS.includes(b)));
  const ENDINGS = ['DELETE /sessions/:id', 'DELETE /classes/:code'];

  /** Each person is given with the `needed` roles that they meet, and the strongest comes last. */
  async function expectEach(routes, names, people) {
    for (const [route, needed] of routes)
      for (const [name, { token }, meets] of people) {
        const status = await statusOf(route, token, names);
        if (meets.includes(needed)) expect(LET_IN, `${name}: ${route}`).toContain(status);
        else expect(status, `${name}: ${route}`).toBe(403);
      }
  }
  const IN_CHARGE = ['viewer', 'controller', 'owner', 'account'];

  test('outside a session, one has its own routes and none of the host’s', async () => {
    for (const [route, needed] of routesWith(/^(?!.*\/(:id|:code))/)) {
      const account = await server.host.account('Ada');
      await expectEach([[route, needed]], {}, [['An account', account, ['viewer', 'account']]]);
    }
  });

  test('in a session, one is its owner, or has the role of the link that it came by', async () => {
    const [owner, stranger, viewer, controller] = await Promise.all(
      ['Owner', 'Stranger', 'Viewer', 'Controller'].map((name) => server.host.account(name)),
    );
    await withSession(async ({ links }) => {
      await viewer.call('POST', '/account/shared', { token: links.viewToken });
      await controller.call('POST', '/account/shared', { token: links.token });
      // Revoking a link would take a place away, so the owner has a turn of their own.
      await expectEach(routesWith(/:id/), links, [
        ['A stranger', stranger, []],
        ['A viewer', viewer, ['viewer']],
        ['A controller', controller, ['viewer', 'controller']],
      ]);
      await expectEach(routesWith(/:id/), other.links, [["In the host's", owner, []]]);
      await expectEach(routesWith(/:id/), links, [['The owner', owner, IN_CHARGE]]);
    }, owner);
  });

  test("in a student's session, only the class's staff have a place", () =>
    withClass(async ({ owner, teacher, assistant, stranger, open }) => {
      await expectEach(routesWith(/:id/), await open(), [
        ['A stranger', stranger, []],
        ['An assistant', assistant, ['viewer', 'controller']],
        ['A co-teacher', teacher, IN_CHARGE],
      ]);
      await expectEach(routesWith(/:id/), await open(), [['The owner', owner, IN_CHARGE]]);
    }));

  test("a class's routes are its staff's", () =>
    withClass(async ({ owner, teacher, assistant, stranger, student, code }) => {
      const routes = routesWith(/:code/);
      for (const [route] of routes)
        expect(await statusOf(route, student.token, { code })).toBe(401);
      await expectEach(routes.slice(0, -1), { code }, [
        ['A co-teacher', teacher, ['assistant', 'teacher']],
      ]);
      await expectEach(routes.slice(-1), { code }, [['A co-teacher', teacher, []]]);
      await expectEach(routes, { code }, [
        ['A stranger', stranger, []],
        ['An assistant', assistant, ['assistant']],
        ['The owner', owner, ['assistant', 'teacher']],
      ]);
    }));

  test('the socket takes each message from those who may send it', () =>
    withClass(({ owner, teacher, assistant, stranger, open }) =>
      withSession(async ({ links }) => {
        const connect = async ({ token }, { id }) => {
          const page = new PageClient(server.url, id, token);
          return page.connect().then(() => page);
        };
        const ofStudent = await open();
        for (const session of [links, ofStudent])
          await expect(connect(stranger, session)).rejects.toThrow('not yours');
        await stranger.call('POST', '/account/shared', { token: links.viewToken });
        await teacher.call('POST', '/account/shared', { token: links.token });
        for (const [person, session, role] of [
          [stranger, links, 'viewer'],
          [teacher, links, 'controller'],
          [owner, links, 'owner'],
          [assistant, ofStudent, 'controller'],
          [teacher, ofStudent, 'owner'],
        ]) {
          const page = await connect(person, session);
          const { entries } = (await server.host.at(session).as(server.hostKey).act('listdir'))
            .data;
          await page.openDraft(entries[0]);
          await page.send({ type: 'keyboard', terminal: 'pdb', move: 'take' });
          expect(page.last('welcome').role).toBe(role);
          for (const [type, [needed, fields]] of Object.entries(MESSAGES)) {
            const { error } = await page.send({
              type,
              ...fields,
              ...(fields.path && { path: entries[0] }),
            });
            expect(error, `${role}: ${type}`).toEqual(
              hasRole(role, needed) ? undefined : expect.stringContaining('can only watch'),
            );
          }
        }
      }, owner),
    ));
});

test.each(STUDENT_ROUTES)("%s takes no token but a student's", async (route) => {
  const { token: ofAccount } = await server.host.account('Ada');
  for (const token of [undefined, other.links.viewToken, other.links.ownerToken, ofAccount])
    expect((await server.host.as(token).request(...route.split(' '))).status).toBe(401);
});

test.each(ATTACHED_ROUTES)("%s takes no token but an attachment's", async (route) => {
  const { token: ofAccount } = await server.host.account('Ada');
  for (const token of [other.links.ownerToken, server.hostKey, ofAccount])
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
