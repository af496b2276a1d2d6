import pytest

from annotation.formats.text import markdown
from annotation.formats.text.masking import Names, contacts, has_contact
from annotation.formats.text.redaction import Phrases, skeleton


@pytest.mark.parametrize(
    "words",
    [
        *("jo.doe+x@mail.example.org", "josé@example.com", "+44 20 7946 0958", "(202) 555-0143"),
        *("+1 (202) 555-0143", "202.555.0143", "1-800-555-0199", "020 7946 0958", "07700900123"),
        *("01 99 00 12 34", "13800138000"),
    ],
)
def test_contact_details_are_found_whole(words):
    for text in (f"Use {words}.", f"({words})", f"Tel,{words}", f"请联系{words}谢谢"):
        assert [found.words for found in contacts(text)] == [words]


@pytest.mark.parametrize(
    "text",
    [
        *("@jo thanks", "me@home", "On 2020-01-15 at 10:30", "01.02.2020 10", "1990-1995 2001"),
        *("$1,000,000.00", "pi is 3.1415926535", "0.123456789", "id 4815162342", "10.0.0.255"),
    ],
)
def test_dates_amounts_and_handles_are_not_contact_details(text):
    assert list(contacts(text)) == []


def test_escapes_in_a_chat_hide_neither_contact_details_nor_redacted_words():
    chat = r'[{"role": "user", "content": "%s"}]'
    for written in (r"jo\u0040example.org", r"020\/7946\/0958", r"0770\u00300900\u003123"):
        assert has_contact(chat % written)
    assert not has_contact(chat % r"caf\u00e9 12345")
    assert Phrases(["Jo"]).occur_in(chat % r"Ask \u004ao")


def test_plain_and_other_texts_have_the_same_skeleton():
    plain = "".join(map(chr, range(128)))
    assert skeleton(plain) + "ж" == skeleton(plain + "Ж")


def redact(text, phrases):
    return Phrases(phrases).mask(text)


def test_a_redaction_keeps_length_and_spaces_and_takes_whole_words_only():
    assert (
        redact("Ann  LEE, annual 🙂 ann lee", ["Ann Lee", "ann"]) == "███  ███, annual 🙂 ███ ███"
    )
    assert redact("тел202-555-0143", ["202-555-0143"]) == "тел" + "█" * 12
    assert redact("我是王伟啊", ["王伟"]) == "我是██啊"


def test_a_redaction_finds_its_words_in_an_escaped_quotation():
    quoted = markdown.quote("Mail jo_doe@example.org to Jo\nDoe")
    masked = redact(quoted, ["jo_doe@example.org", "Jo Doe"])
    assert masked == f"> Mail {'█' * 19} to ██\n> ███"


@pytest.mark.parametrize(
    ("words", "text", "masked"),
    [
        ("José Ruiz", "JOSE\u0301 ruiz, jose", "█████ ████, jose"),
        ("Jo Doe", "jo_doe and **Jo** Doe", "██████ and **████ ███"),
        ("(202) 555-0143", "(202) 555-0143 or 2025550143", "█████ ████████ or ██████████"),
        ("+44 20 7946 0958", "id442079460958", "id████████████"),
        ("Straße", "STRASSE", "███████"),
        ("@home", "At home, @home", "At home, █████"),
        ("Jose", "Jose\u0301", "Jose\u0301"),
    ],
)
def test_a_redaction_is_found_however_it_is_written(words, text, masked):
    assert redact(text, [words]) == masked


def test_names_and_addresses_are_masked_unless_kept_or_too_short_to_tell():
    names = Names(["jo.doe", "mark", "A", "12", "A2X9K1"], keep=["Mark", "lab@example.org"])
    text = "Mark A 12, says Jo Doe (jo.doe@example.org) to a2x9k1 and lab@example.org"
    assert names.mask(text) == "Mark A 12, says ████ (████) to ████ and lab@example.org"
