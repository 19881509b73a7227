"""Runs a notebook's kernel under bubblewrap, while nbgrader and the gradebook stay outside."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import matplotlib.font_manager
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.manager import AsyncKernelManager
from nbgrader.converters.base import NbGraderException
from nbgrader.preprocessors import Execute
from traitlets import Bool, Instance

from medianmodel.classroom import running

PACKAGE = Path(__file__).parents[1]
LIBRARIES = [folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/fonts", "/etc/alternatives"]
READABLE = [*SYSTEM, sys.base_prefix, sys.prefix, *LIBRARIES, str(PACKAGE)]

MOST_MEMORY = 4 * 2**30
MOST_IN_A_FILE = 100 * 2**20
MOST_PRINTED = 100_000
"""Characters from one cell. A loop that prints would otherwise fill the grader's memory."""

# Submissions run side by side, so each keeps to one thread.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "NBGRADER_EXECUTION": "autograde"}


# Nobody debugs a submission here, and loading the debugger is a tenth of its time.
_LAUNCH = (
    "import runpy, sys; sys.modules['debugpy'] = None; "
    "runpy.run_module('ipykernel_launcher', run_name='__main__')"
)


def why_unavailable(course: Path) -> str | None:
    """Why no sandbox can be started and what would mend that, or None if one can."""
    if platform.system() == "Windows":
        return "the sandbox needs Linux. Grade under WSL 2, which `wsl --install` sets up"
    if platform.system() != "Linux":
        return "the sandbox needs Linux. Grade in a Linux virtual machine that shares no folders"
    if not (bwrap := shutil.which("bwrap")):
        return "bubblewrap is not installed. Install it, as with: sudo apt install bubblewrap"
    with tempfile.TemporaryDirectory() as scratch:
        command = _bubblewrap(Path(scratch), course, trusted=False)
        command += [sys.executable, "-c", "import ipykernel_launcher, medianmodel"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    return _diagnosis(bwrap, done.stderr.strip().rpartition("\n")[2]) if done.returncode else None


def _diagnosis(bwrap: str, error: str) -> str:
    """The cause and the remedy, from the last line that a failed start printed."""
    if not error.startswith("bwrap:"):
        return (
            f"this Python does not work inside the sandbox ({error}). It may need files outside "
            "its own folders: install medianmodel afresh, after /usr/bin/python3 -m venv"
        )
    if not any(sign in error for sign in ("amespace", "not permitted", "id map", "mount proc")):
        return (
            f"bubblewrap could not set up the sandbox ({error}). Mend what it names, or update it"
        )
    if "Microsoft" in platform.release():  # WSL 2 writes it in lower case
        return f"WSL 1 has no user namespaces ({error}). In Windows, run: wsl --set-version NAME 2"
    for setting, needed in (
        ("kernel.unprivileged_userns_clone", 1),
        ("user.max_user_namespaces", 999),
    ):
        if _kernel_setting(setting) == "0":
            return (
                f"user namespaces are turned off ({error}). Turn them on with: "
                f"sudo sysctl {setting}={needed}"
            )
    if _kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return (
            f"AppArmor keeps bubblewrap from using user namespaces ({error}). Give bubblewrap a "
            f"profile: echo 'abi <abi/4.0>, profile bwrap {os.path.realpath(bwrap)} "
            "flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && "
            "sudo systemctl reload apparmor"
        )
    return (
        f"this system does not let bubblewrap make namespaces ({error}). Most containers forbid "
        "them, so grade outside the container, or in a virtual machine"
    )


def _kernel_setting(name: str) -> str | None:
    try:
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    except OSError:
        return None


def _bubblewrap(scratch: Path, course: Path, trusted: bool) -> list[str]:
    """The start of a command with no network, which sees only READABLE and `scratch`."""
    command: list[Any] = [shutil.which("bwrap"), "--unshare-all", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session"]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in READABLE:
        command += ["--ro-bind-try", folder, folder]
        with suppress(ValueError):  # a course that lies within the folder is covered up
            inside = course.resolve().relative_to(Path(folder).resolve())
            command += ["--tmpfs", folder / inside]
    for link in _links_to_python():
        command += ["--symlink", link.resolve(), link]
    if trusted:
        command += ["--bind", PACKAGE, PACKAGE]
    else:
        # Numba ignores a cache that it cannot write to, so each submission gets a copy.
        for cache in {index.parent for index in PACKAGE.rglob("*.nbi")}:
            copy = shutil.copytree(cache, tempfile.mkdtemp(dir=scratch), dirs_exist_ok=True)
            command += ["--bind", copy, cache]
    # Importing the font manager wrote this list, which is slow to rebuild.
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist*.json"):
        command += ["--ro-bind", fonts, f"/tmp/.cache/matplotlib/{fonts.name}"]
    (scratch / "work").mkdir(exist_ok=True)
    command += ["--bind", scratch, scratch, "--chdir", scratch / "work"]
    search_path = os.pathsep.join([*LIBRARIES, str(PACKAGE.parent)])
    variables = ENVIRONMENT | {"HOME": "/tmp", "PYTHONPATH": search_path}
    command += ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in variables.items())]
    # The shell counts memory in units of 1,024 bytes, and files in units of 512.
    limits = f"ulimit -d {MOST_MEMORY // 1024}; ulimit -f {MOST_IN_A_FILE // 512}"
    command += ["/bin/sh", "-c", f'{limits}; exec "$@"', "sh"]
    return [str(word) for word in command]


def _links_to_python() -> list[Path]:
    """The links outside READABLE through which Python is reached, as one in `~/.local/bin` is."""
    links = []
    path = Path(sys.executable)
    while path.is_symlink():
        links.append(path)
        path = Path(os.path.normpath(path.parent / path.readlink()))
    return [link for link in links if not any(map(link.is_relative_to, READABLE))]


class Sandbox(Execute):  # type: ignore[misc]
    """nbgrader's step that runs a notebook, in a scratch folder with copies of its other files."""

    required = Bool(True, help="If false, code runs with all your access.").tag(config=True)
    trusted = Bool(False, help="The notebook is the instructor's, and may fill Numba's cache.")
    checked = Bool(False, help="The caller has found that the sandbox works.")
    stop = Instance(Event, (), help="Once this is set, from any thread, the kernel is shut down.")
    shutdown_kernel = "immediate"
    cell_index = 0
    """Of the cell that is running, or that ran last."""

    def preprocess(self, nb: Any, resources: Any, km: Any = None) -> Any:
        self.course = Path(resources.get("course", "."))
        if self.required and not self.checked and (cause := why_unavailable(self.course)):
            raise NbGraderException(f"nothing was run, because {cause}")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            self.scratch = Path(scratch)
            for folder in resources.get("folders") or [resources["metadata"]["path"]]:
                shutil.copytree(folder, self.scratch / "work", ignore=_unwanted, dirs_exist_ok=True)
            return super().preprocess(nb, resources, km)

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        if self.stop.is_set():
            raise KeyboardInterrupt
        self.cell_index = index
        return super().preprocess_cell(cell, resources, index)

    def create_kernel_manager(self) -> AsyncKernelManager:
        stop = self.stop

        class Client(AsyncKernelClient):
            async def is_alive(self) -> bool:
                """nbclient asks every second while a cell runs, and ends the run on a no."""
                return not stop.is_set() and await super().is_alive()

        connection = str(self.scratch / "kernel.json")
        transport = "ipc" if self.required else "tcp"
        self.km = AsyncKernelManager(transport=transport, connection_file=connection, log=self.log)
        self.km.client_factory = Client
        spec: Any = self.km.kernel_spec
        spec.argv = [sys.executable, "-c", _LAUNCH, "-f", connection, "--ext", running.__name__]
        spec.argv += ["--HistoryManager.enabled=False"]
        if self.required:
            spec.argv = _bubblewrap(self.scratch, self.course, self.trusted) + spec.argv
            spec.interrupt_mode = "message"  # a signal would kill bubblewrap
        return self.km

    def start_new_kernel(self, **_: Any) -> None:
        super().start_new_kernel(
            cwd=str(self.scratch / "work"),
            # Bubblewrap's own environment can be read from inside it.
            env={} if self.required else os.environ | ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def output(self, outs: list[Any], msg: Any, *where: Any) -> Any:
        if msg["msg_type"] == "stream":
            room = MOST_PRINTED - sum(len(out.get("text", "")) for out in outs)
            if room <= 0:
                return None
            msg["content"]["text"] = msg["content"]["text"][:room]
        return super().output(outs, msg, *where)


def _unwanted(folder: str, names: list[str]) -> list[str]:
    """Notebooks may hold solutions, and a link may lead anywhere."""
    return [name for name in names if name.endswith(".ipynb") or Path(folder, name).is_symlink()]
