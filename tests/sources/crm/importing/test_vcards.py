import io
import tracemalloc

import pytest

from sources.crm.importing import reading


def card(*lines, end="\r\n"):
    return end.join(["BEGIN:VCARD", *lines, "END:VCARD", ""])


def read(content):
    return reading.read(io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def one(content):
    [person] = read(content).people
    return person


@pytest.mark.parametrize(
    "line", ["BDAY;X-APPLE-OMIT-YEAR=1604:1604-11-23", "BDAY:--1123", "BDAY:--11-23", "BDAY:1604-11-23T00:00:00Z"]
)
def test_a_birthday_without_a_year_gets_none(line):
    assert one(card("VERSION:3.0", "FN:Test Alder", line)).birthday == (None, 11, 23)


def test_an_outlook_card_is_decoded():
    name = "FN;CHARSET=Windows-1252;ENCODING=QUOTED-PRINTABLE:Test F=F6hre"
    person = one(card("VERSION:2.1", name, "TEL;WORK;VOICE:+1 202 555 0117"))
    assert (person.name, list(person.phones.values())) == ("Test Föhre", [("work", "+1 202 555 0117")])


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_any_encoding_and_line_end(end, encoding):
    lines = ["FN:Zoë Bran", " dt", "NOTE;QUOTED-PRINTABLE;CHARSET=UTF-8:caf=C3=", "=A9 au=", " lait=", "", "ORG:Kiln"]
    person = one(card(*lines, end=end).encode(encoding))
    assert (person.name, person.about, person.company) == ("Zoë Brandt", "café au lait", "Kiln")


def test_each_property_has_its_own_charset_and_a_fold_may_cut_a_character():
    lines = b"FN;CHARSET=koi8-r:" + "Вера Ильина".encode("koi8-r") + b"\nORG:Caf\xc3\n \xa9"
    person = one(b"BEGIN:VCARD\n" + lines + b"\nEND:VCARD")
    assert (person.name, person.company) == ("Вера Ильина", "Café")


def test_groups_labels_and_escapes():
    person = one(
        card(
            "N:Okafor;Ada;;Dr;",
            r"ORG:Salt\, Smoke\; Co;Kitchen",
            "item1.TEL:555 0101",
            "item1.X-ABLabel:_$!<Main>!$_",
            'TEL;VALUE=uri;TYPE="cell,voice":tel:+1-555-0102',
            "item2.X-ABDATE:2001-05-06",
            "item2.X-ABLabel:_$!<Anniversary>!$_",
            r"CATEGORIES:VIP,a\,b,My Contacts",
            "X-SHOE-SIZE:41",
        )
    )
    assert (person.name, person.company, person.tags) == ("Ada Okafor", "Salt, Smoke; Co", ["vip", "a,b"])
    assert list(person.phones.values()) == [("main", "555 0101"), ("mobile", "+1-555-0102")]
    assert person.fields == {
        "Name prefix": "Dr",
        "Department": "Kitchen",
        "Anniversary": "2001-05-06",
        "Shoe size": "41",
    }


def test_a_company_card_is_named_after_the_company():
    assert one(card("FN:", "ORG:Kiln Repairs;", "TEL:555 0100")).name == "Kiln Repairs"


def test_bad_cards_are_reported_and_the_rest_are_read():
    found = read(card("NOTE:Who?") + "BEGIN:VCARD\nFN:No End\n" + card("FN:Ana Ruiz").strip() + card("FN:Bo Li"))
    assert [person.name for person in found.people] == ["No End", "Ana Ruiz", "Bo Li"]
    assert [(problem.line, problem.skipped) for problem in found.problems] == [(1, True)]


@pytest.mark.parametrize("agent", ["AGENT:\r\n", "AGENT:"])
def test_an_assistants_card_does_not_end_the_card_around_it(agent):
    found = read(card("FN:Ana Ruiz", agent + card("FN:Bo Li").strip(), "EMAIL:ana@kiln.example"))
    assert {one.name: list(one.emails) for one in found.people} == {"Bo Li": [], "Ana Ruiz": ["ana@kiln.example"]}


@pytest.mark.parametrize("fold", ["", "\r\n "])
def test_a_photo_is_not_held_in_memory(fold):
    file = io.BytesIO(card("PHOTO;ENCODING=b:" + fold.join(["QUJD" * 500] * 2000), "FN:Ana Ruiz").encode())
    tracemalloc.start()
    [person] = reading.read(file).people
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (person.name, person.fields, person.about) == ("Ana Ruiz", {}, "")
    assert peak < 1_000_000


def test_a_card_with_only_a_number_is_called_by_it():
    assert one(card("VERSION:2.1", "TEL;CELL:+1 202 555 0100")).name == "+1 202 555 0100"


def test_evolutions_mailing_list_is_not_a_person_with_everybodys_address():
    club = card("FN:Book club", "X-EVOLUTION-LIST:TRUE", "EMAIL:a@k.example", "EMAIL:b@k.example")
    found = read(club + card("FN:Ana Ruiz", "X-EVOLUTION-LIST:FALSE", "ROLE:Potter"))
    assert [(person.name, person.role, person.fields) for person in found.people] == [("Ana Ruiz", "Potter", {})]
    assert "group" in found.problems[0].message


def test_an_address_as_the_full_name_gives_way_to_the_real_one():
    person = one(card("FN:a@k.example", "N:Ruiz;Ana;Eva,Luz;;"))
    assert (person.name, list(person.emails), person.fields) == ("Ana Eva Luz Ruiz", ["a@k.example"], {})


def test_outlooks_paths_and_extra_numbers():
    person = one(card("VERSION:2.1", "FN:Ana", r"NOTE:C:\new\notes", "X-MS-TEL;VOICE;COMPANY:555 0101", "TEL:TEL:+2"))
    assert (person.about, list(person.phones.values())) == (r"C:\new\notes", [("company", "555 0101"), ("", "+2")])
    assert one(card("VERSION:2.1", "FN:Ana", r"NOTE:one\ntwo")).about == "one\ntwo"


def test_androids_own_properties():
    rows = ["nickname;Annie;1;;;", "relation;Bo;0;Coach;;", "contact_event;2001-02-03;1;;;"]
    person = one(card("FN:Ana", *(f"X-ANDROID-CUSTOM:vnd.android.cursor.item/{row}" for row in rows)))
    assert person.fields == {"Nickname": "Annie", "Coach": "Bo", "Date": "2001-02-03"}
