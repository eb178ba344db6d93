"""One PostgreSQL cluster in a private folder: creating, starting and stopping its processes."""

import fcntl
import hashlib
import os
import pwd
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from profidb.errors import ConnectionFailedError

SUPERUSER = "profidb"
PORT = 5432  # only names the socket file; nothing listens on a network
SOCKET = f".s.PGSQL.{PORT}"
LONGEST_SOCKET_FOLDER = 88  # sun_path has 104 bytes on macOS, less the file's name
PATIENCE = 600  # seconds; recovery after a crash during a big load takes minutes
GIGABYTE = 1 << 30


class Cluster:
    """`folder` holds the data, the log and the socket. Callers take turns at changing its state."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "server.log"

    def host(self) -> str:
        """The socket's folder, or a short link to it where libpq cannot take the real path."""
        path = os.fsencode(self.folder)
        if len(path) <= LONGEST_SOCKET_FOLDER and path.isascii() and b"," not in path:
            return str(self.folder)
        links = Path(f"/tmp/profidb-{os.geteuid()}")
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise ConnectionFailedError(f"{links} is not private: remove it, or use a shorter PROFIDB_HOME")
        link = links / hashlib.sha256(path).hexdigest()[:32]
        with suppress(FileExistsError):
            link.symlink_to(self.folder)
        return str(link)

    def listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(f"{self.host()}/{SOCKET}") == 0

    def ready(self) -> bool:
        try:
            state = (self.data / "postmaster.pid").read_bytes().split()[-1:]
        except FileNotFoundError:
            return False
        return state in ([b"ready"], [b"standby"]) and self.listening()

    def create(self) -> None:
        """Make the data folder. It gets its name last, so that an interrupted attempt leaves none."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for abandoned in self.folder.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)  # its initdb may still be writing
        draft = Path(tempfile.mkdtemp(prefix="draft-", dir=self.folder))
        hand_over(self.folder)
        hand_over(draft)
        options = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        _run("initdb", draft, f"--username={SUPERUSER}", "--auth=reject", *options)
        # The kernel vouches for the client's account, so even the server's own account is kept out.
        (draft / "pg_hba.conf").write_text("local all,replication all peer map=owner\n")
        with (draft / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in _settings().items())
        draft.rename(self.data)

    def start(self) -> None:
        if self.data.stat().st_uid != server_account().get("user", os.geteuid()):
            raise ConnectionFailedError(f"{self.data} belongs to another user: run profidb as that user")
        # Every server process inherits this lock. Getting it proves that none is left, which a
        # process id cannot: after a crash it may belong to a zombie or to another program.
        with (self.folder / "alive.lock").open("a") as alive:
            deadline = time.monotonic() + PATIENCE
            while not self.ready():
                if not self.listening() and _try_lock(alive):
                    return self._launch(alive)
                if time.monotonic() > deadline:
                    raise ConnectionFailedError(f"the embedded server does not answer; see {self.log}")
                time.sleep(0.05)

    def stop(self) -> bool:
        if not self.listening():
            return False
        _run("pg_ctl", self.data, "stop", "--mode=fast", f"--timeout={PATIENCE}")
        return True

    def _launch(self, alive: IO[str]) -> None:
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.folder / f"{SOCKET}.lock").unlink(missing_ok=True)
        # Written at each start, since a home may be handed to another account.
        (self.data / "pg_ident.conf").write_text(f'owner "{pwd.getpwuid(os.geteuid()).pw_name}" all\n')
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".old"))
        arguments = ["start", f"--log=../{self.log.name}", f"--timeout={PATIENCE}"]
        try:
            _run("pg_ctl", self.data, *arguments, pass_fds=[alive.fileno()])
        except ConnectionFailedError as error:
            if not self.log.exists():
                raise
            ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-5:])
            raise ConnectionFailedError(f"the embedded server did not start:\n{ending}") from error


def server_account() -> dict[str, Any]:
    """Arguments for subprocess: PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(path: Path) -> None:
    if account := server_account():
        os.chown(path, account["user"], account["group"])


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _run(name: str, data: Path, *arguments: str, **options: Any) -> None:
    from profidb.database.programs import program  # not needed to reach a running server

    account = server_account()
    # Root's folder may lie inside one that the server's account cannot enter. The working directory is
    # set before root's rights are given up, and Linux lets a process name it without its parents.
    place = "/proc/self/cwd" if account and sys.platform == "linux" else str(data)
    environment = {"PATH": os.defpath, "LC_ALL": "C", "PGDATA": place}
    done = subprocess.run(
        [program(name), *arguments],
        cwd=data,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,  # Ctrl-C on a command must not reach the server
        **account,
        **options,
    )
    if done.returncode:
        raise ConnectionFailedError(f"{name} failed: {done.stderr.strip()}")


def _settings() -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    settings = {
        "listen_addresses": "",
        "port": str(PORT),
        "unix_socket_directories": "..",  # relative to the data, so the home's path has no limit
        # 4 GB hold the descriptions and indexes of 250,000 images. Unused buffers take no memory.
        "shared_buffers": f"{min(memory // 4, 4 * GIGABYTE) >> 20}MB",
        "maintenance_work_mem": f"{min(memory // 8, GIGABYTE) >> 20}MB",
        "max_parallel_maintenance_workers": str(min(os.cpu_count() or 1, 8) - 1),
        "effective_cache_size": f"{memory // 2 >> 20}MB",
        "work_mem": "32MB",
        "max_wal_size": "4GB",
        "random_page_cost": "1.1",
        "jit": "off",  # compiling takes longer than a search
        "log_checkpoints": "off",
    }
    # A parallel index build reserves all of maintenance_work_mem there, and containers offer 64 MB.
    if os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").total < 2 * GIGABYTE:
        settings["dynamic_shared_memory_type"] = "mmap"
    return settings
