import random

import numpy as np
import pytest
import torch
from paper_data import WORDS, english, hindi, mixed, sentences

from khichdi.decoding.arc_eager import Configurations
from khichdi.doc import Token
from khichdi.papers.bhat2017 import strategies
from khichdi.papers.bhat2017.alignment import align
from khichdi.papers.bhat2017.networks import Parser
from khichdi.papers.bhat2017.perceptron import Perceptron
from khichdi.papers.bhat2017.stages import STRATEGIES, ParserStage
from khichdi.papers.bhat2018.layers import BiLSTM
from khichdi.papers.bhat2018.stack_prop import StackProp
from khichdi.papers.embeddings import Embeddings, map_orthogonally, project_robustly, write_vectors
from khichdi.stage import Batch
from khichdi.storage.folder import ModelFolder
from khichdi.trees import check_partial_tree

TAGS = ["NOUN", "VERB", "AUX", "DET", "ADP"]


def token(form, lang, norm, upos, head, deprel):
    return Token(form, lang=lang, norm=norm, upos=upos, head=head, deprel=deprel)


def trees_of(pattern):
    return [[token(*word) for word in tree] for tree in sentences(pattern)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Random vectors, and an untrained parser for each language: its whims exercise every move."""
    folder = ModelFolder.write(tmp_path_factory.mktemp("model"), [])
    rng = np.random.default_rng(0)
    for lang, column in (("en", 0), ("hi", 2)):
        vectors = rng.normal(size=(len(WORDS), 8)).astype(np.float32)
        write_vectors(folder, "test", lang, Embeddings([word[column] for word in WORDS], vectors))
    folder = ModelFolder.write(folder.path, [])
    torch.manual_seed(0)
    for languages in (["hi", "en"], ["en", "hi"]):
        config = {"space": "test", "languages": languages, "tuned": [], "multilingual": False, "tags": TAGS}
        config["labels"] = ["root", "nsubj", "obj"]
        Parser(folder, **config).save(folder.path, languages[0], config)
    return ModelFolder.write(folder.path, [])


def test_the_mapping_recovers_a_planted_rotation():
    rng = np.random.default_rng(0)
    target = Embeddings([f"t{i}" for i in range(200)], rng.normal(size=(200, 16)).astype(np.float32))
    rotation = np.linalg.qr(rng.normal(size=(16, 16)))[0]
    source = Embeddings([f"s{i}" for i in range(200)], target.vectors @ rotation)
    lexicon = {f"s{i}": ["not a word", f"t{i}", "t0"] for i in range(50)}
    mapped = map_orthogonally(source.normalized(), target.normalized(), lexicon)
    assert mapped.vectors == pytest.approx(target.normalized().vectors, abs=1e-5)


def test_projection_averages_translations_and_borrows_within_one_edit():
    target = Embeddings(["home", "house", "tea"], np.eye(3, dtype=np.float32))
    words = ["ghar", "chai", "ghr", "gharo", "ghai", "gahr", "xyz"]
    projected = project_robustly(words, target, {"ghar": ["home", "house"], "chai": ["tea"], "xyz": ["?"]})
    ghar, chai = np.array([2 / 3, 1 / 3, 0]), np.array([0, 0, 1])
    assert projected.words == words[:5]
    assert projected.vectors == pytest.approx(np.array([ghar, chai, ghar, ghar, (ghar + chai) / 2]))


def test_the_bilstm_equals_pytorchs_on_packed_sequences():
    ours, theirs = BiLSTM(3, 4).eval(), torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    for suffix, direction in zip(("", "_reverse"), ours.directions, strict=True):
        theirs.load_state_dict({name + suffix: x for name, x in direction.state_dict().items()}, strict=False)
    inputs, lengths = torch.randn(3, 5, 3), torch.tensor([5, 2, 1])
    packed = theirs(torch.nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))[0]
    expected = torch.nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0]
    real = torch.arange(5) < lengths[:, None]
    assert torch.allclose(ours(inputs, lengths)[real], expected[real], atol=1e-6)


def stacked(folder, task):
    sizes = {"tagger_size": 16, "parser_size": 16}
    source = StackProp.configure(trees_of(hindi) + trees_of(english), task, "test") | sizes
    return StackProp(folder, **StackProp.configure(trees_of(mixed), task, "test"), **sizes, source=source)


def reached(network, loss):
    network.zero_grad()
    network.losses(trees_of(mixed), explore=0.9)[loss].backward()
    moved = (name for name, p in network.named_parameters() if p.grad is not None and p.grad.any())
    return {".".join(name.split(".")[: 1 + name.startswith("source")]) for name in moved}


def test_the_parsing_loss_reaches_the_tagger_and_the_source_model(folder):
    network = stacked(folder, "both")
    tagger = {"words", "characters", "shared", "tagger", "tagger_mlp"}
    both = tagger | {"parser", "root", "parser_mlp"}
    assert reached(network, "parsing") == both | {"action_output"} | {f"source.{x}" for x in both}
    assert reached(network, "tagging") == tagger | {"tag_output"} | {f"source.{x}" for x in tagger}


def test_a_stacked_parser_starts_as_its_source(folder):
    torch.manual_seed(0)
    config = StackProp.configure(trees_of(mixed), "both", "test") | {"tagger_size": 16, "parser_size": 16}
    source = StackProp(folder, **config).eval()
    root, *others = config["labels"]
    network = StackProp(folder, **config | {"labels": [root, *reversed(others)]}, source=config).eval()
    network.start_from(source)
    parses = []
    for parser in (source, network):
        trees = [
            [Token(word.form, lang=word.lang, norm=word.norm) for word in tree] for tree in trees_of(mixed)
        ]
        parser.annotate(trees)
        parses.append([(word.head, word.deprel) for tree in trees for word in tree])
    assert parses[0] == parses[1]


def test_the_stacked_pipeline_parser_takes_only_parsing_knowledge(folder):
    network = stacked(folder, "parser")
    assert "upos" in network.needs
    assert {"source.parser", "source.parser_mlp", "tag_vectors"} <= reached(network, "parsing")
    assert not any("tagger" in name for name, _ in network.named_parameters())


def test_stack_prop_learns_its_training_trees(folder):
    torch.manual_seed(0)
    gold = trees_of(hindi)[::6] + trees_of(english)[::6]
    # A crossing arc, which only the pseudo-projective labels can express.
    crossing = [(3, "nmod"), (0, "root"), (2, "obj"), (1, "acl")]
    gold += [[token(x, "en", x, "NOUN", *arc) for x, arc in zip("wxyz", crossing, strict=True)]] * 5
    network = StackProp(folder, **StackProp.configure(gold, "both", "test"), tagger_size=32, parser_size=32)
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(60):
        optimizer.zero_grad()
        sum(network.losses(gold, explore=0.9).values()).backward()
        optimizer.step()
    trees = [[Token(word.form, lang=word.lang, norm=word.norm) for word in tree] for tree in gold]
    network.eval().annotate(trees)
    assert trees == gold


def random_trees(langs, count=40):
    rng = random.Random(0)

    def word():
        lang = rng.choice(langs)
        return Token(rng.choice(WORDS)[2 if lang == "hi" else 0], lang=lang, upos=rng.choice(TAGS))

    return [[word() for _ in range(rng.randint(1, 12))] for _ in range(count)]


def parsed(folder, strategy, trees, **given):
    batch = Batch.of([word.form for word in tree] for tree in trees)
    batch.columns = {
        x: [getattr(w, x) for tree in trees for w in tree] for x in ("lang", "norm", "upos")
    } | given
    ParserStage(folder, {"hi": "hi", "en": "en"}, strategy, 0.7)(batch, frozenset({"head", "deprel"}))
    spans = [slice(*batch.bounds[i : i + 2]) for i in range(len(trees))]
    return [(batch.columns["head"][span], batch.columns["deprel"][span]) for span in spans]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_gives_one_tree_for_any_mix_of_tags(folder, strategy):
    trees = random_trees(["hi", "en", "ne", "univ", "mixed"]) + random_trees(["univ"], 3)
    for heads, deprels in parsed(folder, strategy, trees):
        check_partial_tree(heads, deprels)
        assert heads.count(0) == 1 and None not in heads
        assert [deprel == "root" for deprel in deprels] == [head == 0 for head in heads]


@pytest.mark.parametrize("lang", ["hi", "en"])
@pytest.mark.parametrize("strategy", ["monolingual", "multipass-fragment", "multipass-subordinate"])
def test_one_language_gets_that_languages_parse(folder, strategy, lang):
    trees = random_trees([lang])
    found = parsed(folder, strategy, trees)
    with torch.no_grad():
        Parser.load(folder, lang).annotate(trees)
    assert found == [([word.head for word in tree], [word.deprel for word in tree]) for tree in trees]


def test_multipass_keeps_a_subordinate_fragments_own_parse(folder):
    inner, outer = (
        max(random_trees(["en"], 3), key=len),
        [Token("घर", lang="hi", upos="NOUN") for _ in range(14)],
    )
    [(alone, _)] = parsed(folder, "monolingual", [inner])
    [(heads, _)] = parsed(folder, "multipass-subordinate", [outer[:7] + inner + outer[7:]])
    assert len(inner) > 2 and all(heads[7 + i] == head + 7 for i, head in enumerate(alone) if head)


@torch.no_grad()
def test_at_weight_one_interpolation_takes_the_matrix_models_decision(folder):
    parsers, trees = Parser.load_each(folder, {"hi": "hi", "en": "en"}), random_trees(["hi", "en"])
    matrix = [strategies.in_two_languages(tree, ["hi", "en"])[1] for tree in trees]
    score = strategies.interpolate(parsers, trees, matrix, 1.0)
    alone = {lang: parser.scorer(trees, own_language_only=True) for lang, parser in parsers.items()}
    state, overruled = Configurations(list(map(len, trees)), 3), 0
    while len(rows := state.unfinished()):
        decisions = score(state, rows).argmax(1)
        own = {lang: scorer(state, rows).argmax(1) for lang, scorer in alone.items()}
        for i, row in enumerate(rows):
            top = [
                trees[row][node - 1]
                for node in (*state.stack(rows, 2)[i], *state.buffer(rows, 2)[i])
                if node > 0
            ]
            votes = [word.lang for word in top if word.upos in ("ADP", "AUX", "VERB")]
            lang = matrix[row] if votes.count("hi") == votes.count("en") else max(votes, key=votes.count)
            overruled += lang != matrix[row]
            assert decisions[i] == own[lang][i]
        state.apply(rows, decisions)
    assert overruled


def test_names_and_punctuation_join_the_fragment_before_them():
    tree = [Token("x", lang=lang) for lang in ("univ", "es", "ne", "en", "en", "univ")]
    copy, matrix = strategies.in_two_languages(tree, ["es", "en"])
    assert (copy, matrix) == ([tree[0]._replace(lang=lang) for lang in ["es"] * 3 + ["en"] * 3], "en")


def test_given_arcs_stay_and_the_rest_still_make_a_tree(folder):
    tree = [Token("tea", lang="en", upos="NOUN") for _ in range(5)]
    given = {"head": [3, 4, None, None, 0], "deprel": ["vocative", None, None, None, None]}
    [(heads, deprels)] = parsed(folder, "monolingual", [tree], **given)
    check_partial_tree(heads, deprels)
    assert (heads[:2], heads[4], deprels[0], deprels[4], deprels.count("root")) == (
        [3, 4],
        0,
        "vocative",
        "root",
        1,
    )


def cipher(rng):
    """A word, and its pieces under a code in which `c` depends on the next letter and `h` is silent."""
    form = "".join(rng.choices("abcehx", k=rng.randint(2, 7)))
    code = {"a": "A", "b": "B", "e": "E", "h": "", "x": "YZ"}
    return form, [code.get(x, "S" if form[i + 1 : i + 2] == "e" else "K") for i, x in enumerate(form)]


def test_the_aligner_and_the_perceptron_learn_a_planted_code():
    rng = random.Random(0)
    examples = [cipher(rng) for _ in range(900)]
    pairs = [(form, "".join(pieces)) for form, pieces in examples]
    assert sorted(align(pairs)) == sorted(examples)
    model = Perceptron.from_bytes(Perceptron.train(pairs[:800], 3).to_bytes())
    unseen = [pair for pair in pairs[800:] if pair[1]]
    found = model.nbest([form for form, _ in unseen], 5)
    assert [candidates[0].form for candidates in found] == [word for _, word in unseen]
    assert {candidate.form for candidate in model.nbest(["cb"], 5)[0]} == {"KB", "SB"}
    assert model.nbest(["", "घर"], 5) == [[], []]
