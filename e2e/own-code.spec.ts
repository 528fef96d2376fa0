import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { expect, test } from './fixtures';

const PROJECT = {
  'my shop/shop.py': 'def price():\r\n    return 2\r\n',
  'my shop/test_shop.py': 'import shop\ndef test_price(): assert shop.price() == 3\n',
  'my shop/.gitignore': '*.log\n',
  'my shop/run.log': '',
  'my shop/.env': 'KEY=left-at-home',
};

function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

async function expectTheProject({ page, header }) {
  await expect(header).toContainText(/my shop.*0\/1 test passing/);
  await expect(page.getByRole('region', { name: 'Files' }).getByRole('treeitem')).toHaveText([
    '.gitignore',
    'shop.py',
    'test_shop.py',
  ]);
}

test('a folder is chosen and a zip is dropped, and neither brings its secrets', async ({
  server,
  visit,
}, testInfo) => {
  const host = await visit(server.link);
  await host.page
    .getByLabel('A folder', { exact: true })
    .setInputFiles(join(write(testInfo.outputPath(), PROJECT), 'my shop'));
  await expect(host.page.getByText('Left out:')).toContainText('.env');
  // Playwright cannot read a request's body that is a Blob.
  await host.page.evaluate(() => {
    const send = fetch;
    window.fetch = (url, options) => {
      if (options?.body instanceof Blob) window.upload = options.body.text();
      return send(url, options);
    };
  });
  await host.button('Start debugging').click();
  await expectTheProject(host);
  const { files } = JSON.parse(await host.page.evaluate(() => window.upload));
  expect(Object.keys(files).sort()).toEqual(['.gitignore', 'shop.py', 'test_shop.py']);

  await host.page.goto(server.link);
  await host.button('Choose a folder').waitFor();
  const bytes = [
    ...zipSync(
      Object.fromEntries(Object.entries(PROJECT).map(([path, text]) => [path, strToU8(text)])),
    ),
  ];
  const dataTransfer = await host.page.evaluateHandle((content) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(content)], 'my shop.zip'));
    return transfer;
  }, bytes);
  await host.page.getByRole('main').dispatchEvent('drop', { dataTransfer });
  await expect(host.page.getByText('A zip of')).toBeVisible();
  await host.button('Start debugging').click();
  await expectTheProject(host);
});

test('sidestep open prints a link, leaves the originals alone, and the session is saved as a puzzle', async ({
  server,
  visit,
}, testInfo) => {
  const folder = join(write(testInfo.outputPath(), PROJECT), 'my shop');
  const { stdout } = await server.command(
    'open',
    folder,
    '--',
    'pytest',
    '-k',
    'test_price or nothing',
  );
  const link = /http\S+#token=\S+/.exec(stdout)[0];
  const host = await visit(server.link);
  await host.button('New class').waitFor();
  await host.page.goto(link);
  await expectTheProject(host);
  await host.button('Debug this test').click();
  await expect(host.terminal()).toContainText('test_shop.py::test_price');
  await host.button('Trace this test').click();
  await host.page
    .getByRole('button', { name: 'price#1', exact: true })
    .filter({ visible: true })
    .click();
  await host.code.getByText('2', { exact: true }).dblclick();
  await host.page.keyboard.type('3');
  await host.button('Run tests').click();
  await expect(host.header).toContainText('1/1 test passing');
  expect(readFileSync(join(folder, 'shop.py'), 'utf8')).toBe(PROJECT['my shop/shop.py']);

  await host.button('Session settings').click();
  await host.button('Save as a puzzle').click();
  await host.page.getByLabel('Story', { exact: true }).fill('The price is wrong.');
  await host.page.getByLabel('Hint 1').fill('Look at the price.');
  await host.button('Save puzzle').click();
  await expect(host.page.getByRole('dialog')).toContainText('its solution passes');
  expect((await server.command('puzzles', 'check', 'my-shop')).stdout).toMatch(/^ok +my-shop/);
  await server.host.call('DELETE', '/puzzles/my-shop');
});

test('debug-gym tasks are added by the command and by the button, and their tests are read-only', async ({
  server,
  visit,
}, testInfo) => {
  const task = (name) => ({
    [`${name}/${name}_code.py`]: 'import no_such_package\n',
    [`${name}/test.py`]: `import ${name}_code\n`,
    [`${name}/.debugreadonly`]: '*test*.py\n',
  });
  const root = write(testInfo.outputPath(), { ...task('first'), ...task('second') });
  expect((await server.command('puzzles', 'add', join(root, 'first'))).stdout).toContain(
    'Added 1 puzzle',
  );
  await expect(server.command('puzzles', 'check', 'first')).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no_such_package'),
  });

  const host = await visit(server.link);
  await host.button('Add puzzles').click();
  await host.page.getByLabel('A git URL').fill(join(root, 'second'));
  await host.button('Add').click();
  await host.button('Remove First').click();
  await host.button('Remove').click();
  await host.page.getByRole('button', { name: /^Second/ }).click();
  await expect(host.page.getByText('This needs "no_such_package"')).toBeVisible();
  await host.page.getByRole('region', { name: 'Files' }).getByText('test.py').click();
  await expect(host.editor).toContainText('This file is read-only');
  await server.host.call('DELETE', '/puzzles/second');
});
