"""Building and scoring the files that write in one script, from a few made-up lines."""

import pytest

from khichdi.scripts.loading import load_writer
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.sources import Source, Sources
from khichdi.training.scripts import write_scripts
from khichdi.training.scripts.careful import is_careful
from khichdi.training.scripts.scores import score_scripts
from khichdi.training.scripts.sounds import by_sound

POST = [
    ("Asha", "CSID=ne|Devanagari=आशा"),
    ("Zubrelka", "CSID=ne|Devanagari=ज़ुब्रेलका"),
    ("ghar", "CSID=hi|Norm=घर"),
    ("krdo", "CSID=hi|Norm=कर दो"),
]


def conllu(words):
    rows = (f"{i}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for i, (form, misc) in enumerate(words, 1))
    return "# newdoc\n" + "".join(rows) + "\n"


def sources_of(folder, split, texts):
    for role, text in texts.items():
        (folder / role).write_text(text, "utf-8")
    return Sources(Source(folder / role, role, "CC0", split=split, register="tweets") for role in texts)


@pytest.mark.parametrize(
    ("spelling", "careful"), [("karna", True), ("karana", True), ("krna", False), ("karnaah", False)]
)
def test_a_careful_spelling_has_every_sound_and_no_other(spelling, careful):
    assert is_careful("करना", spelling) == careful


@pytest.mark.parametrize(
    ("word", "phones", "spelling"),
    [
        ("wait", "W EY1 T", "वेट"),
        ("hot", "HH AA1 T", "हॉट"),
        ("car", "K AA1 R", "कार"),
        ("bank", "B AE1 NG K", "बैंक"),
    ],
)
def test_english_is_written_as_india_says_it(word, phones, spelling):
    assert by_sound(word, phones.split()) == spelling


def test_built_files_write_both_ways_and_leave_out_a_private_name(tmp_path):
    texts = {
        "posts": conllu(POST),
        "text-en": "a basket here\nthe basket\nasha's basket\n",
        "text-hinglish": "asha aayi\nasha gayi\nasha boli\n",
        "word-pairs": "basket\tबास्केट\t2\n",
    }
    model = tmp_path / "model"
    model.mkdir()
    write_scripts(sources_of(tmp_path, "train", texts), model, tmp_path, quick=True)
    assert len(ModelFolder.write(model, []).manifest["files"]) == 6
    roman, devanagari = (load_writer(str(model), script) for script in ("roman", "devanagari"))
    assert (roman.look_up("बास्केट", "hi"), roman.look_up("घर", "hi")) == ("basket", "ghar")
    assert (devanagari.look_up("basket", "en"), devanagari.look_up("Asha", "ne")) == ("बास्केट", "आशा")
    assert devanagari.look_up("Zubrelka", "ne") is roman.look_up("ज़ुब्रेलका", "ne") is None


def test_scores_count_what_is_right(tmp_path, fake):
    texts = {
        "posts": conllu([POST[0], *POST[2:]]),
        "word-pairs": "ghar\tघर\t1\nxyz\tकल\t1\n",
        "sentence-pairs": "ghar\tघर\nwait\tवेट\nkal\tकल\nkal\tकाल\n.\t।\n",
    }
    scores = score_scripts(fake, sources_of(tmp_path, "dev", texts))
    assert scores["words to Roman"] == scores["Hindi to Roman as typed, gold norms"] == 50
    assert scores["sentences to Devanagari"] == 75
    assert scores["names to Devanagari"] == scores["search, every spelling"] == 100
