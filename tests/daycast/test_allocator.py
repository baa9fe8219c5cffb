import platform
import subprocess
import sys

import pytest

PAGE_FAULTS_OF_A_SECOND_BUFFER = """
from concurrent.futures import ThreadPoolExecutor
from resource import RUSAGE_SELF, getrusage
from daycast.allocator import keep_training_memory

def fill():
    before = getrusage(RUSAGE_SELF).ru_minflt
    b"x" * 200_000_000
    return getrusage(RUSAGE_SELF).ru_minflt - before

keep_training_memory()
with ThreadPoolExecutor(1) as thread:
    thread.submit(fill).result()
    print(thread.submit(fill).result())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is set")
@pytest.mark.parametrize(("installed", "reused"), [("nothing", True), ("libtpu", False)])
def test_a_thread_reuses_a_large_buffer_unless_there_is_an_accelerator(tmp_path, installed, reused):
    (tmp_path / f"{installed}.py").touch()
    faults = subprocess.check_output([sys.executable, "-c", PAGE_FAULTS_OF_A_SECOND_BUFFER], cwd=tmp_path)
    assert (int(faults) < 50) == reused
