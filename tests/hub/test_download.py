"""The first run's download, with the Hub's client replaced."""

import errno
from types import SimpleNamespace

import pytest
from huggingface_hub.utils import httpx
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

from mner.hub.builtin import download

BASE_MODELS = [{"repo": "team/absent", "revision": "a" * 40, "files": {"a": 100, "b": 100}}]


def test_the_bar_is_true_over_xet(monkeypatch):
    shown, bars = [], []

    class Bar(download.tqdm):
        def __init__(self, **options):
            super().__init__(**options)
            bars.append(self)

        def update(self, n):
            self.n += n

    def over_xet(*_, tqdm_class, **__):
        with XetDownloadProgressReporter(reconstruction_desc="", total=100, log_level=0, tqdm_class=tqdm_class) as xet:
            for arrived, written in [(30, 0), (50, 50), (60, 90)]:
                counts = {"total_transfer_bytes_completed": arrived, "total_bytes_completed": written}
                rates = dict.fromkeys(["total_transfer_bytes_completion_rate", "total_bytes_completion_rate"])
                xet.update_progress(SimpleNamespace(total_bytes=100, **counts, **rates))
                shown.append(bars[0].n)

    monkeypatch.setattr(download, "tqdm", Bar)
    monkeypatch.setattr(download, "hf_hub_download", over_xet)
    download.download("base", BASE_MODELS)
    assert (shown, bars[0].n) == ([30, 50, 90, 130, 150, 190], 200)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (httpx.RemoteProtocolError("peer closed connection"), "peer closed connection"),
        (RuntimeError("CAS service error\nat line 7"), "CAS service error"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device"),
    ],
    ids=["cut", "xet", "full disk"],
)
def test_a_failed_download_is_one_line(monkeypatch, error, cause):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(download, "hf_hub_download", fail)
    with pytest.raises(OSError, match=f"^cannot download team/absent for the model base: {cause}$"):
        download.download("base", BASE_MODELS)
