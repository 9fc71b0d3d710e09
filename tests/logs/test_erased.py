import pyarrow as pa

from molehunt.catalog.sources import Source, sources
from molehunt.logs.erased import Erased, tombstone

ERASED = Erased([(tombstone("GONE1"), f"{tombstone('g.one@x.org')} {tombstone('gee one')}")])


def test_a_tombstone_is_sha256():
    assert tombstone("abc").startswith("ba7816bf8f01cfea414140de5dae2223")


def test_their_events_go_and_their_address_is_hidden(read):
    lines = [
        "id,date,user,pc,to,cc,from",
        "1,01/02/2010 07:00:00,gone1,P,a@x.org,,g.one@x.org",
        "2,01/02/2010 07:00:00,A,P,b@x.org,G.One@x.org,g.one@x.org",
        "3,never,CORP\\gone1,P,,,",
        "4,never,A,P,b@x.org;G.One@x.org,,",
        "a note on Gee One's manager, Gee One",
        "6,never,GONE12,P,,,",
    ]
    result = read("\n".join(lines) + "\n", name="email.csv", erased=ERASED)
    assert [(row["id"], row["sender"], row["recipients"]) for row in result.rows] == [
        ("2", "erased@x.org", ["b@x.org", "erased@x.org"])
    ]
    assert ([reject["text"] for reject in result.rejects], result.lines) == (lines[-1:], 6)


def test_they_are_hidden_in_other_peoples_paths_and_machines(read):
    paths = {
        r"C:\Users\gone1\to Gee  One.doc": r"C:\Users\erased\to erased.doc",
        "from G.One@x.org_GONE1.eml": "from erased_erased.eml",
        "gone12 big.g.one@x.org.eml": "gone12 big.g.one@x.org.eml",
        "": None,
    }
    lines = [f"{at},01/02/2010 07:00:00,A,PC-GONE1,{path}\n" for at, path in enumerate(paths)]
    result = read("id,date,user,pc,filename\n" + "".join(lines), name="file.csv", erased=ERASED)
    assert result.column("filename") == list(paths.values())
    assert set(result.column("pc")) == {"PC-erased"}


def test_they_leave_the_directory(read):
    content = "user_id,role,supervisor\nGONE1,Boss,\nA,Clerk,Gee One\nB,Clerk,Someone Else\n"
    result = read(content, name="LDAP/2010-01.csv", erased=ERASED)
    assert [(row["user"], row["supervisor"]) for row in result.rows] == [("A", None), ("B", "Someone Else")]


def test_they_are_hidden_in_a_new_sources_columns(monkeypatch):
    columns = {"title": {}, "copies": {"kind": "addresses", "into": "readers"}}
    printing = Source(name="printing", names=["printing"], table="events", columns=columns)
    monkeypatch.setitem(sources(), "printing", printing)
    rows = pa.table({"user": ["A"], "title": ["Review of Gee One"], "readers": [["g.one@x.org"]]})
    assert ERASED.remove_from("events", rows).to_pylist() == [
        {"user": "A", "title": "Review of erased", "readers": ["erased@x.org"]}
    ]
