"""Search, and the walk-through in docs/search.md as it is written."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import fakes
import pytest

from khichdi import InputError
from khichdi.search import MAX_QUERY_CHARACTERS, Search

PAGE = Path(__file__).parents[1] / "docs" / "search.md"


@pytest.fixture(scope="module")
def walk_through():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], names)
    yield names
    names["db"].close()


def finder(search, texts):
    terms = list(search.terms(texts))

    def find(query):
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE posts USING fts5(terms)")
            db.executemany("INSERT INTO posts(rowid, terms) VALUES (?, ?)", enumerate(terms))
            return [row for (row,) in db.execute("SELECT rowid FROM posts(?)", [search.fts5(query)])]

    return find


@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        (["nhi", "nahi", "NAHIN", "नहीं"], [0, 1]),
        (["refund", "रिफंड"], [0, 1]),
        (["refund kab", "कब रिफंड"], [1]),
        (["delhi", "दिल्ली"], [3]),
        (["biryani", "", "?!"], []),
    ],
)
def test_the_walk_through_finds_any_spelling_or_script(walk_through, queries, expected):
    for query in queries:
        assert set(walk_through["find"](query)) == {walk_through["posts"][i] for i in expected}, query


def test_the_walk_through_finds_any_inflection(walk_through, nlp):
    if "lemma" not in nlp.provides:
        pytest.skip("this model gives no lemmas")
    for query in ("paison", "पैसा", "paise"):
        assert set(walk_through["find"](query)) == set(walk_through["posts"][2:4]), query


def test_forms_of_one_lemma_find_each_other(fake, monkeypatch):
    monkeypatch.setitem(fakes.HINDI, "paison", "पैसों")
    monkeypatch.setitem(fakes.LEMMAS, "पैसों", "पैसा")
    find = finder(Search(fake), ["paison ka", "पैसा है", "kal"])
    assert find("paison") == find("पैसा") == [0, 1]


def test_a_query_asks_for_each_likely_reading(nlp):
    (alternatives,) = Search(nlp).alternatives("kam")
    assert {"kam", "kaam"} <= set(alternatives)


def test_words_typed_as_one_find_the_words(fake):
    find = finder(Search(fake), ["कर दो", "krdo", "दो"])
    assert find("krdo") == [0, 1]
    assert find("कर") == [0, 1]


@pytest.mark.parametrize("query", ['"kal', "kal*", "(kal", "-kal", "^kal", "kal +", "kal\0", "#kal"])
def test_nothing_in_a_query_is_an_operator(fake, query):
    assert finder(Search(fake), ["kal ghar", "kalam"])(query) == [0]


def test_or_and_not_are_words(fake):
    find = finder(Search(fake), ["tea or milk", "tea", "tea not milk"])
    assert (find("tea OR milk"), find("tea NOT milk")) == ([0], [2])


def test_a_missing_text_has_no_terms(fake):
    assert list(Search(fake).terms([None, "", "plz", "!"])) == ["", "", "plz please", ""]


def test_analysed_docs_give_the_same_terms(fake):
    search, texts = Search(fake), ["Asha ghar chalo", "रिफंड plz"]
    assert list(search.terms_of(fake.pipe(texts))) == list(search.terms(texts))


def test_the_longest_query_is_answered_and_a_longer_one_refused(fake):
    find = finder(Search(fake), ["a b"])
    assert find("a " * (MAX_QUERY_CHARACTERS // 2)) == [0]
    assert find("a" * MAX_QUERY_CHARACTERS) == []
    with pytest.raises(InputError, match="over the limit"):
        find("a" * (MAX_QUERY_CHARACTERS + 1))
