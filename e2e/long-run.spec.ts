import { py } from '../server/testing/environment';
import { expectAccessible } from './accessibility';
import { expect, test } from './fixtures';

const TESTS = py`
  import signal, unittest

  class Orders(unittest.TestCase):
      def test_sum(self):
          self.assertEqual(1, 2)

      def test_waits_for_the_payment_to_arrive(self):
          signal.pause()
`;

test('a long run shows its progress and can be cancelled, and its time limit is a setting', async ({
  server,
  visit,
}) => {
  const session = await server.host.program({ 'test.py': TESTS }, { seconds: 600 });
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page } = ada;
  const run = page.getByRole('group', { name: 'Running the tests' });
  await expect(run).toContainText('1 done, 1 failed · test_waits');
  await expectAccessible(page);
  await ada.button('Cancel').click();
  await expect(run).toBeHidden();
  expect((await session.events('action')).map(({ text }) => text)).toEqual(['Cancelled by Ada.']);

  await ada.button('Session settings').click();
  await expect(page.getByLabel('Time limit')).toHaveValue('600');
  await page.getByLabel('Time limit').fill('9999');
  await ada.button('Save').click();
  await expect(page.getByRole('dialog')).toContainText('SIDESTEP_RUN_SECONDS');
  await page.getByLabel('Time limit').fill('1');
  await ada.button('Save').click();
  await ada.button('Run tests').click();
  await expect(ada.header).toContainText('Timed out');
});
