"""Writing files without losing any."""

import pytest

from earpoint import EarpointError
from earpoint.util.files import atomic_write, refuse_overwrite


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.earpoint"
    path.write_text("old")

    def fail_halfway():
        with atomic_write(path) as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(EarpointError, match=r"model\.earpoint: cannot be written \(No space"):
        fail_halfway()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_write(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "real").read_text() == "new"


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "talk.wav").touch()
    (tmp_path / "link.png").symlink_to(tmp_path / "talk.wav")
    with pytest.raises(EarpointError, match="would overwrite the input"):
        refuse_overwrite(tmp_path / "link.png", [None, "absent.wav", tmp_path / "talk.wav"])


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("no/a.png", "no folder")])
def test_an_impossible_output_is_refused_before_the_work(tmp_path, name, cause):
    with pytest.raises(EarpointError, match=cause):
        refuse_overwrite(tmp_path / name, [])


def test_a_replaced_file_keeps_its_mode_and_is_never_more_open_than_that(tmp_path):
    path = tmp_path / "private"
    path.write_text("old")
    path.chmod(0o600)
    with atomic_write(path) as temporary:
        assert temporary.stat().st_mode & 0o777 == 0o600
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_an_output_that_replaces_nothing_spares_a_file_that_came_while_it_was_written(tmp_path):
    path = tmp_path / "voice.wav"

    def lose_a_race():
        with atomic_write(path, replaces=None) as temporary:
            temporary.write_text("second")
            path.write_text("first")

    with pytest.raises(EarpointError, match="exists, and would be lost"):
        lose_a_race()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]
