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
from khichdi.stage import Batch
from khichdi.stages.kinds import build_stages
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.noise import add_noise, romanise
from khichdi.training.data.sources import Source, Sources
from khichdi.training.data.treebanks import read_treebank
from khichdi.training.data.vocabulary import spelling_class
from khichdi.training.loop import Schedule, train
from khichdi.training.networks.batches import Batches, Lexis, Respeller
from khichdi.training.networks.calibration import fit_logistic
from khichdi.training.networks.curriculum import LABELS
from khichdi.training.networks.encoded import Corpus, Numbering, Respellings, Strings
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.objective import Objective
from khichdi.training.spelling.encoder_decoders import export_speller

CPU = torch.device("cpu")


def test_the_integer_graphs_agree_with_pytorch_and_can_be_read_back(tmp_path):
    torch.manual_seed(0)
    network = SmallNetwork(LABELS, Size(500, 32, 48, 16, 2)).eval()
    export_network(network, tmp_path)
    folder = ModelFolder.write(tmp_path, [{"kind": "joint", "labels": LABELS, "calibration": {}}])
    forms = "kal raat ko hum sab ne milkar ek bahut lambi movie dekhi thi , yaad hai na ? 😂".split()
    types = Types(forms, None)
    scores = build_stages(folder)[0].score(Batch.of([forms]), types, np.arange(len(forms)))
    heads = np.roll(np.arange(len(forms)), 3)
    found = (scores.lang, scores.upos, scores.queries, next(scores.arcs())[1][0], scores.relations(heads))

    # Padding must change nothing either.
    features = torch.from_numpy(np.pad(types.features(500), ((0, 3), (0, 0)), constant_values=9))[None]
    mask = (torch.arange(len(forms) + 3) < len(forms))[None]
    for model in (network, import_network(folder, LABELS).eval()):
        with torch.no_grad():
            states = model(features, mask)
            lang, upos, queries, arcs = (output[0, :-3] for output in model.heads(states, mask))
            relations = model.heads.relations(states[0, :-3], states[0, heads])
        expected = (lang.log_softmax(1), upos.log_softmax(1), queries, arcs.log_softmax(1)[:, :-3], relations)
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
        name: Corpus.of([[Token(name)] * length] * count, numbering, LABELS)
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


def test_spelling_classes_join_variants_and_nothing_else():
    for first, second in [("हूँ", "हूं"), ("गयी", "गई"), ("हिन्दी", "हिंदी"), ("ज़रा", "जरा")]:
        assert spelling_class(first) == spelling_class(second)
    for first, second in [("है", "हैं"), ("की", "कि"), ("में", "मैं"), ("कहा", "कहाँ")]:
        assert spelling_class(first) != spelling_class(second)


def labelled_batch(corpora, numbering):
    """One batch of every sentence, which must be equally long, and its strings."""
    corpora = {name: Corpus.of(trees, numbering, LABELS) for name, trees in corpora.items()}
    (sample,) = Batches(corpora, CPU).in_order(10_000)
    return sample, Lexis(Strings.of(numbering, None), LABELS, CPU)


def test_a_guessed_norm_is_learned_only_from_a_new_spelling():
    torch.manual_seed(0)
    numbering = Numbering()
    trees = [[Token("kaam", lang="hi", norm="काम")]] * 200
    respellings = Respellings(np.array([numbering["काम"]]), np.array([[numbering["kam"]]], np.int32))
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


def test_a_word_that_is_not_hindi_may_have_any_other_tag():
    torch.manual_seed(0)
    sample, lexis = labelled_batch({"tweets": [[Token("salamat"), Token("po")]]}, Numbering())
    heads, states = Heads(8, LABELS), torch.randn(1, 2, 8)
    objective = Objective(lambda _: states, heads, lexis)
    hindi = heads.lang(states).softmax(dim=2)[0, 0, LABELS["lang"].index("hi")]
    assert objective.loss(sample) == 0
    torch.testing.assert_close(objective.loss(sample, torch.tensor([[True, False]])), -(1 - hindi).log() / 2)
