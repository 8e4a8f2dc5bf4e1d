"""Threads, other processes and Ctrl-C."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from material import SIGN, STREET, STREETS, VISITOR, read

import daymark


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_threads_share_a_finder_and_a_catalog(finder, town, threads):
    def work(photo):
        return finder.find(photo), town.identify(photo)

    photos = [VISITOR, *STREETS.iterdir()] * 2
    expected = list(map(work, photos))
    daymark.set_threads(threads)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, photos)) == list(map(work, photos)) == expected
    finally:
        daymark.set_threads(None)
    assert work(VISITOR) == expected[0]


def test_python_runs_during_a_call(finder):
    """With so long a switch interval, this thread gets its turn early only if the other gives the GIL up."""
    interval, large = sys.getswitchinterval(), np.tile(read(STREET), (3, 3, 1))
    worker, turns = threading.Thread(target=lambda: finder.find(large, channels="bgr")), 0
    sys.setswitchinterval(100)
    try:
        worker.start()
        while worker.is_alive():
            turns += 1
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 10


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_finder_works_in_other_processes(finder, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(finder.find, [STREET]).get(300) == finder.find(STREET)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_catalog_in_a_fork_is_refused_rather_than_hung(town, tmp_path):
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(daymark.CatalogError, match="spawn"):
        pool.apply_async(daymark.Catalog, [tmp_path / "town.db"]).get(300)


INTERRUPTED = """
import os, signal, sys, threading, daymark
sign, street, clip = sys.argv[1:]
finder, photos = daymark.learn(sign), [open(street, "rb").read()] * 2000
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {work}
except KeyboardInterrupt:
    print(finder.find(street)[0].landmark)
"""


@pytest.mark.parametrize("work", ["daymark.rank(sign, photos)", "list(finder.sightings([clip] * 100_000))"])
def test_ctrl_c_interrupts_and_the_module_goes_on(clip, work):
    script = [sys.executable, "-c", INTERRUPTED.format(work=work), SIGN, STREET, clip]
    assert subprocess.check_output(script, text=True, timeout=300) == "sign\n"


def test_ctrl_c_ends_the_command(clip):
    line = [sys.executable, "-m", "daymark", "find", "--json", "--model", SIGN, *[clip] * 500]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=300)
    assert out.count(b"\n") < 10_000 and b"Traceback" not in errors
