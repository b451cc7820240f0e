import errno
import os
import stat

import pytest

from gaintree.errors import UsageError
from gaintree.files import check_output, replacing, write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and pipes")


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, failure):
    path = tmp_path / "out"
    path.write_text("old")

    def fail_halfway():
        with replacing(path) as draft:
            draft.write_text("half")
            raise failure

    with pytest.raises(type(failure)):
        fail_halfway()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


@posix
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    path, link = tmp_path / "real", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_file(link, "東京\n")
    assert link.is_symlink()
    assert path.read_bytes() == "東京\n".encode()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_file(pipe, "through")
        assert reader.read() == "through"
    assert pipe.is_fifo()


@posix
@pytest.mark.parametrize("source", ["a.data", "./a.data", "soft", "hard", "*.data", "a.names"])
def test_an_input_is_known_under_any_name(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "a.data").touch()
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    with pytest.raises(UsageError, match="is an input"):
        check_output(path, "other.csv", None, source)
    check_output("b.data", source)


def test_a_folder_that_is_missing_or_in_the_way_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        check_output(tmp_path / "nowhere" / "out")
    with pytest.raises(IsADirectoryError):
        check_output(tmp_path)
