import pytest

from shapegram.errors import InputError
from shapegram.io.paths import files_at


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["elm"], ["elm/2.txt", "elm/10.txt"]),
        (["elm/2.txt", "elm/10.txt"], ["2.txt", "10.txt"]),
        (["elm/2.txt", "oak/2.txt", "elm/../oak"], ["elm/2.txt", "oak/2.txt"]),
    ],
)
def test_folders_that_tell_files_apart_are_kept(tmp_path, paths, names):
    for name in ("elm/10.txt", "elm/2.txt", "elm/.git/HEAD", "oak/2.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    assert [name for name, _ in files_at([tmp_path / path for path in paths])] == names


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no files"):
        files_at([tmp_path])
