import { once } from 'node:events';
import { createServer } from 'node:http';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { expect, test } from './fixtures';

test('a course page that the host allows shows a view link, and no other page or link', async ({
  visit,
}) => {
  let markup = '';
  const course = createServer((_, response) => {
    response.setHeader('Content-Type', 'text/html');
    response.end(`<!doctype html><html lang="en"><title>Week 3</title>${markup}`);
  });
  await once(course.listen(0, '127.0.0.1'), 'listening');
  const [allowed, other] = ['course', 'other'].map(
    (name) => `http://${name}.test:${course.address().port}`,
  );
  const server = await new ProductionServer([], { SIDESTEP_EMBED_ORIGINS: allowed }).start();
  try {
    const session = await server.host.program('marks = [4, 6]\nprint(marks)\n');
    await session.pdb('next');
    const ada = await visit(session.links.url, { name: 'Ada' });
    await ada.button('Share').click();
    await ada.button('Copy the HTML to embed').click();
    await expectAccessible(ada.page);
    await ada.page.keyboard.press('Escape');
    markup = await ada.pasted();

    const { page } = await visit(allowed);
    const frame = page.frameLocator('iframe');
    await expect(frame.getByRole('region', { name: 'Variables' })).toContainText('[4, 6]');
    await session.pdb('!marks.append(8)');
    await expect(frame.getByRole('region', { name: 'Variables' })).toContainText('[4, 6, 8]');
    await expectAccessible(page);
    await ada.people.click();
    await expect(ada.page.getByRole('dialog')).toContainText('Visitor');
    await expectAccessible(ada.page);

    const refused = page.waitForEvent('console', (each) => each.text().includes('frame-ancestors'));
    await page.goto(other);
    await refused;

    markup = `<iframe title="Session" src="${session.links.url}"></iframe>`;
    await page.goto(allowed);
    await expect(frame.locator('body')).toContainText(/only a view link/i);
  } finally {
    await server.dispose();
    course.close();
  }
});
