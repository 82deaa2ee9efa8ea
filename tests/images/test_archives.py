import contextlib
import io
import struct
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concordance.errors import InputError
from concordance.pictures import limits
from concordance.pictures.archives import archive_entries, folder_entries, is_archive

MESSY_FOLDER = {
    "lesions/b.jpg": b"b",
    "lesions/a.jpg": b"a",
    "lesions/left/1.jpg": b"left",
    "lesions/right/1.jpg": b"right",
    "lesions/.DS_Store": b"",
    "lesions/._a.jpg": b"",
    "lesions/Thumbs.db": b"",
    "lesions/.git/config": b"",
    "__MACOSX/lesions/._a.jpg": b"",
}
ITS_IMAGES = [("a.jpg", b"a"), ("b.jpg", b"b"), ("lesions/left/1.jpg", b"left"), ("lesions/right/1.jpg", b"right")]
# Offsets of fields within an entry of a ZIP's index.
FLAGS, CHECKSUM, EXPANDED_SIZE = 8, 16, 24


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_first_entry_changed(data, offset, value):
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def contents(data):
    with archive_entries(io.BytesIO(data)) as entries:
        return [(entry.name, entry.read()) for entry in entries]


def test_a_zip_made_on_macos_gives_its_images_and_no_system_files():
    assert contents(zipped({"lesions/": b"", **MESSY_FOLDER})) == ITS_IMAGES


def test_a_folder_gives_the_same_as_its_zip_even_below_a_hidden_folder(tmp_path):
    for name, content in MESSY_FOLDER.items():
        path = tmp_path / ".hidden" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert [(entry.name, entry.read()) for entry in folder_entries(tmp_path / ".hidden")] == ITS_IMAGES


@pytest.mark.parametrize(
    "stored", ["lesio\u0301n.jpg".encode(), "lesión.jpg".encode("cp437")], ids=["macOS", "Windows"]
)
def test_accented_names_read_as_they_were_typed(stored):
    placeholder = "x" * len(stored)
    assert contents(zipped({placeholder: b"a"}).replace(placeholder.encode(), stored)) == [("lesión.jpg", b"a")]


def test_names_that_are_not_text_are_refused():
    with pytest.raises(InputError, match="cannot be read as text"):
        contents(zipped({"xxx.jpg": b"a"}).replace(b"xxx", b"\x01\x02\xa2"))


def test_a_late_name_in_another_encoding_is_refused_and_not_garbled():
    data = zipped({f"XX{number:0200}.jpg": b"" for number in range(1100)} | {"ZZ.jpg": b""}, zipfile.ZIP_STORED)
    with pytest.raises(InputError, match="cannot be read as text"):
        contents(data.replace(b"XX0", "é0".encode()).replace(b"ZZ.jpg", "éa.jpg".encode("cp850")))


def test_names_never_point_outside_the_archive():
    names = [name for name, _ in contents(zipped({"../up/a.jpg": b"", "/root/a.jpg": b"", "windows\\b.jpg": b""}))]
    assert names == ["root/a.jpg", "up/a.jpg", "b.jpg"]


def test_all_of_204_files_are_listed():
    assert len(contents(zipped({f"{number}.jpg": b"" for number in range(204)}))) == 204


@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [
        ("a.zip", b"PK\x03\x04", True),
        ("download", b"PK\x03\x04", True),
        ("empty.zip", b"PK\x05\x06", True),
        ("photo.zip", b"\xff\xd8\xff\xe0", False),
        ("labels.XLSX", b"PK\x03\x04", False),
    ],
)
def test_an_archive_is_known_by_its_content(name, head, expected):
    assert is_archive(name, head) is expected


@pytest.mark.parametrize(
    ("offset", "value", "reason"),
    [
        (FLAGS, b"\x01", "encrypted"),
        (CHECKSUM, b"oops", "damaged"),
        (EXPANDED_SIZE, struct.pack("<I", 10), "damaged"),
        (EXPANDED_SIZE, struct.pack("<I", limits.MAX_FILE_BYTES + 1), "too large"),
    ],
)
def test_one_bad_entry_is_refused_and_the_next_is_read(offset, value, reason):
    data = with_first_entry_changed(zipped({"bad.jpg": bytes(1000), "good.jpg": b"good"}), offset, value)
    with archive_entries(io.BytesIO(data)) as (bad, good):
        with pytest.raises(InputError, match=reason):
            bad.read()
        assert good.read() == b"good"


def test_unusual_compression_is_named_as_the_cause():
    with pytest.raises(InputError, match="compression is not supported"):
        contents(zipped({"a.jpg": b"a"}, zipfile.ZIP_BZIP2))


def test_a_truncated_zip_is_refused():
    with pytest.raises(InputError, match="truncated"):
        contents(zipped(MESSY_FOLDER)[:-30])


def test_a_small_zip_that_would_expand_hugely_is_refused_unread():
    with pytest.raises(InputError, match="when unpacked"):
        contents(with_first_entry_changed(zipped({"a.jpg": b"a"}), EXPANDED_SIZE, struct.pack("<I", 10**9)))


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("MAX_ARCHIVE_BYTES", "too large"), ("MAX_ARCHIVE_ENTRIES", "too many"), ("MAX_ARCHIVE_INDEX_BYTES", "too long")],
)
def test_a_zip_past_a_limit_is_refused(monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 8)
    with pytest.raises(InputError, match=reason):
        contents(zipped(MESSY_FOLDER))


def test_a_missing_folder_and_an_oversized_or_vanished_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        folder_entries(tmp_path / "missing")
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    [entry] = folder_entries(tmp_path)
    with pytest.raises(InputError, match="too large"):
        entry.read()
    (tmp_path / "huge.tif").unlink()
    with pytest.raises(InputError, match="cannot be read"):
        entry.read()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_refused_or_gives_true_content(changes):
    data = bytearray(zipped({"a.jpg": b"lesion" * 9}))
    for position, value in changes:
        data[position % len(data)] = value
    with contextlib.suppress(InputError):
        assert all(content == b"lesion" * 9 for _, content in contents(bytes(data)))
