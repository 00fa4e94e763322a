"""Progress, other threads and Ctrl+C."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from conftest import COMMAND, MODEL, pixels

import driftloupe

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")
# Minutes of work, which each test ends early.
ENDLESS = {"model": MODEL, "data": "reference.zip", "smoothgrad": 1000, "with_attributions": True}


class Enough(Exception):
    pass


def test_progress_counts_to_the_end_on_the_callers_thread():
    seen = []

    def note(progress):
        seen.append((threading.current_thread(), progress))

    driftloupe.profile(model=MODEL, data="reference.zip", on_progress=note)
    assert {thread for thread, _ in seen} == {threading.current_thread()}
    assert seen[-1][1] == driftloupe.Progress("samples", 200, 200)


def test_python_runs_beside_a_job():
    """Without a callback or an array, only the job's own release of the GIL lets it."""
    job = threading.Thread(target=driftloupe.profile, kwargs=ENDLESS | {"smoothgrad": 20})
    ticks = [time.monotonic()]
    job.start()
    while job.is_alive():
        time.sleep(0.001)
        ticks.append(time.monotonic())
    assert np.median(np.diff(ticks)) < 0.025
    assert len(ticks) > 20


def test_an_exception_in_the_callback_ends_the_work():
    def stop(progress):
        if progress.done:
            raise Enough

    data = np.tile(pixels("reference.zip"), (100, 1, 1))
    with pytest.raises(Enough):
        driftloupe.profile(**ENDLESS | {"data": data, "smoothgrad": 20}, on_progress=stop)
    for _ in range(20):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.01:
            return
    pytest.fail("its threads are still busy")


@posix
def test_ctrl_c_raises_and_leaves_python_usable():
    script = f"""
import driftloupe, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    driftloupe.profile(**{ENDLESS}, on_progress=lambda it: it.done or print(flush=True))
except KeyboardInterrupt:
    print(driftloupe.profile(data="reference.zip").used)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=20)[0].split() == [b"200"]
    assert child.returncode == 0


@posix
def test_ctrl_c_ends_the_command():
    flags = ["--smoothgrad", "1000", "-o", "a.npy"]
    with subprocess.Popen(
        [COMMAND, "attribute", MODEL, "reference.zip", *flags],
        stderr=subprocess.PIPE,
        # A job in the background inherits an ignored signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        time.sleep(1)
        child.send_signal(signal.SIGINT)
        assert child.wait(timeout=5) == -signal.SIGINT


def used(data):
    return driftloupe.profile(model=MODEL, data=data).used


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_run_a_job_after_its_parent_has():
    expected = used("clean.zip")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(used, ["clean.zip"]).get(timeout=30) == expected


def test_clear_drift_is_told_early():
    heard = []
    images = pixels("reference.zip")
    report = driftloupe.check(
        model=MODEL, target=images[::2] // 2, reference=images[1::2], on_verdict=heard.append
    )
    (verdict,) = heard
    assert verdict.early and verdict.samples == 16 and "darker" in verdict.cause
    assert verdict.p_value <= 0.002 and report.verdict.drift
