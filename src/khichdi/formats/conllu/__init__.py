"""CoNLL-U in and out. The HIENCS crawler's variant (the norm third, the language ninth) is read too."""

from khichdi.formats.conllu.blocks import Block, read_blocks
from khichdi.formats.conllu.corrections import Corrections
from khichdi.formats.conllu.ids import unique_ids
from khichdi.formats.conllu.reading import parse_block, read_conllu
from khichdi.formats.conllu.writing import to_conllu

__all__ = ["Block", "Corrections", "parse_block", "read_blocks", "read_conllu", "to_conllu", "unique_ids"]
