import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FIX, RunClient, runToEnd, useAgentServer } from '@/server/testing/agent-server';
import { temporaryFolder } from '@/server/testing/environment';
import { notebookOf } from '@/server/testing/notebook';
import { PageClient } from '@/server/testing/page-client';
import { startTestServer } from '@/server/testing/test-server';
import { readTree } from '../uploads/folder';
import { EXPORT_FORMATS } from './registry';

const rig = useAgentServer();

/** It ends with pdb paused and the agent held, as a session that is exported in mid-work does. */
async function busySession() {
  const session = await rig.open();
  await session.act('eval');
  await session.act('shell', { command: "printf '\\0\\377' > data.bin" });
  await session.adi('break median', 'continue');
  await session.act('watch', { expression: 'values' });
  await session.act('configure', { title: 'Médian "one"' });
  await session.post('/messages', { text: 'Look', pin: { step: 2 } });
  await session.api.call('PUT', `${session.path}/agent-breakpoints`, {
    breakpoints: [{ point: 'after-tool' }],
  });
  rig.script({ text: 'Sorting.', ...FIX });
  const run = await RunClient.start(session, { paused: true });
  await run.settled();
  await run.resume({ edit: { messages: { 1: 'Edited.' } } });
  await session.pdb('break 2', 'continue', 'p 6 * 7');
  return { session, run };
}

test('every export format holds an edit, and adds no step', async () => {
  const session = await rig.server.host.program({ 'main.ipynb': notebookOf('n = 1') });
  await session.act('rewrite', { path: 'main.ipynb', start: 2, code: 'n = 2718' });
  const events = await session.events();
  for (const format of Object.keys(EXPORT_FORMATS)) {
    const file = String(await session.export(format));
    const packed = /type="application\/gzip"[^>]*>([^<]*)<\/script>/.exec(file)?.[1];
    const text = packed ? String(gunzipSync(Buffer.from(packed, 'base64'))) : file;
    expect(text, format).toContain('n = 2718');
  }
  expect(await session.events()).toEqual(events);
});

describe('a session file', () => {
  test('imports whole on another server, where work can go on', async () => {
    const { session, run } = await busySession();
    const file = await session.export('sidestep');
    let other = await startTestServer(
      {},
      { OPENAI_API_KEY: 'key', OPENAI_BASE_URL: rig.model.url },
    );
    onTestFinished(() => other.dispose());
    const links = await other.host.call('POST', '/imports', file);
    await other.close();
    other = await startTestServer(
      { dataDir: other.dataDir },
      { OPENAI_API_KEY: 'key', OPENAI_BASE_URL: rig.model.url },
    );
    const copy = other.host.at(links);

    expect(await copy.events()).toEqual(await session.events());
    const whole = (bytes) => ({ ...JSON.parse(bytes), output: undefined });
    expect(whole(await copy.export('sidestep'))).toEqual(whole(file));
    const page = await PageClient.join(copy);
    await page.sees('42');
    expect(page.last('snapshot').state.debugger.state).toBe('exited');
    const [{ recording }] = await copy.events('recorded');
    const frame = `/recordings/${recording.id}/frame?frame=median%231`;
    expect(await copy.get(frame)).toEqual(await session.get(frame));

    expect((await copy.act('shell', { command: 'od -An -tx1 data.bin' })).text).toBe(' 00 ff');
    expect((await copy.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
    rig.script({});
    expect((await runToEnd(copy, { continues: run.id })).state).toBe('solved');
    expect(rig.sent(-1)).toMatch(/Edited\.[^]*Sorting\./);
  });

  test('a fork holds nothing from after its step', async () => {
    const session = await rig.open();
    const { step } = await session.pdb('p "ear" + "ly"');
    await session.pdb('p "la" + "ter"');
    await session.act('rewrite', { path: 'later.txt', code: 'later' });
    await session.adi('call-tree');
    const file = JSON.parse(
      await session.at(await session.post('/fork', { step })).export('sidestep'),
    );
    expect(file.events.slice(0, -1)).toEqual((await session.events()).slice(0, step));
    expect(
      [file.blobs, file.revisions, file.recordings].map((each) => Object.keys(each).length),
    ).toEqual([1, 1, 0]);
    expect(JSON.stringify(file)).toContain('early');
    expect(JSON.stringify(file)).not.toContain('later');
  });

  test('that is wrong is refused with the cause, and leaves no session', async () => {
    const text = String(await (await busySession()).session.export('sidestep'));
    const changed = (change) => {
      const file = JSON.parse(text);
      change(file);
      return JSON.stringify(file);
    };
    const { host } = rig.server;
    for (const [body, cause] of [
      ['', 'is empty'],
      [text.slice(0, 2000), 'cut short'],
      ['<!doctype html>', 'not JSON'],
      ['{"steps": []}', 'no known format'],
      [changed((file) => (file.version = 3)), 'of version 3'],
      [changed((file) => file.events.splice(2, 1)), 'step 3 is missing'],
      [changed((file) => (file.events[1].data.tests = 7)), 'events.1.data'],
      [changed((file) => (file.blobs = {})), 'content of main.py is missing'],
      [changed((file) => (file.blobs[Object.keys(file.blobs)[0]] = 'AAAA')), 'has been changed'],
      [
        changed((file) => (Object.values(file.revisions)[0][0].path = '../main.py')),
        'leaves the workspace',
      ],
    ])
      await expect(host.call('POST', '/imports', body)).rejects.toThrow(
        new RegExp(`^400: .*${cause}`),
      );
    expect((await host.call('GET', '/sessions')).sessions).toHaveLength(1);

    const pretty = `\uFEFF${JSON.stringify(JSON.parse(text), undefined, 2).replaceAll('\n', '\r\n')}`;
    const sorted = JSON.stringify(JSON.parse(text), (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
    );
    for (const body of [
      Buffer.from(pretty),
      Buffer.from(pretty, 'utf16le'),
      pretty.slice(1),
      sorted,
    ]) {
      const copy = host.at(await host.call('POST', '/imports', body));
      expect(await copy.events()).toEqual(JSON.parse(text).events);
      expect(JSON.parse(await copy.export('sidestep')).blobs).toEqual(JSON.parse(text).blobs);
    }

    const values = [...text.matchAll(/(?<=":)("[^"\\]*"|\d+|true|false)(?=[,}])/g)];
    const damage = async (at, value) => {
      const { index, 0: old } = values[at];
      const body = text.slice(0, index) + JSON.stringify(value) + text.slice(index + old.length);
      expect([201, 400]).toContain((await host.request('POST', '/imports', body)).status);
    };
    await fc.assert(
      fc.asyncProperty(fc.nat(values.length - 1), fc.jsonValue({ maxDepth: 1 }), damage),
      { seed: 6, numRuns: 100 },
    );
  });
});

describe('git apply takes the patch, and gives the same bytes', () => {
  async function check(before, after) {
    const encoded = (files) =>
      Object.entries(files).map(([path, content]) => [
        path,
        Buffer.from(content, 'latin1').toString('base64'),
      ]);
    const files = Object.fromEntries(encoded(before).map(([path, base64]) => [path, { base64 }]));
    const session = await rig.server.host.program({ 'main.py': '', ...files });
    const removals = Object.keys(before).map((path) => `rm '${path}'`);
    const writes = encoded(after).map(
      ([path, base64]) => `mkdir -p '${dirname(path)}'; echo '${base64}' | base64 -d > '${path}'`,
    );
    await session.act('shell', { command: [...removals, ...writes].join('\n') });

    const folder = temporaryFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [path, content] of Object.entries(before)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, 'latin1');
    }
    const input = await session.export('patch');
    const apply = (...flags) =>
      execFileSync('git', ['-c', 'core.autocrlf=false', 'apply', '--whitespace=nowarn', ...flags], {
        cwd: folder,
        input,
      });
    const tree = async () =>
      Object.fromEntries(
        [...(await readTree(folder))].map(([path, bytes]) => [path, bytes.toString('latin1')]),
      );
    apply();
    expect(await tree()).toEqual(after);
    apply('--reverse');
    expect(await tree()).toEqual(before);
  }

  test('for every form of file', () => {
    const noise = Array.from({ length: 300 }, (_, at) =>
      String.fromCharCode((at * at * 7) % 256),
    ).join('');
    return check(
      {
        'crlf.py': 'a\r\nb\r\n',
        'bom.py': '\xef\xbb\xbfa\n',
        'latin.py': '# \xe9\n',
        'bare.py': 'a\nb',
        'my file.py': 'a\n',
        'данные/"q".txt': 'a\n',
        'gone.py': 'a\n',
        'was-empty': '',
        'data.bin': '\0\x01',
        'gone.bin': '\0',
      },
      {
        'crlf.py': 'a\r\nc\r\n',
        'bom.py': '\xef\xbb\xbfb\n',
        'latin.py': '# \xe8\n',
        'bare.py': 'a\nb\n',
        'my file.py': 'b',
        'данные/"q".txt': 'b\n',
        'new/new é.py': '-- a\n',
        'is-empty': '',
        'data.bin': noise,
        'new.bin': '\0\0',
      },
    );
  });

  test('for random edits', () => {
    const text = fc.array(fc.constantFrom('a\n', 'b\n', 'c\n', '\n', 'd\r\n', 'e'), {
      maxLength: 40,
      size: 'max',
    });
    const edited = fc.tuple(
      text,
      fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.constantFrom('', 'x\n', 'y')), { maxLength: 4 }),
    );
    const pairs = fc.sample(edited, { seed: 7, numRuns: 80 });
    const named = (content) =>
      Object.fromEntries(pairs.map((pair, at) => [`${at}.txt`, content(...pair).join('')]));
    return check(
      named((lines) => lines),
      named((lines, edits) => edits.reduce((each, edit) => each.toSpliced(...edit), lines)),
    );
  });
});
