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
