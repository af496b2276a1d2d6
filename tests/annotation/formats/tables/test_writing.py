import itertools
import json

import pytest

from annotation.formats.tables.jsonl import plain_lines
from annotation.formats.tables.table import FormatError
from annotation.formats.tables.writing import write


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_chunks_go_out_while_rows_still_come(extension):
    chunks = write(extension, ["text"], itertools.repeat({"text": "x" * 100}))
    assert all(64_000 < len(chunk) < 70_000 for chunk in itertools.islice(chunks, 3))


def test_json_lines_are_exact_and_one_row_is_one_line():
    row = {"text": "=é\r\n\u2028\x85🙂", "n": 10**20, "unasked": 1}
    (line,) = b"".join(write("jsonl", ["n", "text", "gap"], [row])).decode().splitlines()
    assert list(json.loads(line).items()) == [("n", 10**20), ("text", row["text"]), ("gap", None)]


def test_a_release_and_an_export_write_a_row_alike():
    row = {
        "text": '\0"\\\x7f, a: é\r\n\u2028\u2029\x85🙂',
        "n": [10**20, 2.0, None, {"a": True}],
    }
    assert plain_lines([row, row]) == b"".join(write("jsonl", list(row), [row, row]))
    assert plain_lines([]) == b""


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(FormatError, match="jsonl, csv, xlsx, parquet"):
        write("pdf", [], [])
