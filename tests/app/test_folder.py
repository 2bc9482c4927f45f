from pathlib import Path

import pytest

import fedpm
from fedpm_shared.errors import InputError
from fedpm_shared.results.folder import MANIFEST, write_folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_result_replaces_an_untouched_one_whole(tmp_path):
    write_folder(tmp_path / "out", {"result.json": b"1", "models/01.sdfa": b"a"})
    write_folder(tmp_path / "out", {"result.json": b"2"})
    assert contents(tmp_path) == {"out/result.json": b"2"}


@pytest.mark.parametrize("name", ["notes.txt", "result.json", "models/mine.sdfa"])
def test_a_users_own_file_is_never_replaced(name, tmp_path):
    write_folder(tmp_path / "out", {"result.json": b"1", "models/01.sdfa": b"a"})
    (tmp_path / "out" / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        write_folder(tmp_path / "out", {"result.json": b"2", "models/mine.sdfa": b"b"})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", ["replace", "rename"])
def test_a_failed_write_leaves_the_earlier_result(failing, tmp_path, monkeypatch):
    write_folder(tmp_path / "out", {"result.json": b"1"})
    original = getattr(Path, failing)

    def full_disk(path, *arguments, **options):
        if path.name.startswith((".report.html", "new")):
            raise OSError("No space left on device")
        return original(path, *arguments, **options)

    monkeypatch.setattr(Path, failing, full_disk)
    with pytest.raises(OSError, match="the disk is full"):
        write_folder(tmp_path / "out", {"result.json": b"2", "report.html": b""})
    assert contents(tmp_path) == {"out/result.json": b"1"}


@pytest.mark.parametrize("name", ["../escape", "/escape", "models/../../escape", "C:\\escape"])
def test_a_result_cannot_write_outside_its_folder(name, tmp_path):
    with pytest.raises(InputError, match="outside"):
        write_folder(tmp_path / "out", {name: b"x"})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "holds no result.json"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 2}', "newer"),
    ],
)
def test_loading_says_what_is_wrong_with_a_folder(text, complaint, tmp_path):
    if text:
        (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=complaint):
        fedpm.load(tmp_path)


def test_a_private_folder_stays_private_and_a_link_in_it_is_the_users(tmp_path):
    (tmp_path / "out").mkdir(mode=0o700)
    write_folder(tmp_path / "out", {"result.json": b"1"})
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700
    (tmp_path / "out" / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="link"):
        write_folder(tmp_path / "out", {"result.json": b"2"})
