import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Docker from 'dockerode';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BACKENDS, py, temporaryFolder } from '@/server/testing/environment';
import { KUBECONFIG } from '@/server/testing/kubernetes';
import { PageClient } from '@/server/testing/page-client';
import { useServer } from '@/server/testing/test-server';
import { BACKEND_KINDS } from './backends';
import { loadRuntime, STREAM_MARKER } from './runtime-bundle';
import { Sandbox } from './sandbox';

const SECRET = 'planted-by-the-test';
beforeAll(() => void vi.stubEnv('OPENAI_API_KEY', SECRET));
afterAll(() => void vi.unstubAllEnvs());

for (const { name: sandbox, isolation } of BACKEND_KINDS) {
  describe.runIf(sandbox === 'kubernetes' ? KUBECONFIG : BACKENDS.includes(sandbox))(
    `the ${sandbox} back end`,
    () => {
      const server = useServer({ sandbox });
      const output = async (code) =>
        (await (await server.host.program(code)).act('eval')).data.output;
      const isolates = isolation !== 'none';

      test('is the one that /api/health names', async () => {
        expect((await server.host.as(undefined).call('GET', '/health')).sandbox).toBe(sandbox);
      });

      test('runs pdb on a real terminal, and Ctrl-C reaches it', async () => {
        const session = await server.host.program(
          'import os\nprint("tty", os.isatty(0), os.isatty(1))\nwhile True:\n    pass\n',
        );
        const page = await PageClient.join(session);
        await page.type('continue\r');
        await page.sees('tty True True');
        await page.type('\x03');
        await expect.poll(async () => (await session.debuggerState())?.stop?.reason).toBe('pause');
      });

      test('runs pytest, and records it', async () => {
        const session = await server.host.program({
          'test_it.py':
            'def twice(n):\n    return n + 2\ndef test_twice():\n    assert twice(3) == 6\n',
        });
        expect((await session.act('eval')).data.tests).toMatchObject([
          { id: 'test_it.py::test_twice', outcome: 'failed', line: 4 },
        ]);
        expect((await session.adi('call-tree')).text).toContain('twice#1(n=3) → 5');
      });

      test('carries any bytes in and out', async () => {
        const bytes = Buffer.from(Array.from({ length: 3_000_000 }, (_, at) => (at * 7) % 256));
        const session = await server.host.program({
          'main.py': '',
          'dátа 1/in.bin': { base64: bytes.toString('base64') },
        });
        await session.act('shell', { command: 'cp "dátа 1/in.bin" out.bin && rm -r "dátа 1"' });
        const check =
          "python -c \"print(open('out.bin', 'rb').read() == bytes(n * 7 % 256 for n in range(3000000)))\"";
        await session.act('rewrite', {
          path: 'main.py',
          code: `import os\nos.system(${JSON.stringify(check)})\n`,
        });
        expect((await session.act('eval')).data.output).toBe('True\n');
      });

      test('has an interactive shell whose changes become revisions', async () => {
        const session = await server.host.program('print(1)\n');
        const page = await PageClient.join(session, 'Bo');
        await page.type('echo "print(2)" >> main.py && python main.py | tr 12 ab\r', 'shell');
        await page.sees('a\nb', 'shell');
        await expect
          .poll(() => page.events.find(({ type }) => type === 'files'))
          .toMatchObject({ cause: 'shell', actor: { name: 'Bo' } });
      });

      test("passes on none of the server's environment", async () => {
        const seen = await output(py`
        import os
        print(sorted(os.environ.items()))
        if os.path.exists("/proc/self"):
            print(open(f"/proc/{os.getppid()}/environ").read())
      `);
        expect(seen).toContain("'HOME'");
        expect(seen).not.toContain(SECRET);
      });

      test('comes back with its files and breakpoints after its supervisor is killed', async () => {
        const session = await server.host.program('n = 1\nn = 2\n');
        await session.pdb('break 2');
        // Process 1 of a container ignores SIGKILL from inside, but the supervisor handles SIGTERM.
        await session.act('shell', { command: 'kill $PPID; sleep 5' });
        await expect
          .poll(async () => (await session.events('notice')).at(-1)?.text)
          .toContain('The sandbox stopped');
        expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
      });

      test('survives what a Docker client may write ahead of the stream, and ends when it closes', async () => {
        const { bootSource, greeting } = loadRuntime();
        const stream = await server.selection.backend.open(bootSource);
        onTestFinished(() => stream.destroy());
        let received = '';
        stream.stdout.on('data', (chunk) => (received += chunk));
        stream.stdin.write(
          Buffer.concat([Buffer.from('{"stream":true,"hijack":true}\n{"stdin":true}'), greeting]),
        );
        await expect.poll(() => received).toContain('"type":"ready"');
        expect(received.startsWith(STREAM_MARKER.toString())).toBe(true);
        const closed = once(stream.stdout, 'close');
        stream.stdin.end();
        await closed;
      });

      test('is ended by garbage on its stream, and the server goes on', async () => {
        const { backend } = server.selection;
        let stream;
        const opened = await Sandbox.open({
          ...backend,
          open: async (source) => (stream = await backend.open(source)),
        });
        stream.stdout.emit('data', Buffer.from('\0\0\0\x02\0\0\0\0{]'));
        expect(await opened.ended).toContain('not a valid message');
        await opened.close();
        expect(await output('print("fine")')).toBe('fine\n');
      });

      test.runIf(isolates)(
        "cannot read the host's files, reach its listeners, or write outside its folders",
        async () => {
          const folder = temporaryFolder();
          const listener = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
          await once(listener, 'listening');
          onTestFinished(() => {
            listener.close();
            rmSync(folder, { recursive: true });
          });
          writeFileSync(join(folder, 'secret.txt'), SECRET);
          // Every pod has a network interface. A NetworkPolicy closes it, which `doctor` probes.
          const routes = sandbox === 'kubernetes' ? 'True' : 'False';
          const seen = await output(py`
        import os, socket
        def allowed(action):
            try:
                action()
                return True
            except OSError:
                return False
        print("read", allowed(lambda: open("${join(folder, 'secret.txt')}")))
        print("data", os.path.exists("${server.dataDir}/sidestep.db"))
        print("connect", allowed(lambda: socket.create_connection(("127.0.0.1", ${listener.address().port}), 5)))
        print("write", allowed(lambda: open("/usr/planted", "w")), allowed(lambda: open("/planted", "w")))
        print("root", os.getuid() == 0)
        print([line.split()[1] for line in open("/proc/self/status") if line.startswith("CapEff")])
        print("routes", len(open("/proc/net/route").readlines()) > 1)
      `);
          expect(seen).toBe(
            `read False\ndata False\nconnect False\nwrite False False\nroot False\n['0000000000000000']\nroutes ${routes}\n`,
          );
        },
      );

      test.runIf(isolates)(
        "cannot see another session's files or processes, or reach its listener",
        async () => {
          const other = await server.host.program(py`
        import socket
        for path in ("/tmp/theirs", "/dev/shm/theirs", "theirs"):
            open(path, "w").close()
        listener = socket.create_server(("127.0.0.1", 4567))
        breakpoint()
        print("done")
      `);
          expect((await other.pdb('continue')).data.state).toBe('paused');
          const look = async (session) =>
            (
              await session.act('shell', {
                command: `ls /tmp /dev/shm . | grep -c theirs; grep -la 'launch[.]py' /proc/[0-9]*/cmdline | wc -l; python -c 'import socket; print(socket.socket().connect_ex(("127.0.0.1", 4567)) == 0)'`,
              })
            ).text;
          expect(await look(other)).toBe('3\n1\nTrue');
          expect(await look(await server.host.program(''))).toBe('0\n0\nFalse');
        },
      );

      test.runIf(!isolates)(
        'ends what was running when its supervisor is killed outright',
        async () => {
          const folder = temporaryFolder();
          onTestFinished(() => rmSync(folder, { recursive: true }));
          const session = await server.host.program('');
          const running = session.act('shell', {
            command: `sleep 600 & echo $! $PPID > ${folder}/pids; wait`,
          });
          const read = () =>
            existsSync(join(folder, 'pids')) ? readFileSync(join(folder, 'pids'), 'utf8') : '';
          await expect.poll(read).toMatch(/\n$/);
          // Its answer comes after the one that named the shell's process.
          await session.act('shell', { command: 'true' });
          const [pid, supervisor] = read().split(' ').map(Number);
          process.kill(supervisor, 'SIGKILL');
          expect((await running).text).toContain('The sandbox stopped');
          await expect.poll(() => isRunning(pid)).toBe(false);
          expect((await session.act('eval')).ok).toBe(true);
        },
      );

      test.runIf(!isolates)('leaves no folder and no process behind', async () => {
        const session = await server.host.program('');
        const [folder, pid] = (
          await session.act('shell', { command: 'pwd; sleep 600 & echo $!' })
        ).data.output
          .trim()
          .split('\n');
        await session.api.as(session.links.ownerToken).call('DELETE', session.path);
        expect(existsSync(folder)).toBe(false);
        await expect.poll(() => isRunning(Number(pid))).toBe(false);
      });

      describe.runIf(sandbox === 'docker')('in a container', () => {
        test('NumPy and pandas are there', async () => {
          expect(
            await output('import numpy, pandas\nprint(pandas.Series(numpy.arange(4)).sum())'),
          ).toBe('6\n');
        });

        test('it has a CPU limit and no mounts of the host, and goes when its session does', async () => {
          const session = await server.host.program('');
          const { output: groups } = (
            await session.act('shell', { command: 'cat /proc/self/mountinfo' })
          ).data;
          const container = new Docker().getContainer(
            /containers\/([0-9a-f]{64})\//.exec(groups)[1],
          );
          const { HostConfig, Mounts } = await container.inspect();
          expect(HostConfig).toMatchObject({
            NanoCpus: 1e9,
            NetworkMode: 'none',
          });
          expect([HostConfig.Binds ?? [], Mounts]).toEqual([[], []]);
          await session.api.as(session.links.ownerToken).call('DELETE', session.path);
          await expect
            .poll(() =>
              container.inspect().then(
                () => 200,
                (error) => error.statusCode,
              ),
            )
            .toBe(404);
        });
      });
    },
  );
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
