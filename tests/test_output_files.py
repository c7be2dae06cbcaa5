"""Output files are replaced atomically, even while a reader has them open."""

import errno
import threading
from pathlib import Path

import pytest

from hideseek_env import output_files
from hideseek_env.output_files import replacing


@pytest.fixture
def checkpoint(tmp_path):
    (file := tmp_path / "policy.npz").write_bytes(b"old")
    return file


@pytest.fixture
def reader(checkpoint, monkeypatch):
    """An open checkpoint, which then cannot be replaced on any system, as on Windows."""
    real_replace = Path.replace

    def replace(source, target):
        if not stream.closed:
            raise PermissionError(errno.EACCES, "Access is denied")
        return real_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    with checkpoint.open("rb") as stream:
        yield stream


def test_a_file_is_replaced_once_its_reader_closes_it(checkpoint, reader):
    with replacing(checkpoint) as stream:
        stream.write(b"new")
        threading.Timer(0.1, reader.close).start()
    assert [file.read_bytes() for file in checkpoint.parent.iterdir()] == [b"new"]


def test_a_reader_that_never_closes_causes_a_plain_error(checkpoint, reader, monkeypatch):
    monkeypatch.setattr(output_files, "_RETRY_SECONDS", 0.1)
    message = r"policy\.npz: cannot write the file: Access is denied"
    with pytest.raises(ValueError, match=message), replacing(checkpoint) as stream:
        stream.write(b"new")
    assert [file.read_bytes() for file in checkpoint.parent.iterdir()] == [b"old"]
