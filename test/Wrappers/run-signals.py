# A command under `tilefit run` has its signals, streams and status as if it stood alone.
# REQUIRES: pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

RUN = ["tilefit", "run", "--"]
# Prints each signal that it gets, until the highest.
LISTENER = """
import os, signal
heard = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGWINCH, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print(os.getpid(), flush=True)
while (number := signal.sigwait(heard)) != signal.SIGRTMAX:
    print("got", int(number), flush=True)
""".strip()
# A job in the background inherits these as ignored.
for number in [signal.SIGINT, signal.SIGTSTP]:
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    wait_until(lambda: not list((tmp_path / "tmp").iterdir()))


def wait_until(is_so):
    for _ in range(3000):
        if is_so():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")


def get_state(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def listen(before=""):
    command = [*RUN, sys.executable, "-c", before + LISTENER]
    process = subprocess.Popen(command, stdout=PIPE, text=True, process_group=0)
    return process, int(process.stdout.readline())


def shell(script, **options):
    return subprocess.run(
        [*RUN, "sh", "-c", script], capture_output=True, text=True, **options
    )


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_status(status):
    assert shell(f"exit {status}").returncode == status


@pytest.mark.parametrize("name", ["TERM", "KILL", "SEGV", "INT", "PIPE"])
def test_death_by_a_signal(name):
    done = shell(f"ulimit -c 0; kill -{name} $$")
    assert done.returncode == -getattr(signal, f"SIG{name}")
    assert "saw no kernels" in done.stderr and "bug" not in done.stderr


def test_a_command_that_cannot_run(tmp_path):
    for command, status in [("no such thing", 127), (tmp_path, 126)]:
        done = subprocess.run([*RUN, command], capture_output=True, text=True)
        assert done.returncode == status
        [line] = done.stderr.splitlines()
        assert line.startswith(f"tilefit: error: cannot run '{command}': ")


def test_streams_and_arguments():
    words = ["", "a b", "--help", "--", "$HOME", "@file", "-E", "x"]
    script = 'cat; printf "[%s]" "$@"; echo own >&2'
    done = subprocess.run(
        [*RUN, "sh", "-c", script, "sh", *words], input=b"\0\xff", capture_output=True
    )
    assert done.stdout == b"\0\xff" + "".join(f"[{word}]" for word in words).encode()
    assert done.stderr.startswith(b"own\ntilefit: ")


def test_a_closed_pipe_is_closed():
    reader, writer = os.pipe()
    script = f"import os; os.close(1); os.close({writer}); os.read(0, 1)"
    with subprocess.Popen(
        [*RUN, sys.executable, "-c", script], stdin=PIPE, stdout=PIPE, pass_fds=[writer]
    ) as process:
        os.close(writer)
        assert os.read(reader, 1) == process.stdout.read() == b""
        assert process.poll() is None


@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", "2>/dev/full"])
def test_a_summary_that_cannot_be_written(streams):
    assert (
        subprocess.run(
            f"tilefit run -- sh -c 'exit 3' {streams}", shell=True
        ).returncode
        == 3
    )


def test_it_inherits_the_same():
    def prepare():
        for number in [signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE]:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for command in [["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]]:
        plain, ours = (
            subprocess.check_output([*run, *command], preexec_fn=prepare)
            for run in [[], RUN]
        )
        assert plain == ours


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("before", ["", "import os; os.setsid()\n"])
def test_each_signal_arrives_once(send, before):
    process, _ = listen(before)
    for number in [
        signal.SIGINT,
        signal.SIGTERM,
        signal.SIGHUP,
        signal.SIGUSR1,
        signal.SIGWINCH,
        signal.SIGRTMIN,
    ]:
        send(process.pid, number)
        assert process.stdout.readline() == f"got {int(number)}\n"
    # The highest number comes last.
    process.send_signal(signal.SIGRTMAX)
    assert process.stdout.read() == "" and process.wait() == 0


def test_a_kill_takes_the_command_along():
    process, child = listen()
    process.kill()
    process.wait()
    wait_until(lambda: get_state(child) == "Z")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_job_control(send):
    process, child = listen()
    for _ in range(2):
        send(process.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert get_state(child) == "T"
        send(process.pid, signal.SIGCONT)
        process.send_signal(signal.SIGRTMIN)
        assert process.stdout.readline().startswith("got")
    process.send_signal(signal.SIGRTMAX)
    assert process.wait() == 0


def test_a_stop_that_is_overtaken():
    process, child = listen()
    own = Path(f"/proc/{process.pid}")
    children = own / f"task/{process.pid}/children"
    wait_until(lambda: len(children.read_text().split()) == 2)
    witness = int(children.read_text().split()[1])
    os.kill(witness, signal.SIGSTOP)
    wait_until(lambda: get_state(witness) == "T")
    os.killpg(process.pid, signal.SIGTSTP)
    # The witness is being asked.
    bit = 1 << signal.SIGTSTP - 1
    wait_until(
        lambda: not int((own / "status").read_text().split("ShdPnd:")[1][:17], 16) & bit
    )
    for member in [child, process.pid, witness]:
        os.kill(member, signal.SIGCONT)
    process.send_signal(signal.SIGRTMAX)
    assert process.wait(30) == 0


def test_a_stop_of_the_command_alone():
    process, child = listen()
    os.kill(child, signal.SIGSTOP)
    wait_until(lambda: get_state(child) == "T")
    os.kill(child, signal.SIGCONT)
    os.kill(child, signal.SIGRTMAX)
    assert process.wait(60) == 0


def test_a_terminal():
    process, terminal = pty.fork()
    if process == 0:
        os.execvp("tilefit", [*RUN, sys.executable, "-c", "input()\n" + LISTENER])
    with open(terminal, "r+b", buffering=0) as screen:
        screen.write(b"typed\n")
        assert screen.readline() == b"typed\r\n" and int(screen.readline())
        screen.write(b"\x03")
        assert screen.readline().endswith(b"got 2\r\n")
        os.kill(process, signal.SIGRTMAX)
        assert b"saw no kernels" in screen.readline()
        assert os.waitpid(process, 0)[1] == 0


def test_a_command_that_suspends_itself_gives_the_terminal_back():
    job = "tilefit run -- sh -c 'kill -TSTP $$; exit 7'"
    script = f"{job}; [ $? = {128 + signal.SIGTSTP} ] && fg"
    process, terminal = pty.fork()
    if process == 0:
        os.execvp("bash", ["bash", "-mc", script])
    with open(terminal, "rb"):
        wait_until(lambda: get_state(process) == "Z")
        assert os.WEXITSTATUS(os.waitpid(process, 0)[1]) == 7
