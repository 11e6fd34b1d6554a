"""Training's parts, each against a known answer."""

from itertools import islice
from random import Random

import numpy as np
import pytest
import torch

from khichdi.doc import Token
from khichdi.networks.features import Types
from khichdi.networks.layers import Heads
from khichdi.networks.small import Size, SmallNetwork
from khichdi.networks.speller import SpellerNetwork
from khichdi.normalize.speller import INPUTS, OUTPUTS, Speller, encode
from khichdi.normalize.variants import fold
from khichdi.stage import Batch
from khichdi.stages.kinds import build_stages
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.messages import own_messages
from khichdi.training.data.noise import add_noise, romanise
from khichdi.training.data.sources import Source, Sources
from khichdi.training.data.treebanks import read_treebank
from khichdi.training.data.vocabulary import different_lines
from khichdi.training.data.word_lists import Listed
from khichdi.training.loop import Schedule, train
from khichdi.training.networks.batches import Batches, Lexis
from khichdi.training.networks.calibration import fit_logistic
from khichdi.training.networks.corpora import LABELS
from khichdi.training.networks.encoded import Corpus, Numbering, Respellings, Strings
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.objective import Objective
from khichdi.training.networks.respelling import Respeller
from khichdi.training.networks.student import extended
from khichdi.training.spelling.encoder_decoders import export_speller

CPU = torch.device("cpu")


def test_the_integer_graphs_agree_with_pytorch_and_can_be_read_back(tmp_path):
    torch.manual_seed(0)
    network = SmallNetwork(LABELS, Size(500, 32, 48, 16, 2), vector_rows=20).eval()
    export_network(network, tmp_path)
    folder = ModelFolder.write(tmp_path, [{"kind": "joint", "labels": LABELS, "calibration": {}}])
    forms = "kal raat ko hum sab ne milkar ek bahut lambi movie dekhi thi , yaad hai na ? 😂".split()
    types = Types(forms, None)
    (stage,) = build_stages(folder)
    scores = stage.score(stage.tokens_of(Batch.of([forms])))
    words = np.arange(len(forms))
    heads, rows = np.roll(words, 3), np.column_stack((words, words[::-1]))
    tasks = network.heads.tasks
    found = (
        *map(scores.tag, tasks),
        scores.context(words, rows),
        next(scores.arcs())[1][0],
        scores.relations(words, heads),
    )

    # Padding must change nothing either.
    features = torch.from_numpy(np.pad(types.features(500), ((0, 3), (0, 0)), constant_values=9))[None]
    mask = (torch.arange(len(forms) + 3) < len(forms))[None]
    for model in (network, import_network(folder, LABELS).eval()):
        with torch.no_grad():
            states = model(features, mask)
            layers, real = model.heads, states[0, :-3]
            expected = (
                *(layers.tag(task, real).log_softmax(1) for task in tasks),
                layers.context(layers.query(real), torch.from_numpy(rows)),
                layers.arcs(states, mask)[0, :-3].log_softmax(1)[:, :-3],
                layers.relations(real, real[heads]),
            )
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=0.12)


def test_the_spellers_graphs_agree_with_pytorch(tmp_path):
    torch.manual_seed(0)
    network = SpellerNetwork("en", 8, 12).eval()
    network.output.bias.data[0] += 1.5
    export_speller(network, "en", tmp_path)
    (candidates,) = Speller(ModelFolder.write(tmp_path, []), "en").nbest(["tmrw2"], 4)
    assert len(candidates) >= 3
    for word, probability in candidates:
        symbols = torch.from_numpy(encode([word], OUTPUTS["en"], len(word) + 1))
        logits = network(torch.from_numpy(encode(["tmrw2"], INPUTS["en"], 8)), symbols.roll(1))
        assert logits.softmax(2).gather(2, symbols[..., None]).prod().item() == pytest.approx(
            probability, rel=0.01
        )


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.training.loop.CHECKPOINT_SECONDS", -1)

    def run(checkpoint, stop_at=None):
        torch.manual_seed(0)
        model, steps = torch.nn.Linear(2, 1), []

        def loss_at(step):
            if step == stop_at:
                raise KeyboardInterrupt
            steps.append(step)
            return (model(torch.tensor([1.0, step])) - 3).square().sum()

        train(model, loss_at, Schedule(8, 0.1), checkpoint=checkpoint, mixed_precision=False)
        return model.weight.tolist(), steps

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "run.pt", stop_at=5)
    assert run(tmp_path / "run.pt") == (run(None)[0], [5, 6, 7])


def test_each_corpus_gives_its_share_of_the_tokens():
    torch.manual_seed(0)
    numbering = Numbering()
    corpora = {
        name: Corpus.of([[[Token(name)] * length]] * count, numbering, LABELS)
        for name, length, count in (("short", 4, 3), ("long", 30, 50), ("unused", 4, 9))
    }
    batches = Batches(corpora, CPU)
    samples = islice(batches.mixture({"short": 0.75, "long": 0.25}, 180), 600)
    drawn = torch.cat([sample.forms[sample.mask] for sample in samples])
    assert (drawn.bincount(minlength=3) / len(drawn)).tolist() == pytest.approx([0.75, 0.25, 0], abs=0.05)
    visited = torch.cat([sample.tokens.flatten() for sample in batches.in_order(100)])
    assert sorted(visited.tolist()) == list(range(12 + 1500 + 36))


def test_calibration_recovers_a_planted_distortion():
    random = np.random.default_rng(0)
    logits = random.normal(2, 2, 20_000)
    right = random.random(len(logits)) < 1 / (1 + np.exp(-0.6 * logits + 0.4))
    assert fit_logistic(1 / (1 + np.exp(-logits)), right) == pytest.approx([0.6, -0.4], abs=0.06)


def treebank(tmp_path, role, words, split="train"):
    rows = [word.split("/") for word in words.split()]
    path = tmp_path / "trees.conllu"
    lines = (f"{i}\t{f}\t_\t{u}\t_\t_\t{h}\t{d}\t_\t_\n" for i, (f, u, h, d) in enumerate(rows, 1))
    path.write_text("".join(lines) + "\n", "utf-8")
    (tree,) = read_treebank(Sources([Source(path, role, "MIT", split=split)]), role, split)
    return " ".join(f"{word.form}/{word.upos}/{word.head}/{word.deprel}" for word in tree)


def test_hdtb_is_brought_to_the_conventions_of_hiencs(tmp_path):
    assert treebank(
        tmp_path,
        "hdtb",
        "रवि/PROPN/2/compound कुमार/PROPN/6/nsubj भी/PART/2/dep आज/NOUN/6/obl यहाँ/PRON/6/obl "
        "आ/VERB/0/root रहा/AUX/6/aux है/AUX/7/aux:pass",
    ) == (
        "रवि/PROPN/6/nsubj कुमार/PROPN/1/flat भी/PART/1/advmod आज/NOUN/6/nmod यहाँ/ADV/6/advmod "
        "आ/VERB/0/root रहा/AUX/6/aux है/AUX/6/aux"
    )


def test_only_the_training_split_of_hiencs_is_relabelled(tmp_path):
    words = "think/VERB/0/root we/PRON/3/nsubj won/VERB/1/xcomp"
    assert treebank(tmp_path, "hiencs", words) == words.replace("xcomp", "ccomp")
    assert treebank(tmp_path, "hiencs", words, "dev") == words


@pytest.mark.parametrize(("word", "usual"), [("समझना", "samajhna"), ("कमल", "kamal"), ("लड़की", "ladki")])
def test_romanisation_drops_the_silent_vowels(word, usual):
    spellings = [romanise(word, Random(seed)) for seed in range(200)]
    assert max(spellings, key=spellings.count) == usual


@pytest.mark.parametrize(("word", "language", "noisy"), [("great", "en", "gr8"), ("nahi", "hi", "nhi")])
def test_noise_makes_chat_spellings(word, language, noisy):
    assert noisy in {add_noise(word, language, Random(seed)) for seed in range(200)}


def test_folding_joins_variants_and_nothing_else():
    for first, second in [("हूँ", "हूं"), ("गयी", "गई"), ("हिन्दी", "हिंदी"), ("ज़रा", "जरा")]:
        assert fold(first) == fold(second)
    for first, second in [("है", "हैं"), ("की", "कि"), ("में", "मैं"), ("कहा", "कहाँ")]:
        assert fold(first) != fold(second)


def labelled_batch(corpora, numbering):
    """One batch of every sentence, which must be equally long, and its strings."""
    corpora = {
        name: Corpus.of([[tree] for tree in trees], numbering, LABELS) for name, trees in corpora.items()
    }
    (sample,) = Batches(corpora, CPU).in_order(10_000)
    return sample, Lexis(Strings.of(numbering, None, 100), LABELS, CPU)


def test_a_guessed_norm_is_learned_only_from_a_new_spelling():
    torch.manual_seed(0)
    numbering = Numbering()
    trees = [[Token("kaam", lang="hi", norm="काम")]] * 200
    respellings = Respellings(
        np.array([numbering["काम"]]),
        np.array([[numbering["kam"]]], np.int32),
        np.zeros((4, 1), int),
        *np.zeros((2, 0), int),
    )
    sample, lexis = labelled_batch({"gold": trees, "guessed": trees}, numbering)
    sample = Respeller(respellings, lexis)(sample, torch.tensor([0.5, 0.5]), torch.tensor([False, True]))
    found = set(
        zip(*(x.flatten().tolist() for x in (sample.corpora, sample.forms, sample.norms)), strict=True)
    )
    kaam, kam, norm = (numbering[word] for word in ("kaam", "kam", "काम"))
    assert {row for row in found if row[1] != norm} == {
        (0, kaam, norm),
        (0, kam, norm),
        (1, kaam, -1),
        (1, kam, norm),
    }


def test_a_word_may_have_any_of_several_tags_and_an_unlabelled_one_teaches_nothing():
    torch.manual_seed(0)
    sample, lexis = labelled_batch({"tweets": [[Token("otp", lang="en|acro"), Token("po")]]}, Numbering())
    heads, states = Heads(8, LABELS), torch.randn(1, 2, 8)
    either = heads.lang(states).softmax(dim=2)[0, 0, [LABELS["lang"].index(tag) for tag in ("en", "acro")]]
    torch.testing.assert_close(
        Objective(lambda _: states, heads, lexis).loss(sample), -either.sum().log() / 2
    )


def test_a_new_label_starts_unlikely_and_the_old_ones_keep_their_scores():
    torch.manual_seed(0)
    old = SmallNetwork(LABELS, Size(500, 32, 48, 16, 1))
    new = extended(old, LABELS | {"upos": ["NEW", *LABELS["upos"]]}, 0, 0.0)
    states = torch.randn(200, 48)
    before, after = old.heads.tag("upos", states), new.heads.tag("upos", states)
    torch.testing.assert_close(after[:, 1:], before)
    assert after.softmax(dim=1)[:, 0].max() < 0.01


def test_the_starting_weights_are_kept_if_training_only_harms_them():
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    options = {"score": lambda: -model.weight.abs().item(), "mixed_precision": False}
    train(
        model,
        lambda _: (model.weight - 5).square().sum(),
        Schedule(10, 0.1),
        start_may_be_best=True,
        **options,
    )
    assert model.weight.item() == 0


def test_a_roman_word_among_devanagari_is_english_whatever_the_lists_say(tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.training.data.word_lists.OWN_WORDS", tmp_path)
    (tmp_path / "everyday.txt").write_text("bus आ गई\n", "utf-8")
    (tmp_path / "messages.txt").write_text("bus karo\n", "utf-8")
    posts = own_messages({"bus": [Listed("बस", ""), Listed("=", "")]})
    assert [post.tokens[0].norm for post in posts] == ["bus", "बस"]


def test_copies_of_a_line_count_once():
    copies = ["Call asha01 now!", "call ASHA02 now", "call asha now http://t.co/x1"]
    assert len(list(different_lines([*copies, "call asha later"]))) == 2
