"""Writing the corpora that the shipped models learn from: labelled ones, and ones to be labelled."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np

from khichdi.doc import Token
from khichdi.fields import ENTITY_TYPES, OUTSIDE, START
from khichdi.languages import ENGLISH, HINDI, NAME, OTHER, TAGS, UNIVERSAL
from khichdi.networks.layers import Labels
from khichdi.normalize.table import ReadingTable
from khichdi.text.scripts import has_devanagari, is_universal
from khichdi.training.data.messages import own_messages
from khichdi.training.data.morphology import convert_morphology
from khichdi.training.data.posts import Post, read_posts
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import Tree, hold_out, read_treebank
from khichdi.training.data.vocabulary import DEVANAGARI_WORD, Vocabulary
from khichdi.training.data.word_lists import AS_IT_STANDS, ENTITY_MARKS, WordList, corpus_forms, own_forms
from khichdi.training.networks.encoded import ANY_OF, Corpus, Numbering, Passage, Respellings, Strings
from khichdi.training.networks.loose_tags import LooseTags
from khichdi.training.networks.material import LABEL_SETS, RESPELLINGS, STRINGS
from khichdi.training.networks.synthetic import Typist, decorated, to_hinglish, translations
from khichdi.training.networks.unlabelled import first_tokens, shuffled_posts, spoken_hindi
from khichdi.training.spelling.word_pairs import lexnorm_sentences

LABELS = {
    "lang": list(TAGS),
    "upos": "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split(),
    "deprel": (
        "acl acl:relcl advcl advmod amod appos aux case cc ccomp compound conj cop csubj dep det discourse "
        "expl fixed flat iobj list mark nmod nsubj nummod obj obl orphan parataxis punct vocative xcomp"
    ).split(),
    "entity": [OUTSIDE, *(f"{position}-{kind}" for kind in ENTITY_TYPES for position in "BI")],
    START: ["no", "yes"],
}

_ENGLISH_OR_NAME = ANY_OF.join((ENGLISH.tag, NAME))
_NOT_HINDI = ANY_OF.join((_ENGLISH_OR_NAME, UNIVERSAL, OTHER))
_TYPINGS_OF_A_MESSAGE, _CAPITALISED_SHARE = 6, 0.4
_MOST_BUNDLES = 400
_SHORT_SENTENCE = 16
_JOINED_SHARE = 0.3
_RESPELLED_WORDS = 16_000
_FORMS_OF_A_WORD = 24
_NAME_SAMPLES = 6000


def feature_bundles(trees: Iterable[Tree]) -> dict[str, list[str]]:
    """The commonest sets of features, each with the parts of speech that it occurs with."""
    counts = Counter((token.feats, token.upos) for tree in trees for token in tree)
    bundles: dict[str, list[str]] = {}
    for (feats, upos), _ in counts.most_common():
        if feats is not None and upos and (feats in bundles or len(bundles) < _MOST_BUNDLES):
            bundles.setdefault(feats, []).append(upos)
    return bundles


def treebank_with_morphology(sources: Sources, role: str, split: str = "train") -> list[Tree]:
    return [convert_morphology(tree, role) for tree in read_treebank(sources, role, split)]


class CorpusWriter:
    """Writes each part into `folder`, and the strings that they share."""

    def __init__(self, sources: Sources, vocabulary: Vocabulary, table: ReadingTable, folder: Path) -> None:
        self._sources, self._vocabulary, self._table, self._folder = sources, vocabulary, table, folder
        self._random = Random(0)
        self._numbering = Numbering()
        self._typist = Typist(table, vocabulary, self._random)
        self._hdtb, self._ewt = (treebank_with_morphology(sources, role) for role in ("hdtb", "ewt"))
        self.bundles = feature_bundles(self._hdtb + self._ewt)
        self.labels: Labels = LABELS | {"feats": list(self.bundles)}
        self._english_for = translations(sources, self._hdtb, vocabulary)
        self._listed: WordList = own_forms()
        for form, readings in corpus_forms(sources)[0].items():
            self._listed[form] = readings + self._listed.get(form, [])
        # Even edited text has "thru" and "wont".
        typos = {
            form
            for form, (first, *_) in self._listed.items()
            if first.text.isascii() and first.text[0].isalpha()
        }
        self._standard = {word for word in vocabulary.dictionary if len(word) > 1} - typos
        self._hiencs = hold_out(read_treebank(sources, "hiencs"))[0]
        self._loose = LooseTags(self._hiencs + self._ewt, self._standard)

    def write(self, tokens: int, taught: Sequence[list[str]], table_rows: int) -> None:
        """`tokens` sizes the parts that have text to spare, and `taught` is the text for the teacher."""
        sources, random = self._sources, self._random
        self._write_treebanks()
        posts = read_posts(sources)
        self._write("posts", map(self._passage, posts), starts=True)
        messages = own_messages(self._listed) * _TYPINGS_OF_A_MESSAGE
        self._write("messages", (self._passage(self._typed(post)) for post in messages), starts=True)
        english = first_tokens(shuffled_posts(sources.of("text-en"), random, "tweets"), tokens // 5)
        self._write_sentences("english", chain(map(self._english, english), list(self._lexnorm()) * 2))
        other = map(self._other, first_tokens(shuffled_posts(sources.of("text-other"), random), tokens))
        self._write_sentences("other", other)
        hindi = spoken_hindi(sources, random, 3 * tokens)
        self._write_sentences("hindi-as-hinglish", (self._as_hinglish(_hindi(forms)) for forms in hindi))
        hinglish = first_tokens(shuffled_posts(sources.of("text-hinglish"), random), tokens)
        for name, text in (("taught", taught), ("hinglish", hinglish)):
            self._write_sentences(name, (list(map(Token, forms)) for forms in text))
        self._respellings(posts).save(self._folder / RESPELLINGS)
        Strings.of(self._numbering, self._table, table_rows).save(self._folder / STRINGS)
        label_sets = {"labels": self.labels, "bundles": self.bundles}
        (self._folder / LABEL_SETS).write_text(json.dumps(label_sets), "utf-8")

    def _write(self, name: str, passages: Iterable[Passage], *, starts: bool = False) -> None:
        Corpus.of(passages, self._numbering, self.labels, starts=starts).save(self._folder / f"{name}.npz")

    def _write_sentences(self, name: str, trees: Iterable[Tree]) -> None:
        self._write(name, ([tree] for tree in trees))

    def _write_treebanks(self) -> None:
        sources, random = self._sources, self._random
        hiencs = [[self._with_trusted_norm(token) for token in tree] for tree in self._hiencs]
        self._write_sentences("hiencs", hiencs)
        self._write_sentences("hiencs-decorated", (decorated(tree, random) for tree in hiencs * 3))
        self._write("hdtb", _joined(self._hdtb, random), starts=True)
        # Short sentences are the most like chat.
        short = [tree for tree in self._hdtb if len(tree) <= _SHORT_SENTENCE]
        self._write("hdtb-hinglish", _joined(list(map(self._as_hinglish, self._hdtb + 3 * short)), random))
        self._write(
            "ewt",
            _joined([list(map(self._kept_if_standard, tree)) for tree in self._ewt], random),
            starts=True,
        )
        self._write_sentences("tweebank", read_treebank(sources, "tweebank"))

    def _passage(self, post: Post) -> Passage:
        return [list(map(self._loose, sentence)) for sentence in post.sentences]

    def _typed(self, post: Post) -> Post:
        """A message with its Devanagari as someone might type it, and maybe a capital at its start."""
        sentences = [
            [
                token._replace(form=self._typist(token.form))
                if DEVANAGARI_WORD.fullmatch(token.form)
                else token
                for token in sentence
            ]
            for sentence in post.sentences
        ]
        if self._random.random() < _CAPITALISED_SHARE:
            first = sentences[0][0]
            sentences[0][0] = first._replace(form=first.form[0].upper() + first.form[1:])
        return post._replace(sentences=sentences)

    def _as_hinglish(self, tree: Tree) -> Tree:
        return to_hinglish(tree, self._typist, self._english_for, self._random)

    def _kept_if_standard(self, token: Token) -> Token:
        return token._replace(norm=token.form) if token.form.lower() in self._standard else token

    def _with_trusted_norm(self, token: Token) -> Token:
        """HIENCS and LexNorm have slips, and expand words that people use as they stand."""
        listed = self._listed.get(token.form.lower(), [])
        if (
            token.lang == ENGLISH.tag
            and token.norm != token.form
            and listed
            and listed[0].text == AS_IT_STANDS
        ):
            return token._replace(norm=None)
        is_unknown = token.lang == HINDI.tag and token.norm not in self._vocabulary.hindi
        return token._replace(norm=None) if is_unknown else token

    def _english(self, forms: list[str]) -> Tree:
        tokens = (Token(form, lang=UNIVERSAL if is_universal(form) else _ENGLISH_OR_NAME) for form in forms)
        return [self._loose(self._kept_if_standard(token)) for token in tokens]

    def _lexnorm(self) -> Iterator[Tree]:
        for tree in lexnorm_sentences(self._sources):
            tagged = (token._replace(lang=token.lang or _NOT_HINDI) for token in tree)
            yield [self._loose(self._with_trusted_norm(token)) for token in tagged]

    def _other(self, forms: list[str]) -> Tree:
        """A post in another language, with much English in it."""
        vocabulary = self._vocabulary
        tokens = []
        for form in forms:
            key = form.lower()
            if is_universal(form):
                lang = UNIVERSAL
            elif vocabulary.english.get(key, 0) > max(10, 2 * vocabulary.other.get(key, 0)):
                lang = _ENGLISH_OR_NAME if len(key) > 3 else _NOT_HINDI
            elif any(reading.mark in ENTITY_MARKS for reading in self._listed.get(key, ())[:1]):
                lang = ANY_OF.join((OTHER, NAME))
            else:
                lang = OTHER
            tokens.append(self._loose(Token(form, lang=lang, norm=form)))
        return tokens if any(token.lang == OTHER for token in tokens) else []

    def _respellings(self, posts: list[Post]) -> Respellings:
        vocabulary, numbering, random = self._vocabulary, self._numbering, self._random
        norms = Counter(token.norm for post in posts for token in post.tokens if token.lang == HINDI.tag)
        listed = (
            reading.text for readings in self._listed.values() for reading in readings if not reading.mark
        )
        common = (list(counts)[:_RESPELLED_WORDS] for counts in (vocabulary.hindi, vocabulary.dictionary))
        hindi = [word for word in listed if has_devanagari(word)]
        words = [word for word in dict.fromkeys(chain(norms, hindi, *common)) if word]
        forms = [[numbering[self._typist(word)] for _ in range(_FORMS_OF_A_WORD)] for word in words]

        spellings = {form.lower(): word for post in posts for form, word in post.name_spellings.items()}
        names: dict[str, list[str]] = {kind: [kind] for kind in ENTITY_TYPES}
        for form, (reading, *_) in self._listed.items():
            if reading.mark in ENTITY_MARKS and has_devanagari(reading.text):
                names[ENTITY_MARKS[reading.mark]].append(form)
                spellings[form] = reading.text
        drawn = [
            [numbering[random.choice((name, name.title()))] for name in random.choices(pool, k=_NAME_SAMPLES)]
            for pool in names.values()
        ]
        return Respellings(
            words=np.array([numbering[word] for word in words]),
            forms=np.array(forms, np.int32),
            names=np.array(drawn),
            roman_names=np.array([numbering[form] for form in spellings], int),
            devanagari_names=np.array([numbering[word] for word in spellings.values()], int),
        )


def _hindi(forms: list[str]) -> Tree:
    """Any word may be a name, so its tag is not taught."""
    return [
        Token(form, lang=ANY_OF.join((HINDI.tag, NAME)) if has_devanagari(form) else None) for form in forms
    ]


def _joined(trees: list[Tree], random: Random) -> Iterator[Passage]:
    """Each sentence alone or after the last, which may then lose its full stop, as in chat."""
    passage: list[Tree] = []
    for tree in trees:
        if passage and random.random() > _JOINED_SHARE:
            yield passage
            passage = []
        elif passage and random.random() < 0.6:
            last = passage[-1]
            if len(last) > 1 and last[-1].upos == "PUNCT" and len(last) not in (token.head for token in last):
                passage[-1] = last[:-1]
                tree = (
                    [tree[0]._replace(form=tree[0].form.lower()), *tree[1:]]
                    if tree[0].lang == ENGLISH.tag
                    else tree
                )
        passage.append(tree)
    yield passage
