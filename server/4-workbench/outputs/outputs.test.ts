import { describe, expect, test } from 'vitest';
import { py } from '@/server/testing/environment';
import { PROJECTS, WITH_PACKAGES } from '@/server/testing/projects';
import { useServer } from '@/server/testing/test-server';

const PNG = '89504e470d0a1a0a';

async function download({ api, path: session }, { revision, path }) {
  const url = `${api.url}/api${session}/revisions/${revision}/bytes?${new URLSearchParams({ path })}`;
  return fetch(url, { headers: { Authorization: `Bearer ${api.token}` } });
}

const bytesOf = async (...args) => Buffer.from(await (await download(...args)).arrayBuffer());

describe('files that a program writes', () => {
  const server = useServer();
  const WRITER = py`
    import os
    os.makedirs("out", exist_ok=True)
    with open("out/page.html", "w") as page:
        page.write("<script>alert(1)</script>")
    open(".cache", "w").close()
    print("written")
  `;

  test('are kept beside the session’s own, for a viewer, a fork and an archive', async () => {
    const session = await server.host.program(WRITER);
    expect((await session.act('eval')).text).toContain('out/page.html');
    const [{ revision, files }] = await session.events('output');
    expect(files).toEqual([{ path: 'out/page.html', size: 25 }]);
    expect((await session.act('view', { path: 'out/page.html' })).ok).toBe(false);

    const archive = await session.export('sidestep');
    const others = [
      session.as(session.links.viewToken),
      session.at(await session.post('/fork')),
      session.at(await server.host.call('POST', '/imports', archive)),
    ];
    for (const each of others) {
      const response = await download(each, { revision, path: 'out/page.html' });
      expect(await response.text()).toBe('<script>alert(1)</script>');
      expect(response.headers.get('Content-Type')).toBe('application/octet-stream');
    }
  });

  test('are kept under pdb too, while it is paused', async () => {
    const session = await server.host.program(WRITER);
    await session.pdb('break 6', 'continue');
    await expect
      .poll(() => session.events('output'))
      .toMatchObject([{ source: 'pdb', files: [{ path: 'out/page.html' }] }]);
  });

  test('are named when there are too many or they are too large', async () => {
    const session = await server.host.program(py`
      for number in range(31):
          open("part-%d.txt" % number, "w").write("x" * (number + 1))
      open("large.bin", "wb").write(bytes(21 * 2**20))
    `);
    await session.act('eval');
    const [{ files, leftOut }] = await session.events('output');
    expect(files).toHaveLength(30);
    expect(leftOut).toEqual(['part-30.txt', 'large.bin']);
  });
});

describe.runIf(PROJECTS).each(WITH_PACKAGES)('matplotlib and pandas on %s', (_, flags) => {
  const server = useServer(flags);
  const PLOT = py`
    import matplotlib.pyplot as plt

    def draw(title):
        plt.plot([1, 3, 2])
        plt.title(title)
        plt.show()

    if __name__ == "__main__":
        draw("First")
        draw("Second")
        print(plt.get_fignums())
  `;

  test('plt.show() shows the figure in a run and under pdb, and closes it', async () => {
    const session = await server.host.program(PLOT);
    const { figures, output } = (await session.act('eval')).data;
    expect(figures.map(({ title }) => title)).toEqual(['First', 'Second']);
    expect(output).toBe('[]\n');
    expect((await bytesOf(session, figures[1])).toString('hex', 0, 8)).toBe(PNG);

    await session.pdb('break 10');
    expect((await session.resume()).text).toContain('Figure 1, "First", is shown');
    await expect
      .poll(async () => (await session.events('output')).at(-1))
      .toMatchObject({ source: 'pdb', figures: [{ title: 'First' }] });
  });

  test('a test can still read the figure that it has shown', async () => {
    const session = await server.host.program({
      'plot.py': PLOT,
      'test_plot.py': py`
        from plot import draw, plt

        def test_line():
            draw("Tested")
            assert list(plt.gca().lines[0].get_ydata()) == [1, 3, 2]
      `,
    });
    expect((await session.act('eval')).data).toMatchObject({
      solved: true,
      figures: [{ title: 'Tested' }],
    });
  });

  test('a table has all its columns, and the cells that a line changed', async () => {
    const session = await server.host.program(py`
      import numpy, pandas
      def main():
          wide = pandas.DataFrame(numpy.arange(300 * 70).reshape(300, 70)).add_prefix("c")
          wide.loc[201, "c55"] = -1
          cube = numpy.arange(8).reshape(2, 2, 2)
          return wide, cube

      main()
    `);
    const question = { kind: 'table', expression: 'wide', row: 200, column: 50 };
    const changesIn = ({ table }) =>
      table.columns.flatMap(({ name, cells, changed }) =>
        changed.map(([at, old]) => [table.index[at], name, old, cells[at]]),
      );
    const changes = [['201', 'c55', '14125', '-1']];

    await session.pdb('break 4');
    await session.resume();
    await session.resume('next');
    const atStop = await session.get(`/look?${new URLSearchParams(question)}`);
    expect(atStop.table.size).toEqual({ rows: 300, columns: 70 });
    expect(changesIn(atStop)).toEqual(changes);

    await session.resume('next');
    const { table: cube } = await session.get('/look?kind=table&expression=cube');
    expect(cube.index).toEqual(['0, 0', '0, 1', '1, 0', '1, 1']);
    expect(cube.columns[1].cells).toEqual(['1', '3', '5', '7']);

    await session.adi('record');
    const query = new URLSearchParams({ ...question, frame: 'main#1', step: 2 });
    const inTrace = await session.get(
      `/recordings/${(await session.recording()).id}/look?${query}`,
    );
    expect(changesIn(inTrace)).toEqual(changes);
  });
});
