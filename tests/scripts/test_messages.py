"""What any command prints. `mner example` stands for them, with its work replaced."""

import errno
import io
import logging
import socket
import threading
from pathlib import Path

import pytest
import torch
from huggingface_hub import file_download
from safetensors import SafetensorError

from mner_command import main


@pytest.fixture
def command(monkeypatch):
    def run(work):
        monkeypatch.setattr("mner.scripts.example.run", lambda *_: work())
        return main(["example"])

    return run


def raising(error, cause=None):
    def work():
        raise error from cause

    return work


def test_escapes_in_warnings_and_errors_are_shown_as_text(command, capsys):
    def work():
        logging.getLogger("mner.data").warning("row 1: \x1b[2J\u202e")
        raise ValueError("row 2: \x9b2J\r")

    assert command(work) == 2
    assert capsys.readouterr().err == "row 1: \\u001b[2J\\u202e\nmner example: error: row 2: \\u009b2J\\u000d\n"


def test_redirected_output_is_utf8(command, monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert command(lambda: print("Łódź", end="", flush=True)) == 0
    assert stream.buffer.getvalue() == "Łódź".encode()


@pytest.mark.parametrize(
    "work",
    [
        raising(SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")),
        raising(Exception("An error occurred while generating"), OSError(errno.ENOSPC, "No space left on device")),
        pytest.param(
            lambda: torch.save(torch.zeros(99_999), "/dev/full"),
            marks=pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full"),
        ),
    ],
    ids=["safetensors", "datasets", "torch"],
)
def test_a_full_disk_takes_one_line(command, capsys, work):
    assert command(work) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "a file could not be written (" in line


def test_a_cut_download_takes_one_line(command, capsys):
    def answer_in_part():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nhalf")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_in_part, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/weights"
        assert command(lambda: file_download.http_get(url, io.BytesIO(), _nb_retries=0)) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("mner example: error: a download failed: peer closed")


def test_a_bug_keeps_its_traceback(command):
    with pytest.raises(KeyError):
        command(raising(KeyError("a bug")))
