import { describe, expect, test } from 'vitest';
import { OLDEST_AND_NEWEST, py } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

describe.each(OLDEST_AND_NEWEST)('a program that patches things, on %s', (_, flags) => {
  const server = useServer(flags);
  const pytest = (files) => server.host.program(files, { run: 'pytest -q' });

  test('every builtin and library function that the runtime has loaded', async () => {
    const session = await pytest({
      'work.py': py`
        class Box:
            def __init__(self, items):
                self.items = items

            def __repr__(self):
                return "a box"

        def total(box, limit):
            result = 0
            for item in box.items:
                result += item
            return result
      `,
      'test_work.py': py`
        import importlib, sys, warnings
        import work
        isolation = sys.modules["sidestep_runtime.isolation"]

        def test_total():
            names = [*isolation._modules]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                modules = [importlib.import_module(name) for name in names
                           if not name.startswith(("sidestep_runtime", "__main__")) and "importlib" not in name]
            used, caller = [], sys._getframe

            def spy(name):
                def fake(*args, **kwargs):
                    used.append((name, caller(1).f_code.co_name))
                    return None
                return fake

            def swaps_for(modules):
                swaps = []
                for module in modules:
                    for name, value in [*vars(module).items()]:
                        if callable(value) and not name.startswith(("__loader__", "__getattr__", "_filters_mutated")):
                            swaps.append((vars(module), name, value, spy(f"{module.__name__}.{name}")))
                return swaps

            swaps = undisturbed(swaps_for, modules)
            assert len(swaps) > 1000

            def patched(swaps):
                for namespace, name, _, fake in swaps:
                    namespace[name] = fake
                try:
                    return work.total(work.Box([1, 2]), 1)
                finally:
                    for namespace, name, real, _ in swaps:
                        namespace[name] = real

            result = undisturbed(patched, swaps)
            assert (result, used) == (3, [])

        def undisturbed(function, argument):
            """The loops over thousands of names are not worth recording."""
            code = isolation.load("sidestep_runtime.versions.code").with_filename(function.__code__, "<patching>")
            return type(function)(code, globals(), closure=function.__closure__)(argument)
      `,
    });
    expect((await session.act('eval')).text).toBe('1/1 test passing.');

    const traced = await session.adi('record --lines', 'step-into total');
    expect(traced.text).toContain('result = 3');
    expect((await session.recording()).outcome).toBe('0 of 1 test failed.');

    await session.act('watch', { expression: 'result + 1' });
    await session.act('breakpoint', { path: 'work.py', line: 11, condition: 'item > limit' });
    expect((await session.resume()).text).toContain('-> result += item');
    for (const [command, answer] of [
      ['p [item * n for n in (1, 2)]', '[2, 4]'],
      ['pp box.items', '[1, 2]'],
      ['where', 'test_total'],
      ['list', 'return result'],
      ['longlist', 'def total'],
      ['args', 'limit = 1'],
      ['p missing', 'NameError'],
      ['limit = 5', ''],
      ['tbreak Box.__repr__', 'work.py:5'],
      ['next', '-> for item'],
      ['return', '--Return--'],
    ])
      expect((await session.pdb(command)).text).toContain(answer);
    expect((await session.resume()).text).toContain('1 passed');
  });

  test('print and input', async () => {
    const session = await pytest({
      'ask.py': 'def ask():\n    prompt = "Age? "\n    print(prompt)\n    return int(input())\n',
      'test_ask.py': py`
        from unittest import mock
        from ask import ask

        def test_ask():
            with mock.patch("builtins.input", side_effect=["41"]), mock.patch("builtins.print") as fake:
                assert ask() == 41
            fake.assert_called_once_with("Age? ")
      `,
    });
    await session.act('breakpoint', { path: 'ask.py', line: 3 });
    expect((await session.resume()).text).toContain('-> print(prompt)');
    expect((await session.pdb('p prompt')).text).toBe("'Age? '");
    expect((await session.pdb('where')).text).toContain('test_ask()');
    expect((await session.resume()).text).toContain('1 passed');
  });

  test('json, os, open, the streams, the clock and imports', async () => {
    const session = await pytest({
      'api.py': py`
        import json, os

        def load(path):
            found = os.path.isfile(path)
            with open(path) as file:
                out = json.loads(file.read())
            return json.dumps(out), found, os.getpid()
      `,
      'shout.py': 'def up(text):\n    return text.upper()\n',
      'test_api.py': py`
        import json, os, sys, time
        from unittest import mock
        from api import load

        @mock.patch("os.path.isfile", return_value=False)
        def test_load(isfile, monkeypatch):
            import shout
            monkeypatch.setattr(os, "getpid", lambda: 77)
            monkeypatch.setattr(json, "dumps", lambda *a, **k: "stub")
            with mock.patch("json.loads", return_value={"a": 1}), \
                mock.patch("builtins.open", mock.mock_open(read_data="")) as opened, \
                mock.patch("sys.stdout") as out, \
                mock.patch("time.monotonic", side_effect=[]), \
                mock.patch("sys.version_info", (2, 7)), \
                mock.patch.dict(os.environ, clear=True), \
                mock.patch.dict(sys.modules, {"pprint": None, "linecache": None}):
                assert load(shout.up("a.ini")) == ("stub", False, 77)
            isfile.assert_called_once_with("A.INI")
            opened.assert_called_once_with("A.INI")
            assert not out.mock_calls
      `,
    });
    expect(await session.outcomes()).toEqual({ 'test_api.py::test_load': 'passed' });
    expect((await session.adi('frames up')).data.count).toBe(1);
    expect((await session.recording()).outcome).toBe('0 of 1 test failed.');
    await session.act('breakpoint', { path: 'api.py', line: 7 });
    expect((await session.resume()).data).toMatchObject({ file: 'api.py', line: 7 });
    expect((await session.pdb('pp out')).text).toBe("{'a': 1}");
    expect((await session.resume()).text).toContain('1 passed');
  });

  test('its own trace function, or none, leaves the breakpoints on', async () => {
    const session = await server.host.program(py`
      import sys
      before = sys.gettrace()
      sys.settrace(lambda *_: None)
      sys.settrace(before)
      sys.settrace(None)
      def last():
          return 1
      last()
    `);
    await session.act('breakpoint', { path: 'main.py', line: 7 });
    const { text, data } = await session.resume();
    expect(text).toContain('has set a trace function');
    expect(data).toMatchObject({ state: 'paused', line: 7 });
  });
});
