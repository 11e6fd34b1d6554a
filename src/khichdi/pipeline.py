"""`load`, and the loop that takes texts through a model's stages."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, islice, pairwise, repeat
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from khichdi.analysis import BATCH_TOKENS, Columns, analyse
from khichdi.batching import batched
from khichdi.doc import Candidate, Confidence, Doc, Sentence, Token
from khichdi.errors import InputError, ModelError
from khichdi.fields import FIELDS, Conventions, Field, Script
from khichdi.languages import TAGS
from khichdi.lexicon import Lexicon, LexiconSource
from khichdi.stage import MAX_FORM_CHARACTERS, Batch, Stage, Transliterator
from khichdi.stages.kinds import build_stages
from khichdi.storage.folder import SHIPPED, ModelFolder
from khichdi.text.scripts import canonical, has_devanagari
from khichdi.text.segment import MAX_TEXT_CHARACTERS, check_text, segment
from khichdi.trees import check_partial_tree

if TYPE_CHECKING:
    from khichdi.scripts.devanagari import DevanagariWriter
    from khichdi.scripts.roman import RomanWriter
    from khichdi.scripts.writer import Writer

__all__ = ["DECODINGS", "MAX_TEXT_CHARACTERS", "Pipeline", "load"]

DECODINGS = ("context", "three-step", "fragment", "first-best")
MAX_CANDIDATES = 50

# A model's name or path, and its overridden options: all that another process needs to load it again.
Origin = tuple[str, tuple[tuple[str, str], ...]]


class Pipeline:
    """A loaded model. It holds no state between calls, so threads may share it."""

    def __init__(
        self, stages: Sequence[Stage], lexicon: Lexicon | None = None, origin: Origin | None = None
    ) -> None:
        self.stages = list(stages)
        self.lexicon = lexicon
        self._origin = origin
        self._writers: dict[Script, Writer] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        if self._origin is None:
            return Pipeline, (self.stages, self.lexicon)
        return _reload, (self._origin, self.lexicon)

    @property
    def provides(self) -> frozenset[Field]:
        """The fields that this model fills in; the others stay None."""
        return frozenset(field for stage in self.stages for field in stage.provides)

    @property
    def conventions(self) -> Conventions:
        standard = any(getattr(stage, "conventions", None) == "ud" for stage in self.stages)
        return "ud" if standard else "treebank"

    def __call__(self, text: str, *, script: Script = "mixed") -> Doc:
        return next(self.pipe([check_text(text)], script=script))

    def pipe(
        self, texts: Iterable[str | None], *, fields: Iterable[Field] = FIELDS, script: Script = "mixed"
    ) -> Iterator[Doc]:
        """Lazily yield one Doc for each text, in order, doing only the work that `fields` needs.

        A missing value, as in a pandas or Polars column, is an empty text. `script` is how norms are written.
        """
        column = _column(texts, "pipe takes many texts", "nlp(text)")
        return self._pipe(column, _field_set(fields), self._check_script(script))

    def _pipe(self, posts: Iterable[str], fields: frozenset[Field], script: Script) -> Iterator[Doc]:
        segmented = ((text, segment(check_text(text))) for text in posts)
        for batch in batched(segmented, lambda item: _size(item[0], len(item[1].forms)), BATCH_TOKENS):
            forms: list[str] = []
            starts: list[int] = []
            ends: list[int] = []
            bounds, texts = [0], [0]
            for _, segments in batch:
                bounds += [len(forms) + end for end in segments.sentence_ends]
                forms += segments.forms
                starts += segments.starts
                ends += segments.ends
                texts.append(len(forms))
            result = self._analyse(forms, bounds, {}, fields, script, texts)
            confidences = result.start_confidence or repeat(None)
            sentences = map(Sentence, _token_lists(result, starts, ends), repeat(()), confidences)
            firsts = [bisect_left(result.bounds, start) for start in texts]
            for (text, _), (first, following) in zip(batch, pairwise(firsts), strict=True):
                yield Doc(text, list(islice(sentences, following - first)))

    def annotate(
        self,
        docs: Iterable[Doc],
        *,
        fields: Iterable[Field] = FIELDS,
        keep: Iterable[Field] = (),
        script: Script = "mixed",
    ) -> Iterator[Doc]:
        """Analyse Docs that already have tokens. Values of the `keep` fields stay and constrain the rest.

        The results are new Docs, which carry none of the old values but those kept.
        """
        return self._annotate(docs, _field_set(fields), _field_set(keep), self._check_script(script))

    def _annotate(
        self, docs: Iterable[Doc], fields: frozenset[Field], keep: frozenset[Field], script: Script
    ) -> Iterator[Doc]:
        checked = (check_doc(doc, keep) for doc in docs)
        for batch in batched(checked, lambda doc: _size(doc.text, len(doc.tokens)), BATCH_TOKENS):
            old = [sentence.tokens for doc in batch for sentence in doc.sentences]
            tokens = list(chain.from_iterable(old))
            bounds = [0, *accumulate(map(len, old))]
            forms = [token.form for token in tokens]
            result = self._analyse(forms, bounds, _kept(tokens, keep), fields, script)
            new = _token_lists(result, [token.start for token in tokens], [token.end for token in tokens])
            for doc in batch:
                sentences = [Sentence(next(new), sentence.conllu) for sentence in doc.sentences]
                yield Doc(doc.text, sentences, dict(doc.meta))

    def _analyse(
        self,
        forms: list[str],
        bounds: list[int],
        given: Columns,
        fields: frozenset[Field],
        script: Script,
        texts: list[int] | None = None,
    ) -> Batch:
        if self.lexicon:
            self.lexicon.apply(forms, bounds, given)
        if script != "mixed" and ("norm" in fields or "norm" in given):
            fields |= {"lang"}  # names and other languages are written differently
        result = analyse(self.stages, forms, bounds, given, fields, texts)
        if script != "mixed" and "norm" in result.columns:
            langs = result.columns.get("lang") or [None] * len(forms)
            norms = result.columns["norm"]
            result.columns["norm"] = self.writer(script).rewrite_sentences(forms, langs, norms, result.bounds)
        return result

    def _check_script(self, script: Script) -> Script:
        if script not in get_args(Script):
            raise InputError(f"unknown script {script!r}; use one of {', '.join(get_args(Script))}")
        if script != "mixed":
            self.writer(script)
        return script

    def writer(self, script: Script) -> "Writer":
        """What rewrites norms in a script. It is loaded on first use, so the default script pays nothing."""
        if script not in self._writers:
            from khichdi.scripts.loading import load_writer

            self._writers[script] = load_writer(self._origin[0] if self._origin else "fast", script)
        return self._writers[script]

    def transliterate(self, word: str, n: int = 5) -> list[Candidate]:
        """Up to `n` spellings of a word in the script that it is not in, the likeliest first."""
        return next(self.transliterate_many([check_text(word)], n))

    def transliterate_many(self, words: Iterable[str | None], n: int = 5) -> Iterator[list[Candidate]]:
        """Lazily yield each word's candidates, in order. An empty or missing word has none."""
        column = _column(words, "transliterate_many takes many words", "transliterate(word)")
        return self._transliterate(column, n)

    def _transliterate(self, words: Iterable[str], n: int) -> Iterator[list[Candidate]]:
        stage = next((stage for stage in self.stages if isinstance(stage, Transliterator)), None)
        if stage is None:
            raise ModelError("this model cannot transliterate; use the fast model")
        if not 1 <= n <= MAX_CANDIDATES:
            raise InputError(f"the number of candidates must be from 1 to {MAX_CANDIDATES}, not {n}")
        for batch in batched((canonical(check_word(word)) for word in words), len, BATCH_TOKENS // 4):
            distinct = list(dict.fromkeys(filter(None, batch)))
            found: dict[str, list[Candidate]] = {}
            if roman := [word for word in distinct if not has_devanagari(word)]:
                by_sound = cast("DevanagariWriter", self.writer("devanagari"))
                for word, as_hindi in zip(roman, stage.transliterate(roman, n), strict=True):
                    found[word] = by_sound.rank(word, as_hindi)[:n]
            if devanagari := list(filter(has_devanagari, distinct)):
                writer = cast("RomanWriter", self.writer("roman"))
                found.update(zip(devanagari, writer.transliterate(devanagari, n), strict=True))
            yield from (list(found.get(word, ())) for word in batch)


def _column(values: Iterable[Any], many: str, call_for_one: str) -> Iterator[Any]:
    """The values, with "" for each missing one. A string would give its letters, a table its header."""
    if isinstance(values, str | bytes):
        raise InputError(f"{many}; call {call_for_one} for one")
    if hasattr(type(values), "columns"):
        raise InputError(f'{many}, not a whole table; give one column, such as table["text"]')
    return (value if isinstance(value, str) or not _is_missing(value) else "" for value in values)


def _is_missing(value: object) -> bool:
    if isinstance(value, Real):
        return value != value  # NaN
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas' own nulls


def check_word(word: str) -> str:
    word = check_text(word).strip()
    if len(word) > MAX_FORM_CHARACTERS:
        raise InputError(f"a word of {len(word):,} characters is over the limit of {MAX_FORM_CHARACTERS}")
    if len(word.split()) > 1:
        raise InputError(f"{word!r} is several words; give one at a time, or parse it as a text")
    return word


def check_doc(doc: Doc, keep: Iterable[Field] = ()) -> Doc:
    """Refuse a Doc that cannot be analysed with these fields kept."""
    check_text(doc.text)
    for sentence in doc.sentences:
        tokens = sentence.tokens
        if not all(token.form for token in tokens):
            raise InputError("a token is empty")
        if "head" in keep or "deprel" in keep:
            check_partial_tree(
                [token.head if "head" in keep else None for token in tokens],
                [token.deprel if "deprel" in keep else None for token in tokens],
            )
    return doc


def _field_set(fields: Iterable[Field]) -> frozenset[Field]:
    chosen = frozenset([cast(Field, fields)] if isinstance(fields, str) else fields)
    if unknown := chosen - FIELDS:
        raise InputError(f"unknown field {min(unknown)!r}; use {', '.join(sorted(FIELDS))}")
    return chosen


def _size(text: str, tokens: int) -> int:
    """Giant tokens take memory too."""
    return max(tokens, len(text) // 32)


def _kept(tokens: list[Token], keep: frozenset[Field]) -> Columns:
    given = {field: [getattr(token, field) for token in tokens] for field in keep}
    if "root" in given.get("deprel", ()):
        heads = given.get("head") or [None] * len(tokens)
        given["head"] = [0 if token.deprel == "root" else h for token, h in zip(tokens, heads, strict=True)]
    return {field: column for field, column in given.items() if column.count(None) < len(column)}


def _token_lists(batch: Batch, starts: list[int], ends: list[int]) -> Iterator[list[Token]]:
    """Each sentence's tokens, made in C and only on demand, so that few outlive a garbage collection."""
    absent = repeat(None)
    scores = [batch.confidence.get(cast(Field, field), absent) for field in Confidence._fields]
    confidences = map(tuple.__new__, repeat(Confidence), zip(*scores, strict=False))
    columns: dict[Any, Iterable[Any]] = {"form": batch.forms, "start": starts, "end": ends}
    columns |= batch.columns | {"confidence": confidences}
    rows = zip(*(columns.get(name, absent) for name in Token._fields), strict=False)
    tokens = map(tuple.__new__, repeat(Token), rows)
    return (list(islice(tokens, end - start)) for start, end in pairwise(batch.bounds))


def load(
    model: str | Path = "fast",
    *,
    lexicon: LexiconSource | None = None,
    decoding: str | None = None,
    encoder: str | Path | None = None,
    conventions: Conventions | None = None,
) -> Pipeline:
    """Load "fast", "accurate" or a model folder.

    `lexicon` fixes the language and norm of your own words: a CSV or TSV file, or a mapping such as
    `{"zomato": "ne", "bindaas": ("hi", "बिंदास")}`. `decoding` is how norms are chosen, one of DECODINGS.
    `encoder` is a folder that holds the pretrained encoder of "accurate", in place of the download.
    `conventions` is "ud", the default of the shipped models, or "treebank": as the training trees have it.
    """
    if decoding is not None and decoding not in DECODINGS:
        raise InputError(f"unknown decoding {decoding!r}; use one of {', '.join(DECODINGS)}")
    if conventions not in (None, *get_args(Conventions)):
        raise InputError(f"unknown conventions {conventions!r}; use {' or '.join(get_args(Conventions))}")
    folder = ModelFolder.open(model)
    options = {"decoding": decoding, "encoder": encoder and str(Path(encoder).expanduser().resolve())}
    # A model with no choice has its treebank's conventions.
    if conventions == "ud" or any("conventions" in stage for stage in folder.manifest["stages"]):
        options["conventions"] = conventions
    overrides = {name: str(value) for name, value in options.items() if value is not None}
    for name in overrides:
        if not any(name in stage for stage in folder.manifest["stages"]):
            raise ModelError(f"{model}: this model has no {name} to choose")
    words = None if lexicon is None else Lexicon(lexicon, _language_tags(folder))
    # A shipped model goes by name, since another machine has it at another path.
    origin = (str(model if model in SHIPPED else folder.path), tuple(overrides.items()))
    return Pipeline(build_stages(folder, **overrides), words, origin)


def _language_tags(folder: ModelFolder) -> Sequence[str]:
    """A model of another language pair has its own."""
    for stage in folder.manifest["stages"]:
        match stage:
            case {"labels": {"lang": [_, *_] as tags}}:
                return list(tags)
    return TAGS


@lru_cache(maxsize=2)
def _shared_stages(origin: Origin, manifest: str) -> list[Stage]:
    return build_stages(ModelFolder.open(origin[0]), **dict(origin[1]))


def _reload(origin: Origin, lexicon: Lexicon | None) -> Pipeline:
    """Unpickle. A process loads the weights once, unless the manifest shows that they have changed."""
    return Pipeline(_shared_stages(origin, repr(ModelFolder.open(origin[0]).manifest)), lexicon, origin)
