"""Building each language's table of known forms and their likely standard spellings."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np

from khichdi.doc import Candidate
from khichdi.normalize.candidates import OPTIONS, STRETCHED, key_of
from khichdi.normalize.ngram import TrigramModel
from khichdi.normalize.ranking import Ranker, headword_bits, is_respelling, normalised
from khichdi.normalize.sentence import MODEL_FILE
from khichdi.normalize.speller import Speller, can_spell
from khichdi.storage.arrays import pack_strings, write_arrays
from khichdi.training.data.noise import romanise
from khichdi.training.data.sources import Sources
from khichdi.training.data.vocabulary import Vocabulary, spelling_class
from khichdi.training.spelling.contexts import Contexts, SoundAlikes
from khichdi.training.spelling.language_models import read_text
from khichdi.training.spelling.word_pairs import Attested, attested_norms, listed_pairs, respelled_chat

Table = dict[str, dict[str, float]]

_SMALLEST_PRIOR = 0.002
_LISTED_PAIR_SCORE = 0.1
# What the speller's opinion is worth, in attested tokens.
_SPELLER_TOKENS = {"hi": 3.0, "en": 0.7}
_CHAT_TOKEN_WEIGHT = 0.3
# An attested word this many times rarer than a rival reading counts for less.
_RAREST_TRUSTED = 60
_COMMON_HINDI_WORDS = 20_000
# With fewer, contexts could not tell a sound-alike from the right word.
_ENOUGH_USES = 8
_PROVEN_SOUND_ALIKE = 0.2
_STRETCHED_NUMERALS = [tens + units for tens in ("", "x", "xx", "xxx") for units in ("iii", "viii")]


def write_spellings(sources: Sources, vocabulary: Vocabulary, speller: Speller, folder: Path) -> None:
    """The folder must have the Hindi trigram model already."""
    language = speller.language
    side = int(language == "hi")
    headwords = {
        row[side] for role in ("lexicon-en-hi", "word-pairs")[: side + 1] for row in sources.rows(role)
    }
    headwords |= {row[1 - side] for row in sources.rows("lexicon-hi-en")}
    counts = vocabulary.hindi if language == "hi" else vocabulary.english
    ranker = Ranker(language, counts, headword_bits(headwords, language).tobytes())
    if language == "hi":
        trigrams = TrigramModel.from_bytes((folder / MODEL_FILE.format("hi")).read_bytes())
        table = _hindi_table(
            sources, vocabulary, _hindi_guesses(sources, vocabulary, speller, ranker, trigrams)
        )
    else:
        table = _english_table(sources, vocabulary, speller, ranker)
    _write_table(table, ranker, folder / f"{language}.spellings.safetensors")


def _hindi_guesses(
    sources: Sources, vocabulary: Vocabulary, speller: Speller, ranker: Ranker, trigrams: TrigramModel
) -> Table:
    """Each form's readings, by its letters and by its uses in unlabelled text."""
    listed = defaultdict(list)
    for form, word in listed_pairs(sources):
        if word in vocabulary.hindi:
            listed[form].append(word)
    common = list(vocabulary.hindi)[:_COMMON_HINDI_WORDS]
    random = Random(0)
    likely = ("".join(romanise(part, random) for part in word.split()) for word in common for _ in range(2))
    forms = [
        form
        for form in dict.fromkeys([*vocabulary.hinglish, *listed, *likely])
        if can_spell(form, "hi") and not STRETCHED.search(form)
    ]
    by_letters = {}
    for form, spelled in zip(forms, _search(speller, forms), strict=True):
        scores = by_letters[form] = dict(spelled)
        for word in listed.get(form, ()):
            scores[word] = scores.get(word, 0) + _LISTED_PAIR_SCORE

    def weigh(form: str, scores: dict[str, float]) -> dict[str, float]:
        return ranker.weigh(form, map(Candidate._make, scores.items()))

    table = {form: weigh(form, scores) for form, scores in by_letters.items()}
    # The contexts of a form that is mostly English say nothing about its Hindi.
    likeliest = {
        form: next(iter(guess))
        for form, guess in table.items()
        if guess and vocabulary.english_share(form) < 0.6
    }
    lines = (list(map(key_of, forms)) for forms in read_text(sources, "hinglish"))
    contexts = Contexts(lines, likeliest, vocabulary, trigrams)
    sound_alikes = SoundAlikes(vocabulary)
    for form in likeliest.keys() & vocabulary.hinglish.keys():
        alike = sound_alikes(form) if vocabulary.hinglish[form] >= _ENOUGH_USES else {}
        scores = by_letters[form]
        widened = scores | {word: score + scores.get(word, 0) for word, score in alike.items()}
        readings = contexts.reweigh(form, weigh(form, widened))
        table[form] = normalised(
            {word: p for word, p in readings.items() if word in scores or p >= _PROVEN_SOUND_ALIKE}
        )
    return table


def _hindi_table(sources: Sources, vocabulary: Vocabulary, table: Table) -> Table:
    """The guesses, blended with what annotators wrote."""
    # The treebank leaves merged words whole.
    phrases = {word.replace(" ", ""): word for word in vocabulary.hindi if " " in word}
    attested = _weights(attested_norms(sources, "hi"), lambda form, word, count: phrases.get(word, word))
    chat = []
    for (form, standard), count in respelled_chat(sources, "Hindi").items():
        if form != standard and table.get(standard):
            # The standard Roman spelling is ambiguous too: maan is मान or माँ, and for maa it is माँ.
            readings = _blend(attested[standard], table[standard], "hi", vocabulary.hindi)
            fits = {word: p * (table.get(form, {}).get(word, 0) + 0.01) for word, p in readings.items()}
            chat.append((form, max(fits, key=fits.__getitem__), count))
    for form, word, count in chat:
        attested[form][word] += _CHAT_TOKEN_WEIGHT * count
    table = {
        form: _blend(attested[form], guess, "hi", vocabulary.hindi) for form, guess in table.items() if guess
    }
    common = list(vocabulary.hindi)[:_COMMON_HINDI_WORDS]
    return table | {word: {word: 1.0} for word in common if " " not in word}


def _english_table(sources: Sources, vocabulary: Vocabulary, speller: Speller, ranker: Ranker) -> Table:
    standard = {word: vocabulary.english.get(word, 1) for word in vocabulary.dictionary}
    seen = Counter(vocabulary.english) + Counter(vocabulary.hinglish)

    def believed(form: str, word: str, count: int) -> str:
        """One annotation is too little to change a standard word."""
        return form if is_respelling(form, word) or (form in standard and count < 2) else word

    attested = _weights(attested_norms(sources, "en"), believed)
    table = {
        form: {form: 1.0} for form, _ in seen.most_common() if form in standard or not STRETCHED.search(form)
    }
    doubtful = [form for form in table if form not in standard]
    for form, spelled in zip(doubtful, _search(speller, doubtful), strict=True):
        repairs = [candidate for candidate in spelled if candidate.form in standard or candidate.form == form]
        table[form] = ranker.weigh(form, repairs)
    for (form, word), count in respelled_chat(sources, "Short Form", "Typo", "Wordplay").items():
        if form not in standard and word in standard:
            attested[form][word] += _CHAT_TOKEN_WEIGHT * count
    table = {form: _blend(attested[form], guess, "en", vocabulary.english) for form, guess in table.items()}
    return {form: _follow_repairs(form, table) for form in table} | {n: {n: 1.0} for n in _STRETCHED_NUMERALS}


def _write_table(table: Table, ranker: Ranker, path: Path) -> None:
    """Words that the corpus has come first, with their counts; classes are numbered by frequency from 1."""
    counts = ranker.counts
    class_counts: Counter[str] = Counter()
    for word, count in counts.items():
        class_counts[spelling_class(word)] += count
    class_ids = {name: number for number, (name, _) in enumerate(class_counts.most_common(), 1)}
    words = list(dict.fromkeys([*counts, *(word for options in table.values() for word in options)]))
    word_ids = {word: number for number, word in enumerate(words)}
    arrays = {
        "forms": pack_strings(table),
        "words": pack_strings(words),
        "counts": np.array(list(counts.values()), np.int32),
        "classes": np.array([class_ids.get(spelling_class(word), 0) for word in words], np.int32),
        "headwords": np.frombuffer(ranker.headwords, np.uint8),
        "sizes": np.array([len(options) for options in table.values()], np.uint8),
        "choices": np.array([word_ids[word] for options in table.values() for word in options], np.int32),
        "priors": np.array([math.log(p) for options in table.values() for p in options.values()], np.float16),
    }
    write_arrays(arrays, path)


def _search(speller: Speller, forms: list[str]) -> list[list[Candidate]]:
    return speller.nbest(forms, 8, margin=7.0)


def _weights(
    attested: Attested, correct: Callable[[str, str, int], str]
) -> defaultdict[str, defaultdict[str, float]]:
    """Counts that fractions can be added to, with each norm as `correct(form, norm, count)` has it."""
    weights: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for form, norms in attested.items():
        for word, count in norms.items():
            weights[form][correct(form, word, count)] += count
    return weights


def _blend(
    attested: dict[str, float], guess: dict[str, float], language: str, known: dict[str, int]
) -> dict[str, float]:
    """Attested counts, smoothed with the speller's guess. Attested words that no corpus has are mistakes."""
    weights = {word: probability * _SPELLER_TOKENS[language] for word, probability in guess.items()}
    commonest = max(known.get(word, 0) for word in (*guess, *attested))
    for word, count in attested.items():
        if word in weights or all(part in known for part in word.split()):
            # The treebank's norms began as machine output: बोहत is a slip where बहुत is also a reading.
            trust = (
                min(1, _RAREST_TRUSTED * known.get(word, 1) / max(commonest, 1)) if language == "hi" else 1
            )
            weights[word] = weights.get(word, 0) + count * trust
    ranked = list(normalised(weights).items())[:OPTIONS]
    # A word that no corpus has is kept only as a first choice, which keeps the table small.
    return normalised(
        {
            word: probability
            for place, (word, probability) in enumerate(ranked)
            if place == 0 or (probability >= _SMALLEST_PRIOR and (word in known or word in attested))
        }
    )


def _follow_repairs(form: str, table: Table) -> dict[str, float]:
    """Where a repair itself needs repair, go on: dnt gives dont, and so don't."""
    weights: defaultdict[str, float] = defaultdict(float)
    for word, probability in table[form].items():
        further, certainty = next(iter(table.get(word, {word: 1.0}).items()))
        weights[further if word != form and certainty > 0.8 else word] += probability
    return normalised(weights)
