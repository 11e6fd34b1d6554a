"""Building the files that write a text in one script: a table and a small network for each."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from khichdi.normalize.speller import TO_ROMAN, Speller
from khichdi.scripts.tables import write_table
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.sources import Sources
from khichdi.training.scripts.evidence import Evidence, gather
from khichdi.training.scripts.loans import Loan, find_loans
from khichdi.training.scripts.sounds import pronunciations
from khichdi.training.scripts.to_devanagari import devanagari_table
from khichdi.training.scripts.to_roman import roman_table


def write_scripts(sources: Sources, folder: Path, work: Path, quick: bool) -> None:
    """Add the files to a model folder whose manifest is yet to be written. Training resumes from `work`.

    Unlisted names go into Devanagari through the folder's Hindi speller, which is not made here.
    """
    from khichdi.training.scripts.networks import write_networks  # scoring needs no PyTorch

    evidence = gather(sources)
    loans = find_loans(evidence, pronunciations())
    write_networks(evidence, loans, folder, work, quick)
    write_tables(evidence, loans, folder)


def write_tables(evidence: Evidence, loans: Sequence[Loan], folder: Path) -> None:
    checksums = {file.name: zlib.crc32(file.read_bytes()) for file in folder.glob(f"{TO_ROMAN}.*.onnx")}
    speller = Speller(ModelFolder(folder, {"files": checksums}), TO_ROMAN)
    write_table(roman_table(evidence, loans, speller), "roman", folder)
    write_table(devanagari_table(evidence, loans), "devanagari", folder)
