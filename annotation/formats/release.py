"""The zip of a release: writing it, and checking that it is sound."""

import hashlib
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from annotation.formats.table import FormatError
from annotation.formats.writing import write

FORMAT = 1
SPLITS = ("train", "validation", "test")
MANIFEST = "manifest.json"
CHECKSUMS = "SHA256SUMS"
ANNOTATIONS = "annotations/annotations.jsonl"
UNSETTLED = "annotations/other_items.jsonl"  # annotated, but in no split


def split_file(split: str) -> str:
    return f"data/{split}.jsonl"


class Draft:
    """A release being put together in a scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self.folder, self.zip = scratch / "files", scratch / "release.zip"
        for name in (*map(split_file, SPLITS), ANNOTATIONS, UNSETTLED):
            self.add_text(name, "")

    def add_text(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def add_rows(self, name: str, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
        with (self.folder / name).open("ab") as file:
            file.writelines(write("jsonl", columns, rows))

    def seal(self, manifest: dict[str, Any]) -> Path:
        """Add the manifest and the checksums. The same files give the same bytes."""
        self.add_text(MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
        self.add_text("README.md", _readme(manifest))
        files = (path for path in self.folder.rglob("*") if path.is_file())
        names = sorted(path.relative_to(self.folder).as_posix() for path in files)
        sums = []
        for name in names:
            with (self.folder / name).open("rb") as file:
                sums.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n")
        self.add_text(CHECKSUMS, "".join(sums))
        with zipfile.ZipFile(self.zip, "w") as archive:
            for name in (*names, CHECKSUMS):
                member = zipfile.ZipInfo(name)  # dated 1980, whatever today is
                member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
                member.file_size = (self.folder / name).stat().st_size
                with (self.folder / name).open("rb") as source, archive.open(member, "w") as sink:
                    shutil.copyfileobj(source, sink)
        return self.zip


def _readme(manifest: dict[str, Any]) -> str:
    simulated = "The texts are model-written and the annotators simulated." * manifest["simulated"]
    rows = "\n".join(
        f"| `{split_file(split)}` | {count:,} items with gold; null where a question has none |"
        for split, count in manifest["rows"].items()
    )
    parts = (
        f"# {manifest['name']} {manifest['version']}",
        manifest["description"],
        simulated,
        manifest["notes"],
        f"""| file | holds |
|---|---|
{rows}
| `{ANNOTATIONS}` | all {manifest["annotations"]:,} annotations, under pseudonyms |
| `{UNSETTLED}` | annotated items that are in no split, such as open disputes |
| `guidelines.md`, `guidelines/` | the latest guidelines, and every version |
| `{MANIFEST}` | questions, labels, rounds, and agreement with its interval |
| `{CHECKSUMS}` | checksums, for `goldsmith verify` or `sha256sum -c` |""",
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def verify(path: Path) -> dict[str, Any]:
    """The manifest of a sound release. Raises FormatError with the first fault found."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sums(archive)
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise FormatError("A newer Goldsmith made this release. Upgrade to check it.")
            _check_rows(archive, manifest)
            return manifest
    except FormatError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise FormatError(f"This is not a readable zip file: {error}.") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise FormatError(f"This is not a Goldsmith release: {error}.") from None


def _check_sums(archive: zipfile.ZipFile) -> None:
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if CHECKSUMS not in names:
        raise FormatError(f"This is not a Goldsmith release: it has no {CHECKSUMS}.")
    listed = {line[66:]: line[:64] for line in archive.read(CHECKSUMS).decode().splitlines()}
    if len(set(names)) < len(names):
        raise FormatError("The zip holds two files under one name.")
    for name in sorted(set(names) - {CHECKSUMS} ^ listed.keys()):
        raise FormatError(f"{name} is missing." if name in listed else f"{name} was added later.")
    for name, wanted in listed.items():
        with archive.open(name) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != wanted:  # type: ignore[call-overload]
                raise FormatError(f"{name} has changed: its checksum does not match.")


def _check_rows(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    ids: set[str] = set()
    split_of_text: dict[bytes, str] = {}
    for split in SPLITS:
        before = len(ids)
        for row in _rows(archive, split_file(split)):
            if row["id"] in ids:
                raise FormatError(f"The item “{row['id']}” is in the release twice.")
            ids.add(row["id"])
            text = hashlib.sha256(row["text"].encode()).digest()
            if (other := split_of_text.setdefault(text, split)) != split:
                raise FormatError(f"The text of “{row['id']}” is in both {other} and {split}.")
        if len(ids) - before != manifest["rows"][split]:
            raise FormatError(f"{split_file(split)} has not as many rows as the manifest says.")
    ids.update(row["id"] for row in _rows(archive, UNSETTLED))
    count = 0
    for row in _rows(archive, ANNOTATIONS):
        count += 1
        if row["item"] not in ids:
            raise FormatError(f"An annotation is about “{row['item']}”, which is not here.")
    if count != manifest["annotations"]:
        raise FormatError(f"{ANNOTATIONS} has not as many rows as the manifest says.")


def _rows(archive: zipfile.ZipFile, name: str) -> Iterator[dict[str, Any]]:
    with archive.open(name) as file:
        yield from map(json.loads, file)
