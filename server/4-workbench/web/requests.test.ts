import { describe, expect, test } from 'vitest';
import { py, SANDBOXES } from '@/server/testing/environment';
import { PROJECTS, WITH_PACKAGES } from '@/server/testing/projects';
import { useServer } from '@/server/testing/test-server';

const COUNTER = py`
  from http.server import BaseHTTPRequestHandler, HTTPServer
  visits = []

  def greet(path):
      visits.append(path)
      return "visit %d" % len(visits)

  class Handler(BaseHTTPRequestHandler):
      def do_GET(self):
          body = greet(self.path) + " " + str(self.headers.get("Cookie"))
          self.send_response(200)
          self.send_header("Set-Cookie", "user=ada; Path=/")
          self.end_headers()
          self.wfile.write(body.encode())

  HTTPServer(("", 0), Handler).serve_forever()
`;

describe.each(SANDBOXES)('requests on %s', (_, flags) => {
  const server = useServer(flags);

  /** The answer is a step, however long it takes. */
  async function answerNumber(session, count) {
    await expect.poll(() => session.events('response')).toHaveLength(count);
    return (await session.events('response')).at(-1);
  }

  test('start the program, keep its cookies, stop at breakpoints and are traced alone', async () => {
    const session = await server.host.program(COUNTER);
    await session.act('request', { path: '/first' });
    expect(await answerNumber(session, 1)).toMatchObject({ status: 200, body: 'visit 1 None' });

    await session.act('breakpoint', { path: 'main.py', line: 6 });
    await session.act('request', { path: '/caf é?x=1' });
    await expect.poll(() => session.debuggerState()).toMatchObject({ state: 'paused' });
    expect((await session.pdb('p path')).text).toContain('/caf%20%C3%A9?x=1');
    await session.pdb('continue');
    const { step, body } = await answerNumber(session, 2);
    expect(body).toBe('visit 2 user=ada');

    expect((await session.adi(`record --request ${step}`)).ok).toBe(true);
    expect((await session.adi('step-into greet#1')).text).toContain("'visit 2'");
    expect((await session.adi('step-into greet#2')).ok).toBe(false);
  });
});

describe('a request', () => {
  const server = useServer();

  test.each([
    [{ path: 'http://elsewhere.test/' }, 'goes to the program alone'],
    [{ path: '/', headers: ['X-One: 1\r\nX-Two: 2'] }, 'is no header'],
    [{ path: '/', port: 1 }, 'and not on 1'],
  ])('%j is refused', async (args, cause) => {
    const session = await server.host.program(COUNTER);
    const { ok, text } = await session.act('request', args);
    expect([ok, text]).toEqual([false, expect.stringContaining(cause)]);
  });

  test('to a program that is no server says so, with its output', async () => {
    const session = await server.host.program('print("just a script")');
    const { text } = await session.act('request', { path: '/' });
    expect(text).toMatch(/ended without listening on a port.*just a script/s);
  });

  test('a run of a server can end as soon as it listens', async () => {
    const session = await server.host.program(COUNTER);
    const { ok, data } = await session.act('eval', { untilListening: true });
    expect([ok, data.isServer, data.solved]).toEqual([true, true, false]);
  });
});

describe.runIf(PROJECTS).each(WITH_PACKAGES)('frameworks on %s', (_, flags) => {
  const server = useServer(flags);
  const FLASK = py`
    from flask import Flask, request
    app = Flask(__name__)

    @app.post("/half")
    def half():
        return {"half": 1 / request.json["n"]}

    app.run(port=18731, debug=True)
  `;
  const DJANGO = py`
    import json, sys
    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.http import JsonResponse
    def half(request):
        return JsonResponse({"half": 1 / json.loads(request.body)["n"]})

    settings.configure(DEBUG=True, SECRET_KEY="k", ROOT_URLCONF=__name__)
    from django.urls import path
    urlpatterns = [path("half", half)]
    execute_from_command_line(["main.py", "runserver", "18732"])
  `;

  test.each([
    ['Flask', FLASK],
    ['Django', DJANGO],
  ])('%s with its reloader stops in a view, and a failed request is traced', async (_, app) => {
    const session = await server.host.program(app);
    await session.act('breakpoint', { path: 'main.py', line: 6 });
    await session.act('request', { path: '/half', body: '{"n": 0}' });
    await expect
      .poll(() => session.debuggerState(), { timeout: 60_000 })
      .toMatchObject({ state: 'paused' });
    await session.pdb('continue');
    await expect.poll(() => session.events('response')).toMatchObject([{ status: 500 }]);
    const [{ step }] = await session.events('response');
    const { text } = await session.adi(`record --request ${step}`, 'step-into half#1');
    expect(text).toContain('ZeroDivisionError');
  });
});
