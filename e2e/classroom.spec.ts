import { readFileSync } from 'node:fs';
import { expectAccessible } from './accessibility';
import { expect, test } from './fixtures';

const PUZZLE = /^The overcharged parcel/;

async function fixTheComparison({ page, code }) {
  await code.click();
  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('weight < limit');
  for (const key of ['Enter', 'Escape']) await page.keyboard.press(key);
  await page.keyboard.type('weight <= limit');
}

test('a teacher runs a class: one solves, one takes a hint and raises a hand, one fails to cheat', async ({
  server,
  visit,
}) => {
  const teacher = await visit(server.link);
  await teacher.button('New class').click();
  await teacher.page.getByLabel('Class name').fill('Monday <lab>');
  await teacher.page.getByLabel('Students expected').fill('3');
  for (const name of [PUZZLE, /^The shift/])
    await teacher.page.getByRole('checkbox', { name }).check();
  await teacher.page.getByLabel("The agent's role").selectOption('Off');
  await expectAccessible(teacher.page);
  await teacher.button('Create class').click();
  await expect(teacher.page.getByRole('img', { name: 'QR code' })).toBeVisible();
  const link = await teacher.page.getByLabel('Class link', { exact: true }).textContent();

  const cheat = await visit(new URL(link).origin, { colorScheme: 'dark' });
  await cheat.page.getByLabel('Class code').fill(link.split('/').at(-1).toLowerCase());
  await cheat.button('Join the class').click();
  await cheat.page.getByLabel('Your name').fill('=1+1');
  await cheat.button('Join').click();
  await cheat.button('Raise hand').waitFor();
  await expectAccessible(cheat.page);
  const ada = await visit(link, { name: 'Ada' });
  const bo = await visit(link, { name: 'Bo', viewport: { width: 390, height: 700 } });
  for (const student of [ada, bo, cheat]) {
    await student.page.getByRole('button', { name: PUZZLE }).click();
    await expect(student.header).toContainText('2/3 tests passing');
    for (const name of ['Share', 'Run agent']) await expect(student.button(name)).toHaveCount(0);
  }

  await ada.type('next\r');
  await expect(ada.timeline).toContainText('pdb next');
  await ada.page
    .getByRole('region', { name: 'Files' })
    .getByText('shipping.py', { exact: true })
    .click();
  await fixTheComparison(ada);
  await ada.button('Run tests').click();
  await expect(ada.page.getByRole('region', { name: 'Verdict' })).toContainText(
    /Puzzle solved.{100}/,
  );

  // On a phone, the tests are below the fold.
  await expect(bo.button('Show hint 1 of 3')).not.toBeInViewport();
  await bo.header.getByText('2/3 tests passing').click();
  await expect(bo.tab('Tests')).toBeInViewport();
  await bo.button('Show hint 1 of 3').click();
  await expect(bo.page.getByRole('region', { name: 'Hint 1' })).toBeVisible();
  await bo.button('Raise hand').click();

  await cheat.tab('Shell').click();
  await expect(cheat.terminal('shell')).toContainText('$');
  await cheat.type("sed -i 's/1195 + 545/1990/' test_shipping.py\r", 'shell');
  await expect(cheat.timeline).toContainText('in the shell');
  await cheat.button('Run tests').click();
  await expect(cheat.header).toContainText('3/3 tests passing');
  await expect(cheat.page.getByRole('region', { name: 'Verdict' })).toContainText(
    /Not solved yet.*yours are in test_shipping\.py/,
  );

  await expect(teacher.page.getByText('Hands up, in order:')).toHaveText(/: Bo$/);
  await teacher.button('Show the dashboard').click();
  const rows = teacher.page.getByRole('table', { name: 'Students' }).locator('tbody tr');
  await expect(rows).toHaveText([
    /^=1\+1working failed the check · no debugger .*evalNot started$/,
    /^Adasolved 1 debugger step .*evalNot started$/,
    /^Boworking 1 hint · no debugger .*took hint 1Not started$/,
  ]);
  await teacher.page.setViewportSize({ width: 480, height: 720 });
  await rows.last().getByText('Not started').scrollIntoViewIfNeeded();
  await expect(rows.last().getByText('Bo', { exact: true })).toBeInViewport({ ratio: 1 });
  await teacher.page.setViewportSize({ width: 1280, height: 720 });
  for (const colorScheme of ['dark', 'light']) {
    await teacher.page.emulateMedia({ colorScheme });
    await expect(teacher.page.locator('html')).toHaveAttribute('data-theme', colorScheme);
    await expectAccessible(teacher.page);
  }
  const download = teacher.page.waitForEvent('download');
  await teacher.button('Export CSV').click();
  const csv = readFileSync(await (await download).path(), 'utf8')
    .trim()
    .split('\n');
  expect(csv.map((line) => line.split(',').slice(0, 9).join())).toEqual([
    'student,puzzle,standing,failedCheck,hints,attempts,debuggerSteps,agentRuns,handRaised',
    "'=1+1,parcel-rates,working,true,0,0,0,0,false",
    "'=1+1,rota-swap,not started,false,0,0,0,0,false",
    'Ada,parcel-rates,solved,false,0,0,1,0,false',
    'Ada,rota-swap,not started,false,0,0,0,0,false',
    'Bo,parcel-rates,working,false,1,0,0,0,true',
    'Bo,rota-swap,not started,false,0,0,0,0,true',
  ]);

  await test.step('the teacher reads a diff, presents, pauses and lowers a hand', async () => {
    await rows
      .nth(0)
      .getByRole('button', { name: /^working/ })
      .click();
    await expect(teacher.page.getByRole('dialog')).toContainText(
      '+        self.assertEqual(shipping_cost(books), 1990)',
    );
    await teacher.page.keyboard.press('Escape');
    await rows
      .nth(1)
      .getByRole('button', { name: /^solved/ })
      .click();
    const opened = teacher.page.context().waitForEvent('page');
    await teacher.button('Present to the class').click();
    await expect(bo.page.getByText('The teacher is showing Ada')).toBeVisible();
    await expect(ada.page.getByText('is showing your session to the class')).toBeVisible();
    await expect(ada.people).toHaveAccessibleName('2 people here');
    const inside = await opened;
    await expect(inside.getByText('Ada’s work. The class is watching')).toBeVisible();
    await inside.getByRole('region', { name: 'Files' }).getByText('test_shipping.py').click();
    await expect(bo.code).toContainText('class ShippingTest');
    await inside.close();
    await teacher.button('Stop presenting').click();
    await expect(bo.page.getByRole('region', { name: 'Hint 1' })).toBeVisible();

    await teacher.button('Pause class').click();
    await expect(bo.page.getByText('The teacher has paused the class')).toBeVisible();
    await expect(ada.code).toHaveAttribute('contenteditable', 'false');
    await ada.editor.hover();
    await ada.page.mouse.wheel(0, -2000);
    await expect(ada.lineNumber(1)).toBeInViewport();
    await ada.page.mouse.wheel(0, 2000);
    await expect(ada.lineNumber(1)).not.toBeInViewport();
    await teacher.button('Resume class').click();
    await expect(ada.code).toHaveAttribute('contenteditable', 'true');
    await expect(ada.lineNumber(1)).not.toBeInViewport();
    await teacher.button('Lower the hand of Bo').click();
    await expect(bo.button('Raise hand')).toBeVisible();
  });

  await test.step('a student comes back on another computer, by their personal link alone', async () => {
    const { students } = await server.host.call('GET', `/classes/${link.split('/').at(-1)}`);
    const { url } = await server.host.call(
      'GET',
      `/classes/${link.split('/').at(-1)}/students/${students[1].id}/link`,
    );
    const original = ada.page.url();
    await ada.button('History').click();
    await ada.button('Fork here').click();
    await expect(ada.header).toContainText('(copy)');
    const elsewhere = await visit(link, { name: 'Ada' });
    await expect(elsewhere.page.getByRole('main')).toContainText('open your personal link');
    await elsewhere.page.goto(url);
    await expect(elsewhere.page.getByRole('main')).toContainText('Ada · 1 of 2 solved');
    await elsewhere.page.getByRole('button', { name: PUZZLE }).click();
    await expect(elsewhere.page.getByRole('region', { name: 'Verdict' })).toContainText(
      'Puzzle solved',
    );
    await expect(elsewhere.page).toHaveURL(ada.page.url());
    await elsewhere.button('Forks').click();
    await elsewhere.page.getByRole('link', { name: /The overcharged parcel/ }).click();
    await expect(elsewhere.page).toHaveURL(original);

    await elsewhere.page.getByRole('link', { name: 'Back to the class' }).click();
    await elsewhere.button('Sign out').click();
    const asking = elsewhere.page.getByRole('dialog', { name: 'Sign out of this class?' });
    await asking.getByRole('button', { name: 'Sign out' }).click();
    await expect(elsewhere.page.getByLabel('Your name')).toBeVisible();
    await elsewhere.page.goto(original);
    await expect(elsewhere.page.getByText('This session cannot be opened')).toBeVisible();
  });

  await test.step('unticking a puzzle says what becomes of its results, and a tutor is called one', async () => {
    await teacher.button('Settings').click();
    await teacher.page.getByRole('checkbox', { name: PUZZLE }).uncheck();
    await expect(teacher.page.getByRole('dialog')).toContainText('has work by 3 students');
    await teacher.page.getByLabel("The agent's role").selectOption('Tutor only');
    const path = `/classes/${link.split('/').at(-1)}`;
    await server.host.call('PATCH', path, { isClosed: true });
    await teacher.button('Save').click();
    await expect(teacher.page.getByRole('columnheader', { name: PUZZLE })).toContainText(
      '1 of 3 solved · no longer set',
    );
    expect(await server.host.call('GET', path)).toMatchObject({ isClosed: true, agent: 'tutor' });
    await cheat.tab('Agent').click();
    await expect(cheat.feed).toContainText(/Ask the tutor.*cannot change your files/);
  });
});

test('the tour leads through a breakpoint, stepping and a trace to the fix', async ({
  server,
  visit,
}) => {
  const host = await visit(server.link);
  const at = (stop) =>
    expect(host.page.getByRole('region', { name: 'Tour' })).toContainText(`${stop} of 11`);
  await host.button('Take the five-minute tour').click();
  await expect(host.header).toContainText('2/3 tests passing');
  await host.button('Next').click();
  await host.code.hover();
  await host.page.mouse.wheel(0, 420);
  await host.lineNumber(30).click();
  await at(3);
  await host.button('Debug').click();
  await at(4);
  await host.page.keyboard.press('F10');
  await at(5);
  await host.type('p weight < limit\r');
  await at(6);
  await host.tab('Objects').click();
  await expect(host.diagram).toContainText('price_for');
  await host.button('Next').click();
  await host.tab('Trace').click();
  await host.button('Record the run').click();
  await at(8);
  await host.button('Calls inside shipping_cost#1').click();
  await host.page
    .getByRole('button', { name: 'price_for#2', exact: true })
    .filter({ visible: true })
    .click();
  await at(9);
  await expect(host.page.getByRole('group', { name: 'Recorded call' })).toContainText(
    'weight=1000',
  );
  for (let step = 6; step >= 4; step--) {
    await host.page.keyboard.press('ArrowLeft');
    await expect(host.page.getByRole('slider', { name: 'Step', exact: true })).toHaveValue(
      String(step),
    );
  }
  await at(10);
  await fixTheComparison(host);
  await host.button('Run tests').click();
  await at(11);
  await host.button('Finish').click();
  await expect(host.page.getByRole('region', { name: 'Verdict' })).toContainText('Puzzle solved');
});
