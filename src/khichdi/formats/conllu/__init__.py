"""CoNLL-U in and out. The HIENCS crawler's variant (the norm third, the language ninth) is read too.

A command that takes CoNLL-U through a model calls these, in this order:

    for block in read_blocks(path):                   # in the main process
        corrections.warn_of_tags(block, warn)         # under --keep; Corrections(folder.manifest)
    corrections.check(block)                          # under --keep; this and the next two in any process
    doc = parse_block(block, implied_norms=False)
    piece = to_conllu(analysed, number, confidence=confidence, lexicon=nlp.lexicon)
    out.writelines(unique_ids(pieces))                # in the main process, if any input is CoNLL-U
"""

from khichdi.formats.conllu.blocks import Block, read_blocks
from khichdi.formats.conllu.corrections import Corrections
from khichdi.formats.conllu.ids import unique_ids
from khichdi.formats.conllu.reading import parse_block, read_conllu
from khichdi.formats.conllu.writing import to_conllu

__all__ = ["Block", "Corrections", "parse_block", "read_blocks", "read_conllu", "to_conllu", "unique_ids"]
