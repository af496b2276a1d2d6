import io

import pytest
import xlsxwriter

from annotation.formats import limits
from annotation.models import Item, Upload
from tests.support.team import as_file

FILE = (
    "Ref,Comment,Hotel,Stars\n"
    "r1,Good value,Adler,5\nr2,,Adler,1\nr3,good  VALUE,Baur,4\nr4,<b>Cold</b> room,Baur,2\n"
)


def preview(team, content=FILE, name="a.csv", **options):
    return team.lead.get(f"uploads/{team.store(content, name)['id']}/items/", **options)


def page(team, upload, query=""):
    reply = team.lead.browser().get(f"/projects/reviews/uploads/{upload['id']}/items/?{query}")
    assert reply.status_code == 200
    return reply


def test_an_upload_tells_its_columns_and_leads_to_the_preview_of_texts(team):
    upload = team.store("id,text\n1,Fine\n", "a.csv")
    assert (upload["kind"], upload["columns"], upload["size"]) == ("items", ["id", "text"], 15)
    reply = team.lead.browser().get(f"/projects/reviews/uploads/{upload['id']}/")
    assert reply.url.endswith(f"/uploads/{upload['id']}/items/")


def test_a_preview_writes_nothing_and_finds_what_the_import_then_finds(team):
    team.upload([{"id": "r4", "text": "Another text"}])
    upload, mapping = team.store(FILE, "a.csv"), '{"id": "Ref"}'
    seen = team.lead.get(f"uploads/{upload['id']}/items/", mapping=mapping)
    assert Item.objects.count() == 1
    assert seen["mapping"]["metadata"] == ["Hotel", "Stars"]
    assert [row.get("text") for row in seen["rows"]] == ["Good value", None, "good  VALUE", None]
    check = seen["check"]
    assert (check["whole_file"], check["new"], check["empty_texts"]) == (True, 2, 1)
    assert check["duplicate_rows"] == [{"line": 4, "id": "r3", "same_as": "r1"}]
    assert [error["line"] for error in check["errors"]] == [3, 5]

    job = team.lead.post(f"uploads/{upload['id']}/items/", mapping={"id": "Ref"}, skip_bad_rows=1)
    result = team.job(job)["result"]
    for name in ("errors", "duplicate_rows", "empty_texts", "bad_rows"):
        assert result[name] == check[name]


def test_a_preview_of_a_long_file_says_that_it_saw_only_the_start(team):
    seen = preview(team, "".join(f"Line {n}\n" for n in range(1001)), "a.txt")
    assert (len(seen["rows"]), seen["check"]["rows"], seen["check"]["whole_file"]) == (
        10,
        1000,
        False,
    )


def test_the_roles_chosen_on_the_page_are_the_mapping_that_is_imported(team):
    upload = team.store(FILE, "a.csv")
    shown = page(team, upload, "role=id&role=text&role=context&role=drop")
    assert "&lt;b&gt;Cold&lt;/b&gt; room" in shown.text
    mapping = shown.context["mapping"]
    team.lead.post(f"uploads/{upload['id']}/items/", mapping=mapping, skip_bad_rows=True)
    first = team.export("items")[0]
    assert (first["id"], first["context"], first["metadata"]) == ("r1", {"Hotel": "Adler"}, {})
    assert "This same file was imported" in page(team, team.store(FILE, "b.csv")).text


def test_roles_that_make_no_mapping_stay_on_the_page_beside_the_reason(team):
    shown = page(team, team.store(FILE, "a.csv"), "role=id&role=drop&role=group&role=drop")
    assert "Choose the column that holds the text" in shown.text
    assert [role for _, role in shown.context["columns"]] == ["id", "drop", "group", "drop"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7", "This is a PDF"),
        (b"id,text\n", "no rows"),
        (b'{"text": "a", "deep": ' + b"[" * 5000 + b"]" * 5000 + b"}", "nested more than 20"),
    ],
    ids=["pdf", "only names", "deep"],
)
def test_a_file_that_cannot_be_used_has_a_preview_that_says_why(team, content, cause):
    upload = team.store(content, "a.csv")
    assert cause in team.lead.get(f"uploads/{upload['id']}/items/")["problem"]
    assert cause in page(team, upload).text


def test_half_a_character_in_a_column_name_does_not_break_the_preview(team):
    upload = team.store('{"text": "a", "\\ud83d": 1}\n{"text": "b"}\n', "a.jsonl")
    assert team.lead.get(f"uploads/{upload['id']}/items/")["check"]["bad_rows"] == 1
    assert "half of a character" in page(team, upload).text


def test_the_lead_chooses_the_sheet_the_encoding_and_whether_there_is_a_header(team):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as workbook:
        workbook.add_worksheet("May").write_column(0, 0, ["text", "In May"])
        workbook.add_worksheet("June").write_column(0, 0, ["Superb", "In June"])
    seen = preview(team, data.getvalue(), "a.xlsx", sheet="June", header="no")
    assert (seen["sheets"], seen["sheet"]) == (["May", "June"], "June")
    team.upload(data.getvalue(), "a.xlsx", sheet="June", header="no")
    assert [item["text"] for item in team.export("items")] == ["Superb", "In June"]
    assert "“May”, “June”" in preview(team, data.getvalue(), "a.xlsx", sheet="July")["problem"]
    polish = preview(team, "Łódź\n".encode("cp1250"), "a.txt", encoding="cp1250")
    assert polish["rows"][0]["text"] == "Łódź"


def test_the_pages_say_when_no_worker_is_running(team, broker):
    browser = team.lead.browser()
    assert "No worker is running, so an import will wait" in page(team, team.store(FILE, "a")).text
    with broker.held():
        assert team.upload("Fine\n", "a.txt")["no_worker"]
        assert "<p data-no-worker>No worker" in browser.get("/projects/reviews/import/").text


def test_a_request_past_the_limit_is_refused_by_its_stated_length(team):
    for path, length in ((team.lead.url("uploads/"), 2**31), ("/sign-in/", 2**25)):
        reply = team.lead.client.post(path, CONTENT_LENGTH=str(length))
        assert reply.status_code == 413
    assert "up to 1 GiB" in team.lead.browser().get("/projects/reviews/import/").text


def test_a_file_past_the_limit_is_not_stored(team, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    file = {"file": as_file(FILE, "a.csv")}
    refusal = team.lead.call("post", "uploads/", file, expect=400, format="multipart")
    assert "larger than the limit" in refusal["file"][0]
    assert not Upload.objects.exists()
