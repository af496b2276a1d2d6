import zipfile

import pytest

from annotation.formats import release
from annotation.formats.table import FormatError

TRAIN, TEST = release.split_file("train"), release.split_file("test")
FILES = {
    TRAIN: [{"id": "a", "text": "One"}],
    TEST: [{"id": "b", "text": "Two"}],
    release.ANNOTATIONS: [{"item": "a"}],
}
MANIFEST = {
    **{"format": 1, "name": "N", "version": "1", "description": "", "notes": ""},
    **{"simulated": False, "annotations": 1, "rows": {"train": 1, "validation": 0, "test": 1}},
}


def build(folder, files=FILES, manifest=MANIFEST):
    draft = release.Draft(folder)
    for name, rows in files.items():
        draft.add_rows(name, list(rows[0]), rows)
    return draft.seal(manifest)


def test_the_same_files_give_the_same_sound_zip(tmp_path):
    first, second = build(tmp_path / "1"), build(tmp_path / "2")
    assert first.read_bytes() == second.read_bytes()
    assert release.verify(first) == MANIFEST


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({TRAIN: b"{}\n"}, "train.jsonl has changed"),
        ({TEST: None}, "test.jsonl is missing"),
        ({"extra.txt": b"Hi"}, "extra.txt was added later"),
        ({release.CHECKSUMS: None}, "has no SHA256SUMS"),
    ],
)
def test_a_changed_zip_is_caught(tmp_path, changes, fault):
    with zipfile.ZipFile(build(tmp_path)) as sound:
        members = {name: sound.read(name) for name in sound.namelist()} | changes
    with zipfile.ZipFile(tmp_path / "changed.zip", "w") as changed:
        for name, content in members.items():
            if content is not None:
                changed.writestr(name, content)
    with pytest.raises(FormatError, match=fault):
        release.verify(tmp_path / "changed.zip")


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({TEST: [{"id": "a", "text": "Two"}]}, "in the release twice"),
        ({TEST: [{"id": "b", "text": "One"}]}, "in both train and test"),
        ({TEST: [{"text": "Two"}]}, "not a Goldsmith release"),
        ({release.ANNOTATIONS: [{"item": "z"}]}, "which is not here"),
        ({release.ANNOTATIONS: [{"item": "a"}] * 2}, "not as many rows"),
    ],
)
def test_unsound_content_is_caught_under_right_checksums(tmp_path, changes, fault):
    with pytest.raises(FormatError, match=fault):
        release.verify(build(tmp_path, FILES | changes))


def test_a_cut_off_download_is_caught(tmp_path):
    path = build(tmp_path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(FormatError, match="not a readable zip"):
        release.verify(path)
