"""The whole rebuild on a tiny corpus and a tiny encoder, and the accurate model that it makes."""

import shutil
import subprocess
import sys

import pytest
import transformers
from paper_data import write_data
from tokenizers import Tokenizer, models, pre_tokenizers

import khichdi
from khichdi.cli import main
from khichdi.storage.folder import ModelFolder

TEXTS = [
    "ladka tea lata hai frnd",
    "DOST WORK CHAHTA HAI",
    "king sees the house.",
    "राजा पानी लाता है",
    "hai " * 150,
]


def write_encoder(folder, width=16):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"abcdefghijklmnopqrstuvwxyz"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, mask_token="<mask>").save_pretrained(
        folder
    )
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder)
    return folder


def rebuild(root):
    with pytest.raises(SystemExit) as stop:
        main(["rebuild", "--quick", *(f"--{name}={root / name}" for name in ("data", "out", "encoder"))])
    assert not stop.value.code


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("rebuild")
    write_data(root / "data")
    write_encoder(root / "encoder")
    rebuild(root)
    return root


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_each_model_parses_alike_alone_and_in_a_batch(root, name):
    nlp = khichdi.load(root / "out" / name)
    docs = list(nlp.pipe(TEXTS))
    assert docs == [nlp(text) for text in TEXTS]
    for sentence in (sentence for doc in docs for sentence in doc.sentences):
        assert [token.deprel for token in sentence.tokens if token.head == 0] == ["root"]
        assert all(None not in (*token, *token.confidence) for token in sentence.tokens)
    assert "| HIENCS dev | lang " in (root / "out" / name / "MODEL_CARD.md").read_text("utf-8")


def test_a_second_run_does_only_what_is_left(root):
    before = {path: path.stat().st_mtime_ns for path in root.glob("out/*/*.safetensors")}
    (root / "out/work/release.done").unlink()
    (root / "out/fast/MODEL_CARD.md").unlink()
    rebuild(root)
    assert (root / "out/fast/MODEL_CARD.md").exists()
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_the_encoder_may_be_any_folder_that_holds_it(root, tmp_path):
    copy = shutil.copytree(root / "encoder", tmp_path / "copy")
    accurate = root / "out/accurate"
    assert khichdi.load(accurate, encoder=copy)(TEXTS[0]) == khichdi.load(accurate)(TEXTS[0])
    with pytest.raises(khichdi.ModelError, match="not the encoder"):
        khichdi.load(accurate, encoder=write_encoder(tmp_path / "other", width=8))
    with pytest.raises(khichdi.ModelError, match=r"cannot load this encoder.*--encoder"):
        khichdi.load(accurate, encoder=tmp_path / "missing")


def test_without_the_extra_the_error_says_what_to_install(root):
    script = "import sys; sys.modules['torch'] = None; from khichdi.cli import main; main()"
    arguments = ["parse", "--model", root / "out/accurate", "--text", "haan"]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert 'pip install ".[accurate]"' in result.stderr


@pytest.mark.parametrize(("name", "megabytes"), [("fast", 40), ("accurate", 30)])
def test_the_shipped_models_are_whole_and_within_their_limits(name, megabytes):
    folder = ModelFolder.open(name)
    assert sum(len(folder.read(file)) for file in folder.manifest["files"]) < megabytes * 10**6
