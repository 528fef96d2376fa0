import { join } from 'node:path';
import { readProject } from '@/server/8-features/uploads/folder';
import { PROJECTS } from '../server/testing/projects';
import { expect, testWithPackages as test } from './fixtures';

const SOURCE = 'sympy/functions/elementary/hyperbolic.py';
const TESTS = 'sympy/functions/elementary/tests/test_hyperbolic.py';
// The derivative of coth.
const RIGHT = 'return -1/sinh(self.args[0])**2';
const WRONG = 'return -1/cosh(self.args[0])**2';

test.skip(!PROJECTS, 'SIDESTEP_TEST_PROJECTS names no folder of real projects.');

async function sympyWithBug() {
  const { files } = await readProject(join(PROJECTS, 'sympy'));
  const needed = [...files].filter(
    ([path]) => path === TESTS || /^sympy\/(?!.*\/tests\/).*\.py$/.test(path),
  );
  const texts = Object.fromEntries(needed.map(([path, content]) => [path, content.toString()]));
  expect(texts[SOURCE].split(RIGHT)).toHaveLength(2);
  return { ...texts, [SOURCE]: texts[SOURCE].replace(RIGHT, WRONG) };
}

test('in SymPy, a failing test leads to the line that made the wrong value, and into pdb', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(await sympyWithBug(), {
    run: `python -m pytest ${TESTS} -k "test_derivs or test_sinh_expansion"`,
  });
  const ada = await visit(session.links.url, { name: 'Ada' });
  const pane = ada.page.getByRole('tabpanel', { name: 'Trace' });
  await ada.button('Trace this test').click();
  await expect(pane).toContainText(/the recording holds only the test \S*test_derivs/);
  await expect(pane).toContainText(
    /On the failing path: test_derivs#1.*diff#1\(self=coth\(x\).*→ -1\/cosh\(x\)\*\*2/,
  );

  await ada.button('Result -1/cosh(x)**2').first().click({ button: 'right' });
  await ada.page.getByRole('menuitem', { name: 'Find where this was born' }).click();
  const answer = pane.getByRole('region', { name: 'Answer' });
  await expect(answer).toContainText('fdiff#1(self=coth(x), argindex=1) → -1/cosh(x)**2');
  const written = answer.getByRole('group', { name: 'It is written in' });
  await expect(written).toContainText(WRONG);

  await written.getByRole('button', { name: /in pdb/ }).click();
  await expect(ada.currentLine).toContainText(WRONG);
  await expect
    .poll(async () => (await session.events('action')).at(-1).data)
    .toMatchObject({ state: 'paused', diverged: false });
  const live = ada.page.getByRole('region', { name: 'Variables', exact: true });
  await expect(live).toContainText('self = coth(x)');
});
