"""Varying the surface of labelled text as it is drawn: other spellings, other names, and Devanagari."""

import torch
from torch import Tensor

from khichdi.fields import ENTITY_TYPES
from khichdi.normalize.options import Kind
from khichdi.training.networks.batches import Lexis, Sample, chance
from khichdi.training.networks.encoded import UNKNOWN, Respellings

_ENGLISH_RATE = 1 / 3  # of a corpus's rate for Hindi
_NAME_RATE, _LABEL_RATE = 0.8, 0.03
_PLAUSIBLE = -2.8  # a log-prior
# The shares of passages with all their Hindi in Devanagari, and with some of it.
_ALL_DEVANAGARI, _SOME_DEVANAGARI = 0.06, 0.02


class Respeller:
    def __init__(self, respellings: Respellings, lexis: Lexis) -> None:
        self._lexis = lexis
        self._forms, self._names = (
            lexis.tensor(respellings.forms).long(),
            lexis.tensor(respellings.names).long(),
        )
        self._rows = self._by_string(respellings.words, torch.arange(len(self._forms), device=lexis.device))
        self._devanagari = self._by_string(
            respellings.roman_names, lexis.tensor(respellings.devanagari_names).long()
        )
        repairs = lexis.priors.masked_fill(lexis.kinds != Kind.REPAIR, -torch.inf).amax(dim=1)
        either_way = torch.minimum(repairs, lexis.priors[:, 0]) > _PLAUSIBLE
        self._labels = (lexis.is_short & either_way).nonzero().T
        tags = lexis.labels["entity"]
        kinds = [ENTITY_TYPES.index(tag[2:]) if tag[2:] else UNKNOWN for tag in tags]
        self._entity_type = torch.tensor(kinds, device=lexis.device)
        self._continues = torch.tensor([tag.startswith("I-") for tag in tags], device=lexis.device)

    def _by_string(self, strings: object, values: Tensor) -> Tensor:
        """The extra last place is for UNKNOWN."""
        table = torch.full((len(self._lexis.variants) + 1,), UNKNOWN, device=values.device)
        table[torch.as_tensor(strings, dtype=torch.long)] = values
        return table

    def __call__(self, sample: Sample, rates: Tensor, guessed: Tensor) -> Sample:
        """`rates` is the share of Hindi words to respell in each corpus.

        Where a corpus's norms are `guessed`, only respelled words keep theirs. A guess rests on the form
        as it was typed, so beside that form it would teach a model to ignore the context.
        """
        lexis, rate = self._lexis, rates[sample.corpora, None]
        hindi, rows = lexis.is_hindi(sample), self._rows[sample.norms]
        respelled = (rows != UNKNOWN) & chance(
            rows, rate * (hindi + _ENGLISH_RATE * lexis.is_english(sample))
        )
        forms = torch.where(respelled, _any_of(self._forms, rows), sample.forms)
        norms = sample.norms.masked_fill(guessed[sample.corpora, None] & ~respelled, UNKNOWN)

        if self._labels.numel():
            # Text shows when "d" is "the", but seldom that in a noun's place it is a label.
            is_noun = sample.knows("upos") & (sample.best("upos") == lexis.labels["upos"].index("NOUN"))
            shortened = is_noun & lexis.is_english(sample) & chance(rows, _LABEL_RATE * (rate > 0))
            forms = torch.where(shortened, _any_of(self._labels, torch.zeros_like(rows)), forms)
            norms = torch.where(shortened, lexis.keys[forms], norms)

        entity_types = self._entity_type[sample.best("entity")].masked_fill(~sample.knows("entity"), UNKNOWN)
        continues = self._continues[sample.best("entity")]
        is_whole_name = (entity_types != UNKNOWN) & ~continues & ~continues.roll(-1, dims=1)
        is_person = entity_types == ENTITY_TYPES.index("PER")
        renamed = (is_whole_name | is_person) & chance(rows, _NAME_RATE * rate)
        forms = torch.where(renamed, _any_of(self._names, entity_types), forms)
        norms = torch.where(renamed, lexis.keys[forms], norms)

        in_devanagari = torch.where(hindi, sample.norms, UNKNOWN)
        in_devanagari = torch.where(
            entity_types != UNKNOWN, self._devanagari[lexis.keys[forms].long()], in_devanagari
        )
        is_form = (in_devanagari != UNKNOWN) & (in_devanagari < len(lexis.keys))
        share = ((_ALL_DEVANAGARI + _SOME_DEVANAGARI - torch.rand_like(rate)) / _SOME_DEVANAGARI).clamp(0, 1)
        # A passage whose Hindi has no norms would have only its names changed.
        share = share * (hindi & is_form).any(dim=1, keepdim=True)
        rewritten = is_form & chance(rows, share)
        return sample._replace(
            forms=torch.where(rewritten, in_devanagari, forms), norms=norms.masked_fill(rewritten, UNKNOWN)
        )


def _any_of(table: Tensor, rows: Tensor) -> Tensor:
    return table[rows, torch.randint_like(rows, table.shape[1])]
