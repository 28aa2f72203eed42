"""Input past a limit is refused under a cap on memory and processor time."""

from pathlib import Path

import pytest
from PIL import Image

from mner.processing.media import images
from support.processes import python

UNDER_A_CAP = """
import re, resource, sys, time
from pathlib import Path
from mner.inference.installed_pipeline import load_pipeline
ner = load_pipeline(sys.argv[1], device="cpu")
ner("Bo")
size = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
resource.setrlimit(resource.RLIMIT_AS, (size + 2**30, size + 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20,) * 2)
for post in ("a " * 10**7, {"text": "Bo", "image": "huge.jpg"}, {"text": "Bo", "image": "wide.png"}):
    try:
        ner(post)
    except ValueError as error:
        print(error)
"""


@pytest.mark.slow
def test_oversized_text_file_and_picture(checkpoint, tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(5 * 2**30)
    Image.new("1", (13_000, 13_000)).save(tmp_path / "wide.png")
    text, size, pixels = python("-c", UNDER_A_CAP, checkpoint, cwd=tmp_path, OMP_NUM_THREADS=1).stdout.splitlines()
    assert "the limit is 2,000,000" in text
    assert "limit of 50,000,000 bytes" in size
    assert "the limit is 80,000,000" in pixels


MANY_THREADS = """
import re, sys, types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
sys.modules["processing"] = package = types.ModuleType("processing")  # alone, as mner takes seconds to import
package.__path__ = [sys.argv[1]]
from processing import images
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) // 1024
images.PIXELS_DECODED_AT_ONCE, before = 25_000_000, peak()
pictures = list(ThreadPoolExecutor(6).map(lambda path: images.load_image(path, 200), ["large.png"] * 6))
print(peak() - before)
"""


@pytest.mark.slow
def test_six_threads_need_the_memory_of_one_large_image(tmp_path):
    Image.new("RGBA", (5000, 5000)).save(tmp_path / "large.png", compress_level=1)  # 100 MB once decoded
    assert int(python("-c", MANY_THREADS, Path(images.__file__).parent, cwd=tmp_path).stdout) < 250
