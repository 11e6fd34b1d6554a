"""CoNLL-U as annotators edit it. UD's validator is the judge of what comes out."""

import random
import re
import tracemalloc

import pytest
from fakes import FakeStage, is_tree
from udtools.validator import Validator

import khichdi
from khichdi import Doc, InputError, Sentence, Token
from khichdi.fields import FIELDS
from khichdi.formats.conllu import (
    Corrections,
    blocks,
    parse_block,
    read_blocks,
    read_conllu,
    to_conllu,
    unique_ids,
)
from khichdi.languages import TAGS
from khichdi.lexicon import Lexicon

POST = """# newdoc id = 3
# sent_id = 3-1
# text = Asha Rao ghar chalo, kal ka match
# meta = {"user": "dev"}
1 Asha _ PROPN _ _ 4 vocative _ CSID=ne|NER=B-PER
2 Rao _ PROPN _ _ 1 flat _ CSID=ne|NER=I-PER
3 ghar _ NOUN _ _ 4 obl _ CSID=hi|Lang=hi
4 chalo _ VERB _ _ 0 root _ CSID=hi|Lang=hi|SpaceAfter=No
5 , _ PUNCT _ _ 4 punct _ CSID=univ
6 kal _ NOUN _ _ 8 nmod _ CSID=hi|Lang=hi
7 ka _ ADP _ _ 6 case _ CSID=hi|Lang=hi
8 match _ NOUN _ _ 4 parataxis _ CSID=en|Lang=en

# sent_id = 3-2
# text = it ws good
1 it _ PRON _ _ 3 nsubj _ CSID=en|Lang=en
2 ws _ AUX _ _ 3 cop _ CSID=en|Lang=en
3 good _ ADJ _ _ 0 root _ CSID=en|Lang=en

"""


@pytest.fixture
def save(tmp_path):
    """Write a file whose word lines may have spaces for tabs."""

    def save(content, name="in.conllu"):
        lines = [
            line if "\t" in line or "#" in line else line.replace(" ", "\t") for line in content.split("\n")
        ]
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def keep(save, fake):
    """What `parse --keep` writes for these files."""

    def keep(*contents, **options):
        found = [block for i, text in enumerate(contents) for block in read_blocks(save(text, f"{i}.conllu"))]
        docs = fake.annotate((parse_block(block, implied_norms=False) for block in found), keep=FIELDS)
        return "".join(unique_ids(to_conllu(doc, number, **options) for number, doc in enumerate(docs, 1)))

    return keep


@pytest.fixture
def valid(save):
    """The file's Docs, if the validator accepts it."""

    def valid(content, lang="ud", level=2):
        path = save(content, "out.conllu")
        state = Validator(lang=lang, level=level, output=None).validate_files([str(path)])
        assert state.passed(), (str(state), content)
        return list(read_conllu(path))

    return valid


def arcs(doc):
    """Each word's head and relation, by their forms. The fake stage's own relation is dep."""
    forms = ["", *(token.form for token in doc.tokens)]
    return {token.form: (forms[token.head], token.deprel) for token in doc.tokens}


def comments(content, key):
    return [line.split(" = ")[1] for line in content.splitlines() if line.startswith(f"# {key} = ")]


def test_every_output_is_written_and_read_back(fake, valid):
    doc = fake("Asha Rao ws ghar chalo!")
    written = to_conllu(doc)
    assert "1\tAsha\tAsha\tNOUN\t_\t_\t0\troot\t_\tCSID=ne|NER=B-PER\n" in written
    assert (
        "\tws\tbe\tNOUN\t_\tMood=Ind|Tense=Past|VerbForm=Fin\t1\tdep\t_\tCSID=en|Lang=en|Norm=was\n"
        in written
    )
    [back] = valid(written)
    assert back.tokens == [token._replace(confidence=khichdi.Confidence()) for token in doc.tokens]
    assert to_conllu(back) == written


def test_confidences_are_written_on_request_and_never_go_stale(fake, valid, keep):
    doc = fake("kal box")
    doc.sentences[0].confidence = 0.625
    written = to_conllu(doc, confidence=True)
    assert "|DeprelConf=0.5|" in written and written.count("StartConf=0.625") == 1
    [back] = valid(written)
    assert [token.confidence for token in back.tokens] == [token.confidence for token in doc.tokens]
    assert back.sentences[0].confidence == 0.625
    assert keep(written) == to_conllu(doc)
    assert keep(written, confidence=True).count("HeadConf=1|") == 2


def test_a_file_without_a_field_does_not_have_it(save):
    [plain] = read_conllu(save("1 kal _ NOUN _ _ 0 root _ CSID=hi\n"))
    assert (plain.tokens[0].norm, plain.tokens[0].feats, plain.tokens[0].entity) == (None, None, None)
    more = "\n1 Pune _ PROPN _ Number=Sing 0 root _ CSID=ne|Norm=पुणे|NER=B-LOC\n"
    path = save("1 kal _ NOUN _ _ 0 root _ CSID=hi\n" + more)
    for implied, expected in [(True, ("kal", "", "O")), (False, (None, None, None))]:
        [token] = next(read_conllu(path, implied_norms=implied)).tokens
        assert (token.norm, token.feats, token.entity) == expected


def test_what_says_leave_this_alone_lasts(keep):
    first = keep(
        "1 Pune _ _ _ _ _ _ _ NER=O\n2 ghar _ _ _ _ _ _ _ Feats=None\n3 plz _ _ _ _ _ _ _ Norm=plz\n"
    )
    assert all(item in first for item in ("NER=O", "Feats=None", "Norm=plz"))
    assert not any(predicted in first for predicted in ("LOC", "Gender", "please"))
    assert keep(first) == first


def test_a_norm_that_the_lexicon_pins_to_its_form_lasts(keep):
    nlp = khichdi.Pipeline(
        [FakeStage()], Lexicon({"plz": ("en", "plz"), "kal": ("hi", "kal"), "ws": "en"}, TAGS)
    )
    first = to_conllu(nlp("plz kal ws match"), lexicon=nlp.lexicon)
    assert re.findall(r"Norm=(\w+)", first) == ["plz", "kal", "ws"]
    assert keep(first) == first


def test_words_in_neither_language_name_the_one_whose_features_they_have(valid):
    tokens = [
        Token("Pune", 0, 4, "ne", upos="PROPN", head=0, deprel="root", feats="Case=Nom|Gender=Masc"),
        Token("5", 5, 6, "univ", upos="NUM", head=1, deprel="nummod", feats="NumForm=Digit|NumType=Card"),
        Token("h", 7, 8, "acro", upos="AUX", head=1, deprel="cop", lemma="है", feats=""),
    ]
    [back] = valid(to_conllu(Doc("Pune 5 h", [Sentence(tokens)])), "qhe", 5)
    assert [token.lang for token in back.tokens] == ["ne", "univ", "acro"]


@pytest.mark.parametrize(
    ("misc", "lang", "written"),
    [
        ("Lang=ne", "other", "CSID=other|Lang=ne"),
        ("Lang=qhe", "mixed", "CSID=mixed|Lang=qhe"),
        ("CSID=hi|Lang=qhe", "hi", "CSID=hi|Lang=qhe"),
        ("CSID=other|Lang=mr", "other", "CSID=other|Lang=mr"),
        ("CSID=ne|Lang=hi", "ne", "CSID=ne|Lang=hi"),
    ],
)
def test_lang_is_an_iso_code(keep, valid, misc, lang, written):
    result = keep(f"1 x _ _ _ _ _ _ _ {misc}\n")
    assert (valid(result)[0].tokens[0].lang, result.split("\t")[-1].strip()) == (lang, written)


def test_splitting(keep, valid):
    result = keep(POST.replace("\n6 kal", "\n\n6 kal"))
    first, second, third = valid(result)
    assert comments(result, "sent_id") == ["3-1", "3-2", "3-3"]
    assert comments(result, "text") == ["Asha Rao ghar chalo,", "kal ka match", "it ws good"]
    assert arcs(second) == {"kal": ("match", "nmod"), "ka": ("kal", "case"), "match": ("", "root")}
    assert arcs(first)["Asha"] == ("chalo", "vocative")
    assert second.meta["user"] == third.meta["user"] == "dev"


def test_splitting_where_there_is_no_text_to_show_it(keep, valid):
    words = POST[POST.index("1 Asha") : POST.index("\n# sent_id = 3-2")]
    first, second = valid(keep(words.replace("\n2 Rao", "\n\n2 Rao")))
    assert arcs(first) == {"Asha": ("", "root")} and arcs(second)["Rao"] == ("chalo", "dep")
    assert [entity.text for entity in second.entities] == ["Rao"] and second.tokens[0].entity == "B-PER"


@pytest.mark.parametrize("removed", ["\n# sent_id = 3-2\n# text = it ws good\n", None], ids=["all", "blank"])
def test_joining(keep, valid, removed):
    result = keep(POST.replace(removed, "") if removed else POST.replace("\n\n#", "\n#"))
    [doc] = valid(result)
    assert comments(result, "text") == ["Asha Rao ghar chalo, kal ka match it ws good"]
    assert comments(result, "sent_id") == ["3-1"]
    assert arcs(doc)["it"] == ("good", "nsubj") and arcs(doc)["kal"] == ("match", "nmod")
    assert [form for form, (_, relation) in arcs(doc).items() if relation == "dep"] == ["good"]


@pytest.mark.parametrize("new_id", ["_", "0", "1", "3", "4", "99"])
def test_adding_a_word(keep, valid, new_id):
    before, _ = valid(keep(POST))
    after, _ = valid(keep(POST.replace("4 chalo", f"{new_id} hai _ _ _ _ _ _ _ _\n4 chalo")))
    assert arcs(after) == arcs(before) | {"hai": ("chalo", "dep")}
    assert after.text == "Asha Rao ghar hai chalo, kal ka match"


def test_any_edits_keep_every_arc_whose_ends_survive(keep, valid):
    rng = random.Random(0)
    heads, lines = {}, []
    for number in range(400):
        forms = [f"w{number}-{i}" for i in range(rng.randint(2, 7))]
        lines += [f"# sent_id = s{number}", f"# text = {' '.join(forms)}"]
        order = rng.sample(forms, len(forms))
        for id, form in enumerate(forms, 1):
            head = heads[form] = rng.choice(order[: order.index(form)] or [""])
            arc = f"{forms.index(head) + 1} obj" if head else "0 root"
            if id > 1 and rng.random() < 0.15:
                lines.append("")
            if id < 3 or rng.random() < 0.8:
                lines.append(f"{id} {form} _ NOUN _ _ {arc} _ _")
            if rng.random() < 0.1:
                lines.append(f"_ new{form} _ _ _ _ _ _ _ _")
        lines += [""] * (rng.random() < 0.7)
    for doc in valid(keep("\n".join(lines) + "\n")):
        found = arcs(doc)
        assert is_tree(doc.tokens)
        for form, (head, relation) in found.items():
            assert (relation == "obj") == (heads.get(form) in found)
            assert relation != "obj" or head == heads[form]


def test_multiword_tokens_empty_nodes_and_enhanced_arcs_are_renumbered(keep, valid):
    rows = [
        "2 ghar _ NOUN _ _ 3 obl 3:obl|4.1:obl _",
        "3-4 aagaya _ _ _ _ _ _ _ _",
        "3 aa _ VERB _ _ 0 root 0:root _",
        "4 gaya _ AUX _ _ 3 aux 1:dep|3:aux _",
        "4.1 tha _ _ _ _ _ _ 3:conj _",
    ]
    result = keep("\n".join(rows) + "\n")
    valid(result)
    cells = [line.split("\t") for line in result.splitlines()[2:-1]]
    assert [row[0] for row in cells] == ["1", "2-3", "2", "3", "3.1"]
    assert [row[8] for row in cells] == ["2:obl|3.1:obl", "_", "0:root", "2:aux", "2:conj"]


def test_a_slip_in_a_head_is_not_taken_for_an_edit(keep):
    with pytest.raises(InputError, match=":7: the HEAD is '44'"):
        keep(POST.replace("4 obl", "44 obl"))


def test_a_gold_file_is_not_mended(save):
    with pytest.raises(InputError, match="blank line missing"):
        list(read_conllu(save(POST.replace("\n\n#", "\n#"))))
    with pytest.raises(InputError, match="--keep renumbers"):
        list(read_conllu(save(POST.replace("5 , _ PUNCT _ _ 4 punct _ CSID=univ\n", ""))))


@pytest.mark.parametrize(("first", "second"), [("aa", "gaya"), ("ā", "jā")])
def test_a_multiword_tokens_text_is_its_own_form(keep, valid, first, second):
    blank = " _" * 7
    rows = [
        f"1 ghar{blank} _",
        f"2-3 aagaya{blank} SpaceAfter=No",
        f"2 {first}{blank} _",
        f"3 {second}{blank} _",
    ]
    result = keep("\n".join([*rows, f"4 .{blank} _\n"]))
    [doc] = valid(result)
    assert [doc.text] == comments(result, "text") == ["ghar aagaya."]
    pieces = [doc.text[token.start : token.end] for token in doc.tokens[1:3]]
    assert pieces == (["aa", "gaya"] if first == "aa" else ["aagaya", "aagaya"])


def test_spacing_and_text_are_brought_to_agree(keep, valid):
    assert valid(keep(POST.replace("|SpaceAfter=No", "")))[0].text.startswith("Asha Rao ghar chalo, kal")
    assert valid(keep(POST.replace("B-PER", "B-PER|SpaceAfter=No")))[0].text.startswith("AshaRao")


def test_input_that_is_not_nfc_comes_out_valid(keep, valid):
    [doc] = valid(
        keep("# text = \u095bरा cafe\u0301\n1 \u095bरा" + " _" * 8 + "\n2 cafe\u0301" + " _" * 8 + "\n")
    )
    assert doc.text == "ज\u093cरा caf\u00e9"


def test_files_parsed_together_get_unique_ids(keep, valid):
    other = "# newdoc id = d\n# sent_id = s\n1 kal" + " _" * 8 + "\n\n"
    result = keep(POST, POST, POST.replace(" 3-", " 4-").replace("= 3", "= 4"), other, other)
    valid(result)
    assert comments(result, "newdoc id") == ["3", "4", "5", "d", "d.2"]
    assert comments(result, "sent_id") == ["3-1", "3-2", "4-1", "4-2", "5-1", "5-2", "s", "s.2"]


def test_a_sentence_moved_from_its_post_takes_its_meta(save):
    unrelated = "# sent_id = 4-1\n1 kal" + " _" * 8 + "\n"
    moved = "".join(reversed([block.raw for block in read_blocks(save(POST + unrelated))]))
    assert [doc.meta.get("user") for doc in read_conllu(save(moved))] == [None, "dev", "dev"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ghar _ NOUN", "ghar _ Nuon", ":7: the UPOS 'Nuon' .* NOUN"),
        ("ghar _ NOUN", "ghar _ noun", ":7: .* NOUN"),
        ("nsubj", "nsbuj:pass", ":16: the relation 'nsbuj' .* nsubj"),
        ("B-PER", "PER", ":5: the entity tag .*-PER"),
        ("NER=B", "ner=B", ":5: 'ner' .* NER="),
        ("NER=B-PER", "NER=B-PER|NER=O", ":5: MISC has NER= twice"),
        ("ADP _ _", "ADP _ masc", ":11: the feature 'masc'"),
        ("6 case _ CSID=hi|Lang=hi", "6 case _ CSID=hi|Lang=en", ":11: CSID=hi and Lang=en disagree"),
    ],
)
def test_slips_are_refused_with_their_line(save, old, new, message):
    with pytest.raises(InputError, match=message):
        for block in read_blocks(save(POST.replace(old, new))):
            Corrections({"stages": []}).check(block)


def test_a_models_own_labels_pass_and_an_unknown_language_is_named_once(save):
    corrections = Corrections(
        {"stages": [{"labels": {"upos": ["NST"], "deprel": ["pof:x"], "lang": ["tr"]}}]}
    )
    edited = POST.replace("NOUN", "NST").replace("obl", "pof").replace("CSID=hi", "CSID=Hindi")
    warnings = []
    for block in read_blocks(save(edited.replace("CSID=en|Lang=en", "Lang=tr"))):
        corrections.check(block)
        corrections.warn_of_tags(block, warnings.append)
    [warning] = warnings
    assert ":7: " in warning and "'Hindi'" in warning


@pytest.mark.parametrize("line", ["{} kal" + " _" * 8, "# {}", "{}"])
def test_a_sentence_with_no_end_is_refused_in_bounded_memory(save, monkeypatch, line):
    monkeypatch.setattr(blocks, "_MAX_BYTES", 100_000)
    path = save("\n".join(map(line.format, range(1, 30_000))))
    tracemalloc.start()
    with pytest.raises(InputError, match=r":1: .*blank line missing"):
        list(read_blocks(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_a_file_that_lost_its_blank_lines_is_refused_before_it_is_parsed(save):
    path = save(("1 kal" + " _" * 8 + "\n2 aana" + " _" * 8 + "\n") * 6_000)
    with pytest.raises(InputError, match=r":3: the IDs start again"):
        list(read_blocks(path))
