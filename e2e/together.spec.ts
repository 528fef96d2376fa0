import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { generate } from 'selfsigned';
import { startCable } from '../server/testing/cable';
import { py } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { expect, test, THEMES } from './fixtures';

const FILES = {
  'main.py': py`
    import os, time
    from shapes import area

    total = area(2, 3)
    for n in range(1, 9):
        print("line", n)
        while n == 4 and not os.path.exists("go"):
            time.sleep(0.02)
    open("done", "w")
  `,
  'shapes.py': `def area(width, height):\n    size = width * height\n    return size\n${'\n'.repeat(80)}# the far end\n`,
};

const colourOf = (locator, property = 'color') =>
  locator.evaluate((element, name) => getComputedStyle(element)[name], property);

async function typeAt(person, keys, text) {
  await person.code.click();
  await person.page.keyboard.press(keys);
  await person.page.keyboard.type(text);
}

test('an owner, a colleague and a viewer work together, over plain HTTP on a local network', async ({
  server,
  model,
  visit,
}) => {
  const session = await server.host.program(FILES, { run: 'python main.py' });
  await session.act('listdir');
  const lan = (url) => url.replace('127.0.0.1', 'classroom.test');
  const cable = await startCable(server.host.url);
  const ada = await visit(
    lan(session.links.url.replace(session.links.token, session.links.ownerToken)),
    { name: 'Ada' },
  );
  expect(
    await ada.page.evaluate(() => [
      isSecureContext,
      'clipboard' in navigator,
      'randomUUID' in crypto,
    ]),
  ).toEqual([false, false, false]);

  await ada.button('Share').click();
  await ada.button('QR code of the view link').click();
  await expect(ada.page.getByRole('img', { name: 'QR code' })).toBeVisible();
  await ada.button('Copy the control link').click();
  await ada.page.keyboard.press('Escape');
  const controlLink = await ada.pasted();
  expect(controlLink).toBe(lan(session.links.url));
  const bo = await visit(controlLink, { name: 'Bo', viewport: { width: 1000, height: 720 } });
  const vic = await visit(lan(session.links.viewUrl.replace(server.host.url, cable.url)), {
    name: 'Vic',
  });
  await expect(ada.people).toHaveAccessibleName('3 people here');
  expect(bo.page.url()).not.toContain('token');

  await test.step('editing together', async () => {
    await Promise.all([
      typeAt(ada, 'ControlOrMeta+Home', '# by Ada\n'),
      typeAt(bo, 'ControlOrMeta+End', '# by Bo'),
    ]);
    for (const { code } of [ada, bo, vic])
      await expect(code).toContainText(/^# by Adaimport os.*"w"\)# by Bo$/);
    await expect(vic.editor.locator('.cm-caret')).toHaveCount(2);
    await bo.page.keyboard.press('ControlOrMeta+s');
    await expect(vic.timeline.getByRole('button', { name: 'edited main.py' })).toHaveCount(2);
    const added = (await session.events('files')).map(
      ({ actor, changes }) => `${actor.name} ${changes[0].diff.match(/^\+#.*/gm)}`,
    );
    expect(added.sort()).toEqual(['Ada +# by Ada', 'Bo +# by Bo']);
  });

  await test.step('handing over the keyboard', async () => {
    await expect(vic.keyboard).toHaveText('Ada has the keyboard.');
    await bo.type('p 1\r');
    await expect(bo.page.getByText('Ask for it, or take it.')).toBeVisible();
    const width = () =>
      vic.page
        .locator('[data-terminal=pdb] .xterm-screen')
        .evaluate(({ clientWidth }) => clientWidth);
    const adasWidth = await width();
    await bo.button('Ask for it').click();
    await expect(vic.keyboard).toContainText('Bo asks for it');
    await ada.button('Hand it over').click();
    await expect(bo.keyboard).toContainText('You have the keyboard');
    await expect.poll(width).toBeLessThan(adasWidth);
    await bo.type('p 6 * 7\r');
    await expect(vic.terminal()).toContainText('42');

    const colour = await colourOf(vic.editor.locator('[data-name=Bo]'), 'borderLeftColor');
    expect(await colourOf(vic.terminal().getByText('Bo').last())).toBe(colour);
    expect(
      await colourOf(vic.timeline.getByRole('button', { name: 'pdb p 6 * 7' }), 'borderLeftColor'),
    ).toBe(colour);
    expect(await colourOf(vic.editor.locator('[data-name=Ada]'), 'borderLeftColor')).not.toBe(
      colour,
    );
    await ada.button('Take it').click();
    await expect(bo.page.getByText('Ada has the pdb keyboard now.')).toBeVisible();
    await expect.poll(width).toBe(adasWidth);
  });

  await test.step('a dropped connection in mid-output', async () => {
    await ada.type('continue\r');
    await expect(vic.terminal()).toContainText('line 4');
    cable.unplug();
    await expect(vic.page.getByText('Offline.')).toBeVisible();
    await session.act('rewrite', { path: 'go', code: '' });
    await expect(ada.terminal()).toContainText('line 8');
    await expect(vic.terminal()).not.toContainText('line 5');
    cable.plug();
    await expect(vic.terminal()).toContainText(
      /line 3\s*line 4\s*line 5\s*line 6\s*line 7\s*line 8/,
    );
    await expect(vic.timeline).toContainText('rewrite go');
    await expect(vic.page.getByText('Offline.')).toHaveCount(0);
  });

  await test.step('following', async () => {
    await vic.people.click();
    await vic.button('Follow Ada').click();
    await vic.page.keyboard.press('Escape');
    await ada.page.getByRole('region', { name: 'Files' }).getByText('shapes.py').click();
    await expect(ada.code).toContainText('def area');
    await ada.code.click();
    await ada.page.keyboard.press('ControlOrMeta+End');
    await expect(vic.code.getByText('# the far end')).toBeInViewport();
    await ada.tab('Trace').click();
    await ada.button('Record the run').click();
    await ada.page
      .getByRole('button', { name: 'area#1' })
      .filter({ visible: true })
      .first()
      .click();
    await ada.button('Step forward').click();
    await expect(vic.page.getByRole('group', { name: 'Recorded call' })).toContainText('2 / 2');
    await vic.button('Stop following').click();
  });

  await test.step('comments, and @agent', async () => {
    await ada.button('Comment on this frame').click();
    await ada.say('This call <b>is</b> fine.');
    await expect(vic.page.getByRole('list', { name: 'Comments' })).toHaveText(
      'Ada This call <b>is</b> fine.',
    );
    await bo.timeline.getByRole('button', { name: 'rewrite go' }).click();
    await bo.button('Comment on this step').click();
    await bo.say('Who made this?');
    await expect(bo.page.getByRole('region', { name: 'Selected step' })).toContainText(
      'Bo Who made this?',
    );
    await bo.button('Back to now').click();

    model.script = [() => ({ text: 'It multiplies.' })];
    await ada.code.getByText('size = width').click();
    await ada.button('Comment on this line').click();
    await expect(ada.page.getByText('On shapes.py:2')).toBeVisible();
    await ada.say('@agent what does this do?');
    await expect(vic.feed).toContainText('It multiplies.');
    expect(JSON.stringify(model.requests)).toContain('about shapes.py:2');
    await expect(vic.editor.locator('.cm-comment')).toHaveAttribute(
      'data-text',
      'Ada: @agent what does this do?',
    );
    await expect(vic.tab('Chat')).toContainText('3');
    await vic.tab('Chat').click();
    await expect(vic.chat.getByRole('article')).toContainText([
      'on shapes.py:area#1',
      'on step',
      'on shapes.py:2',
    ]);
    await expect(vic.page.getByLabel('Chat message')).toHaveCount(0);
  });

  await test.step('revoking, removing and deleting', async () => {
    await bo.button('Share').click();
    await expect(bo.page.getByRole('textbox', { name: 'Control link' })).toBeVisible();
    await expect(bo.button('Revoke')).toHaveCount(0);
    await ada.button('Share').click();
    await ada.page
      .getByRole('region', { name: 'View link' })
      .getByRole('button', { name: 'Revoke' })
      .click();
    await ada.button('Revoke the view link').click();
    await expect(vic.page.getByRole('main')).toContainText('revoked the link');
    await ada.page.keyboard.press('Escape');

    await ada.people.click();
    await ada.button('Remove Bo').click();
    await ada.button('Remove').click();
    await expect(bo.page.getByRole('main')).toContainText('removed you');
    await expect
      .poll(async () => (await session.api.request('GET', session.path)).status)
      .toBe(401);
    await bo.page.goto(controlLink);
    await expect(bo.page.getByRole('main')).toContainText('may have been revoked');
    await ada.page.keyboard.press('Escape');

    await ada.button('Share').click();
    await ada.button('Delete session').click();
    await ada.button('Delete for good').click();
    await expect(ada.page.getByRole('main')).toContainText('has been deleted');
  });
  cable.close();
});

test('presentation mode has large type and shows no secret, after a reload too', async ({
  server,
  visit,
}) => {
  const { links } = await server.host.program('n = 1\n');
  const ada = await visit(links.url, { name: 'Ada' });
  const sizes = () =>
    Promise.all(
      [ada.code, ada.terminal()].map(async (each) => parseFloat(await colourOf(each, 'fontSize'))),
    );
  await expect.poll(sizes).toEqual([13, 13]);
  await ada.button('Presentation mode').click();
  await expect.poll(async () => Math.min(...(await sizes()))).toBeGreaterThan(16);
  await ada.page.reload();
  await ada.button('Share').click();
  await expect(ada.page.getByRole('dialog').getByRole('textbox')).toHaveCount(2);
  await expect(ada.button('QR code of the control link')).toHaveCount(0);
  for (const secret of [links.token, links.viewToken])
    expect(ada.page.url() + (await ada.page.content())).not.toContain(secret);
});

test('it works behind a reverse proxy with TLS', async ({ visit }) => {
  const { private: key, cert } = await generate([{ name: 'commonName', value: 'debug.test' }], {
    keySize: 2048,
  });
  const port = () => Number(new URL(server.link).port);
  const proxy = createServer({ key, cert }, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const forwarded = request(
      { host: '127.0.0.1', port: port(), method, path, headers },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  }).on('upgrade', ({ url, headers }, near) => {
    const far = connect(port(), '127.0.0.1');
    far.write(
      [
        `GET ${url} HTTP/1.1`,
        ...Object.entries(headers).map((header) => header.join(': ')),
        '\r\n',
      ].join('\r\n'),
    );
    near
      .on('error', () => {})
      .pipe(far.on('error', () => {}))
      .pipe(near);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const publicUrl = `https://debug.test:${proxy.address().port}`;
  const server = await new ProductionServer([
    '--public-url',
    publicUrl,
    '--allow-unsandboxed',
  ]).start();
  try {
    const { links } = await server.host.program('n = 1\n');
    const ada = await visit(links.url, { name: 'Ada', ignoreHTTPSErrors: true });
    await expect(ada.terminal()).toContainText('(Pdb)');
    await ada.type('p 6 * 7\r');
    await expect(ada.terminal()).toContainText('42');
    expect(await ada.link('View link')).toBe(`${publicUrl}/s/${links.id}#token=${links.viewToken}`);
  } finally {
    await server.dispose();
    proxy.close().closeAllConnections();
  }
});

for (const colorScheme of THEMES) {
  test(`axe finds nothing serious in joining, sharing, chat and settings, in the ${colorScheme} theme`, async ({
    server,
    visit,
  }) => {
    const session = await server.host.program(FILES, { run: 'python main.py' });
    await session.post('/messages', { text: 'Hello', pin: { step: 1 } });
    const host = await visit(server.link, { colorScheme });
    const bo = await visit(session.links.url, { colorScheme });
    await bo.page.getByLabel('Your name').fill('Bo');
    await expectAccessible(bo.page);
    await bo.button('Join').click();
    await host.page.getByRole('link', { name: 'Models' }).click();
    await host.button('Test connection').waitFor();
    await expectAccessible(host.page);

    await host.page.goto(session.links.url.replace(/#.*/, ''));
    await host.tab('Chat').click();
    await host.people.click();
    await host.button('Follow Bo').click();
    await host.button('Remove Bo').click();
    await expectAccessible(host.page);
    await host.page.keyboard.press('Escape');
    await host.button('Stop following').click();
    await host.tab('Chat').click();
    await host.button('Share').click();
    await host.button('QR code of the view link').click();
    await expectAccessible(host.page);
    await host.page.keyboard.press('Escape');
    for (const menu of ['Forks', 'Export']) {
      await host.button(menu).click();
      await expectAccessible(host.page);
      await host.page.keyboard.press('Escape');
    }
    await host.slider.press('Home');
    await host.button('History').click();
    await expectAccessible(host.page);
  });
}
