"""The last command in a builder: makes what the build left usable by a plain user in a sandbox."""

import json
import os
import shutil
import stat
import subprocess

from ..frames import Message
from .plan import PLAN_FILE, Planner, parents_of

REDIRECT_MODULE = "_sidestep_redirect"
PROBE = """
import importlib.util, json, os, platform, site, sys, sysconfig
print("\\n" + json.dumps({
    "version": platform.python_version(),
    "hasPytest": importlib.util.find_spec("pytest") is not None,
    "packages": sysconfig.get_path("purelib"),
    "userPackages": site.getusersitepackages() if "PYTHONUSERBASE" in os.environ else "",
    "used": [os.path.realpath(sys.executable), sys.executable, *sys.path],
}))"""


def main(request_file: str) -> None:
    with open(request_file, encoding="utf-8") as file:
        request: Message = json.load(file)
    root, baseline, own = request["root"], request["baseline"], request["own"]
    python = json.loads(_run(request["python"], "-I", "-c", PROBE).splitlines()[-1])
    if request["isWholeSystem"] or python["packages"].startswith((root + "/", own + "/")):
        # Python reads these in the order of their names, and this one acts on what the others did.
        _install_redirect(request["python"], python["packages"], "zzz-sidestep.pth", root)
    elif python["userPackages"].startswith(own + "/"):
        # The image is read-only. Python imports this module after it has read every .pth file.
        _install_redirect(request["python"], python["userPackages"], "usercustomize.py", root)

    files = _tracked_files(root, request["tracked"], request["maxFileBytes"])
    planner = Planner(root, {each["path"] for each in files}, request["toolFolders"])
    _write_json(os.path.join(own, PLAN_FILE), planner.plan())
    if request["isWholeSystem"]:
        # A sandbox's own work folder is mounted over the root, and takes its mode.
        _run("cp", "-a", root, baseline)
        os.chmod(root, 0o1777)
        _open_to_all(python["used"], [baseline, own])
    # Bytecode could be stale, or hold code that a step has taken out.
    for name in planner.caches:
        shutil.rmtree(os.path.join(baseline if request["isWholeSystem"] else root, name))
    if request["contents"]:
        _join(root, files, request["contents"])
    kilobytes = sum(int(row.split()[0]) for row in _run("du", "-sk", root, own).splitlines())
    facts = {"extraBytes": planner.extra_bytes, "bytes": kilobytes * 1024, "files": files}
    _write_json(request["report"], {**python, **facts})


def _run(*argv: str) -> bytes:
    return subprocess.check_output(argv, cwd="/")


def _write_json(path: str, value: object) -> None:
    with open(path, "w", encoding="utf-8") as file:
        json.dump(value, file)


def _install_redirect(python: str, packages: str, hook: str, root: str) -> None:
    os.makedirs(packages, exist_ok=True)
    source = os.path.join(os.path.dirname(__file__), "redirect.py")
    shutil.copyfile(source, os.path.join(packages, REDIRECT_MODULE + ".py"))
    with open(os.path.join(packages, hook), "w", encoding="ascii") as file:
        file.write(f"import {REDIRECT_MODULE}; {REDIRECT_MODULE}.install({root!a})\n")
    # This leaves its bytecode, which a sandbox could not write.
    _run(python, "-E", "-c", f"import {REDIRECT_MODULE}")


def _tracked_files(root: str, names: list[str], max_bytes: int) -> list[Message]:
    files = []
    for name in names:
        try:
            status = os.lstat(os.path.join(root, name))
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(status.st_mode) and status.st_size <= max_bytes:
            is_executable = bool(status.st_mode & stat.S_IXUSR)
            files.append({"path": name, "size": status.st_size, "executable": is_executable})
    return files


def _open_to_all(used: list[str], trees: list[str]) -> None:
    """An interpreter may lie under root's home, which others can then pass through but not list."""
    for folder in {parent for path in used for parent in parents_of(path)}:
        if os.path.isdir(folder) and not os.stat(folder).st_mode & stat.S_IXOTH:
            os.chmod(folder, os.stat(folder).st_mode | stat.S_IXOTH)
    _run("chmod", "-R", "a+rX", *trees)


def _join(root: str, files: list[Message], target: str) -> None:
    with open(target, "wb") as joined:
        for each in files:
            with open(os.path.join(root, each["path"]), "rb") as file:
                joined.write(file.read())
