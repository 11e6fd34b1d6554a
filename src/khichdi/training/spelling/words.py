"""Building the dictionary: the words that forms may be read as, and the index that finds them."""

import math
from collections import Counter, defaultdict
from random import Random

import numpy as np

from khichdi.languages import ENGLISH
from khichdi.normalize.channel import is_typeable
from khichdi.normalize.dictionary import STEP, UNLISTED, ending_row, identity, skeleton
from khichdi.normalize.keys import collapsed
from khichdi.normalize.options import UNSPELLED, Kind
from khichdi.storage.arrays import Array, pack_strings
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.noise import add_noise
from khichdi.training.data.sources import MIN_LINES
from khichdi.training.spelling.knowledge import KEPT, Knowledge
from khichdi.training.spelling.typing_model import TypingModel, sample_forms

# A form this rare says too little to count towards its readings' frequencies.
RARE_FORM = 6

_ENGLISH_WORDS = 22_000
_WORDS_WITH_VECTORS = {Kind.HINDI: 9000, Kind.REPAIR: 4000}
_LARGEST_BUCKET = 60
_LEAST_SAMPLES, _MOST_SAMPLES = 8, 300
_SAMPLES_AT_ONCE = 100_000
_LISTED_PAIR_WEIGHT, _SYNTHETIC_WEIGHT = 0.15, 0.3
_TYPO_COUNT = 40


class WordBook:
    """The dictionary's `arrays`, with each word's number. Words from the posts alone are not searched."""

    def __init__(self, knowledge: Knowledge) -> None:
        vocabulary = knowledge.vocabulary
        chat = _chat_counts(knowledge)
        listed = [
            r
            for form in (*knowledge.corpus_lists, *knowledge.own_lists)
            for r in knowledge.readings(knowledge.listed(form))
        ]
        english = [word for word in vocabulary.dictionary if word.replace("'", "").isalpha()][:_ENGLISH_WORDS]
        hindi = [
            word
            for word, count in knowledge.hindi.most_common()
            if count >= MIN_LINES or " " in word or len(word) < 8
        ]
        searched = [word for word in dict.fromkeys([*hindi, *english, *listed]) if word != KEPT]
        labelled = (word for counts in knowledge.labelled.values() for word in counts if word != KEPT)
        self.words = ["", KEPT, UNSPELLED, *dict.fromkeys([*searched, *labelled])]
        self.numbers = {word: number for number, word in enumerate(self.words)}
        self.from_corpora = np.isin(
            np.arange(len(self.words)), [self.numbers[word] for word in (*hindi, *english)]
        )
        real = self.words[UNLISTED + 1 :]
        kinds = np.array(
            [Kind.KEEP, Kind.KEEP, Kind.HINDI, *(_kind(word, knowledge) for word in real)], np.uint8
        )
        frequencies = np.log1p(
            [knowledge.hindi.get(word) or vocabulary.english.get(word, 0) for word in self.words]
        )
        chat_frequencies = np.log1p([chat[word] if word != KEPT else 0 for word in self.words])
        commonness = np.maximum(frequencies, chat_frequencies)

        model = TypingModel(real)
        model.fit(_typed_pairs(knowledge, english))
        units = model.units(["", "", "", *real])
        self.arrays = {
            "words": pack_strings(self.words),
            "kinds": kinds,
            "identities": np.array(list(map(identity, self.words)), np.uint32),
            "endings": np.array(list(map(ending_row, self.words, kinds.tolist())), np.uint16),
            "has_vector": _commonest(
                kinds, np.maximum(frequencies, chat_frequencies + 2 * (chat_frequencies > 0))
            ),
            "is_phrase": np.array([" " in word for word in self.words]),
            "frequencies": frequencies.astype(np.float16),
            "chat_frequencies": chat_frequencies.astype(np.float16),
            "emissions": np.rint(-np.log(model.emissions.clip(1e-30)) / STEP).clip(0, 255).astype(np.uint8),
            "units": units[units > 0],
            "unit_counts": np.count_nonzero(units, axis=1).astype(np.uint8),
            **self._index(model, units, np.arange(len(searched)) + UNLISTED + 1, commonness),
        }

    def _index(
        self, model: TypingModel, units: Array, searched: Array, commonness: Array
    ) -> dict[str, Array]:
        """Each word goes under the skeletons of forms sampled for it; a common word, under rarer ones too."""
        samples = (_LEAST_SAMPLES * np.exp(0.4 * commonness)).clip(max=_MOST_SAMPLES).astype(int)
        drawn = np.repeat(searched, samples[searched])
        random = np.random.default_rng(0)
        typed: Counter[tuple[str, int]] = Counter()
        for part in np.array_split(drawn, len(drawn) // _SAMPLES_AT_ONCE + 1):
            typed.update(zip(sample_forms(model.emissions, units[part], random), part.tolist(), strict=True))
        for number in searched[commonness[searched] > math.log(_TYPO_COUNT)].tolist():
            typed.update((form, number) for form in _typos(self.words[number]))
        buckets: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        worth = (np.exp(0.8 * commonness) / samples).tolist()
        for (form, number), count in typed.items():
            if len(form) > 1:
                buckets[skeleton(form)][number] += count * worth[number]
        # A rare word's rarest spellings would only swell the index.
        kept = {
            key: [n for n in sorted(bucket, key=bucket.__getitem__, reverse=True) if bucket[n] > 0.3][
                :_LARGEST_BUCKET
            ]
            for key, bucket in sorted(buckets.items())
        }
        kept = {key: bucket for key, bucket in kept.items() if bucket}
        return {
            "skeletons": np.array(list(kept), np.uint32),
            "bucket_sizes": np.array(list(map(len, kept.values())), np.uint8),
            "buckets": np.array([number for bucket in kept.values() for number in bucket], np.int32),
        }


def _kind(word: str, knowledge: Knowledge) -> Kind:
    if word in knowledge.mixed_words:
        return Kind.MIXED
    return Kind.HINDI if has_devanagari(word) else Kind.REPAIR


def _chat_counts(knowledge: Knowledge) -> defaultdict[str, float]:
    counts: defaultdict[str, float] = defaultdict(float)
    for form, count in knowledge.vocabulary.hinglish.items():
        for rank, reading in enumerate(knowledge.readings(knowledge.listed(form)) or [KEPT]):
            if reading != KEPT or form not in knowledge.corpus_lists:
                counts[form if reading == KEPT else reading] += max(0, count - RARE_FORM) / 5**rank
    return counts


def _commonest(kinds: Array, commonness: Array) -> Array:
    chosen = np.zeros(len(kinds), bool)
    for kind, count in _WORDS_WITH_VECTORS.items():
        words = np.flatnonzero(kinds == kind)
        chosen[words[np.argsort(-commonness[words], kind="stable")[:count]]] = True
    chosen[UNLISTED] = True
    return chosen


def _typos(word: str) -> list[str]:
    """An English word with a letter left out, or two swapped."""
    if not is_typeable(word) or len(word) < 5:
        return []
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) - 1)]
    return [start + rest[1:] for start, rest in cuts] + [
        start + rest[1] + rest[0] + rest[2:] for start, rest in cuts
    ]


def _typed_pairs(knowledge: Knowledge, english: list[str]) -> dict[tuple[str, str], float]:
    """Each pair counts once, as the model is for forms too rare to be listed."""
    random = Random(0)
    pairs = {(add_noise(word, ENGLISH.tag, random), word): _SYNTHETIC_WEIGHT for word in english[:10_000]}
    pairs |= {
        (form, word): _LISTED_PAIR_WEIGHT for form, words in knowledge.pairs.items() for word in sorted(words)
    }
    for counts in (knowledge.attested, knowledge.labelled):
        pairs |= {(form, word): 1.0 for form, words in counts.items() for word in words}
    for form in (*knowledge.corpus_lists, *knowledge.own_lists):
        for rank, word in enumerate(knowledge.readings(knowledge.listed(form))):
            pairs[form, word] = 1 / 3**rank
    return {
        (collapsed(form), word): weight
        for (form, word), weight in pairs.items()
        if word not in (KEPT, form) and is_typeable(form) and len(word) < 3 * len(form) + 2
    }
