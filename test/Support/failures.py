"""A ptxas that is missing, crashes or hangs, a full disk and an interrupt leave no partial output,
no temporary file and no process behind, whichever command meets them."""

# REQUIRES: ptxas, nvcc
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %expand %S/../PTX/Transforms/Stream/guards.ptx > drain.ptx
# RUN: %python %s

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

HERE = Path.cwd()
# A percent sign means something to LLVM's functions for temporary files.
TEMPORARY, OUTPUT = HERE / "tmp%", HERE / "100%" / "out"
STARTED = HERE / "started"
COMMANDS = {
    "opt": f"tilefit opt drain.ptx -o {OUTPUT.relative_to(HERE)}",
    "report": f"tilefit report drain.ptx --html {OUTPUT.relative_to(HERE)}",
    "ptxas": f"tilefit-ptxas -arch=sm_100a drain.ptx -o {OUTPUT.relative_to(HERE)}",
    "nvcc": f"tilefit nvcc ./nvcc -arch=sm_100a -cubin drain.ptx -o {OUTPUT.relative_to(HERE)}",
}
REAL = f"'{shutil.which('ptxas')}' \"$@\""
CRASH = "kill -KILL $$"
# A script that stands for ptxas passes no signal on.
HANG = "sh -c 'echo $$ > pid && mv pid started && exec sleep 300'; exit"
# The real nvcc, with a profile that finds bin/ptxas first.
NVCC = """[ "$1" = --dryrun ] || exec nvcc "$@"
nvcc "$@" 2>&1 | sed "s|^#. PATH=|&$PWD/bin:|" >&2"""


def write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def start(command, ptxas, prepare=None, **variables):
    for folder in [TEMPORARY, OUTPUT.parent]:
        folder.mkdir(exist_ok=True)
    OUTPUT.write_text("old")
    STARTED.unlink(missing_ok=True)
    write_script(HERE / "nvcc", NVCC)
    write_script(HERE / "bin/ptxas", ptxas)
    defaults = {"TMPDIR": str(TEMPORARY), "TILEFIT_PTXAS": "bin/ptxas"}

    def set_up():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        if prepare:
            prepare()

    return subprocess.Popen(
        COMMANDS[command].split(),
        env=os.environ | defaults | variables,
        preexec_fn=set_up,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process, status, says="", written=False):
    log = process.communicate(timeout=120)[0]
    context = (process.args, process.returncode, log)
    assert process.returncode == status and says in log, context
    assert not list(TEMPORARY.iterdir()), context
    assert list(OUTPUT.parent.iterdir()) == [OUTPUT], context
    assert (OUTPUT.read_bytes() != b"old") == written, context
    # A signal takes a moment to end a process that nobody waits for.
    deadline = time.monotonic() + 60
    while STARTED.exists() and is_running(STARTED.read_text().strip()):
        assert time.monotonic() < deadline, context
        time.sleep(0.01)


def is_running(pid):
    try:
        return ") Z " not in Path("/proc", pid, "stat").read_text()
    except OSError:
        return False


def wait_for_ptxas(process):
    while not STARTED.exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def ignore_hangup():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


# Without a ptxas that works, opt goes by its model, and the wrappers do as the stock tools do.
MODEL = "by the model alone, because cannot run"
finish(start("opt", "", TILEFIT_PTXAS="gone"), 0, MODEL, written=True)
finish(start("opt", CRASH), 0, MODEL, written=True)
finish(start("opt", HANG, TILEFIT_TIMEOUT="1"), 0, "timed out after 1 s", written=True)
finish(start("report", "", TILEFIT_PTXAS="gone"), 1, "cannot run 'gone'")
finish(start("report", CRASH), 1, "Killed")
finish(start("report", HANG, TILEFIT_TIMEOUT="1"), 1, "timed out after 1 s")
finish(start("ptxas", "", TILEFIT_PTXAS="gone"), 1, "gone: no such program")
finish(start("ptxas", CRASH), -signal.SIGKILL)
finish(start("nvcc", CRASH), 0, "the code is left as it is", written=True)
HANG_ONCE = f"[ -e started ] && exec {REAL}\n{HANG}"
finish(start("ptxas", HANG_ONCE, TILEFIT_TIMEOUT="1"), 0, "timed out", written=True)

for name in COMMANDS:
    for interrupt in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
        running = start(name, HANG)
        wait_for_ptxas(running)
        running.send_signal(interrupt)
        finish(running, -interrupt)

# Under nvcc the signal has to pass a shell and the step that stands in for cicc.
COMMANDS["cicc"] = COMMANDS["nvcc"].replace("drain.ptx", "empty.cu")
Path("empty.cu").touch()
for interrupt in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
    running = start("cicc", HANG)
    wait_for_ptxas(running)
    running.send_signal(interrupt)
    finish(running, -interrupt)

# Files that may be those of another nvcc with the same process id stay.
running = start("cicc", HANG)
wait_for_ptxas(running)
other = Path(f"{min(TEMPORARY.glob('tmpxft*'))}"[:-1] + "1")
other.touch()
running.send_signal(signal.SIGTERM)
running.communicate(timeout=120)
assert other.exists()
shutil.rmtree(TEMPORARY)

# A ptxas that ignores the signal goes too. A signal that the caller ignores ends nothing.
running = start("opt", f"trap '' TERM; {HANG}", ignore_hangup)
wait_for_ptxas(running)
running.send_signal(signal.SIGHUP)
running.send_signal(signal.SIGTERM)
finish(running, -signal.SIGTERM)

# No room for a file.
finish(
    start("opt", REAL, limit_files), 1, "out: error: cannot write it: File too large"
)
finish(start("report", REAL, limit_files), 1, "File too large")
finish(start("ptxas", "exit 7", limit_files), 7, "File too large")

# On a full disk ptxas cuts its cubin short and reports success. That one is not passed on.
CUT = f'{REAL}; for last; do :; done; case $last in "$TMPDIR"*) truncate -s -8 "$last";; esac'
for name in ["ptxas", "nvcc"]:
    finish(start(name, CUT), 0, "no room for ptxas's output", written=True)
    subprocess.run(["llvm-readelf", "--all", OUTPUT], check=True, capture_output=True)

# Nor does a partial file stay where ptxas writes the output itself.
TRUNCATE = f"{REAL}; truncate '{OUTPUT}' -s"
for name, ptxas, status, says in [
    ("ptxas", f"{TRUNCATE} -8", 1, "there is no room for '100%/out'"),
    ("ptxas", f"{TRUNCATE} 0; {CRASH}", -signal.SIGKILL, ""),
    ("nvcc", f"{TRUNCATE} -8", 1, "there is no room for '100%/out'"),
]:
    running = start(name, ptxas, TILEFIT_OPTIONS="--no-measure --no-drain")
    log = running.communicate(timeout=120)[0]
    assert running.returncode == status and says in log, (ptxas, log)
    assert not OUTPUT.exists() and not list(TEMPORARY.glob("tilefit*")), ptxas

# A caller that ignores SIGCHLD passes that on.
for name in ["opt", "ptxas"]:
    running = start(name, REAL, lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    finish(running, 0, "ptxas reports" if name == "opt" else "", written=True)

# A read-only output is replaced, and stays read-only. Root would prove nothing.
OUTPUT.write_text("old")
OUTPUT.chmod(0o444)
OUTPUT.parent.chmod(0o777)
shutil.copy(shutil.which("tilefit"), OUTPUT.parent)
done = subprocess.run(
    ["./tilefit", "opt", "--no-measure", "-", "-o", OUTPUT.name],
    input=Path("drain.ptx").read_text(),
    cwd=OUTPUT.parent,
    user=65534 if os.getuid() == 0 else None,
    capture_output=True,
    text=True,
)
assert done.returncode == 0 and ".version" in OUTPUT.read_text(), done
assert OUTPUT.stat().st_mode & 0o777 == 0o444
