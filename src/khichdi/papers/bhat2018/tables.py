"""The 2018 paper's tables and claims, with its published figures."""

from collections.abc import Sequence

from khichdi.fields import Field
from khichdi.papers.report import (
    AUTO,
    GOLD,
    GOLD_LANG,
    GOLD_POS,
    Cell,
    Claim,
    Table,
    Trial,
    cells,
    language_table,
)

MODELS = {"Bilingual": "bilingual", "CS": "cs", "Augmented": "augmented", "Neural Stacking": "stacking"}
DECODERS = ("first-best", "fragment", "three-step")
TREES = ("uas", "las")
EVERYTHING = ("upos", *TREES)
STACKING = Trial("stacking")
FIRST_BEST, FRAGMENT, THREE_STEP = (Trial(f"normalizer-{decoding}", GOLD_LANG) for decoding in DECODERS)


def _model_rows(
    settings: list[tuple[str, tuple[Field, ...]]], metrics: Sequence[str], published: list[list[float]]
) -> dict[str, list[Cell]]:
    """A row for each model. A setting is the end of a system's name, and the fields that it is given."""
    return {
        name: cells([Trial(model + ending, given) for ending, given in settings], metrics, figures)
        for (name, model), figures in zip(MODELS.items(), published, strict=True)
    }


def _monolingual_row(model: str, treebank: str, published: list[float]) -> list[Cell]:
    trials = [Trial(f"{model}-pipeline", GOLD, treebank), Trial(model, GOLD, treebank)]
    return cells([trials[0]._replace(given=GOLD_POS)], TREES, published[:2]) + cells(
        trials, EVERYTHING, published[2:]
    )


TABLES = [
    language_table(
        "language identification (the paper's figures are on test)",
        {
            "hi": (97.76, 98.09, 97.92, 1465),
            "en": (96.87, 98.83, 97.84, 1283),
            "ne": (94.33, 79.17, 86.08, 168),
            "acro": (92.00, 76.67, 83.64, 30),
            "univ": (99.71, 100, 99.86, 349),
        },
        97.42,
    ),
    Table(
        2,
        "normalisation of Hindi words and of noisy English words (the paper's figures are on dev)",
        ["First-best", "Fragment-wise", "Three-step"],
        {
            f"{name}, {setting} language tags": cells(
                [Trial(f"normalizer-{decoding}", given) for decoding in DECODERS],
                [metric],
                published if given else [None] * 3,
            )
            for name, metric, published in (
                ("Hindi", "norm:hi", [82.82, 87.28, 90.01]),
                ("English", "norm:en-noisy", [82.35, 88.23, 88.23]),
            )
            for setting, given in (("gold", GOLD_LANG), ("automatic", AUTO))
        },
        [
            Claim("Fragment-wise beats first-best (Hindi words)", FRAGMENT, FIRST_BEST, "norm:hi", 4.46),
            Claim("Three-step beats fragment-wise (Hindi words)", THREE_STEP, FRAGMENT, "norm:hi", 2.73),
        ],
    ),
    Table(
        4,
        "stack-prop parsers, with gold and automatic language tags and norms (the paper's are on test)",
        ["Gold UAS", "Gold LAS", "Auto UAS", "Auto LAS"],
        _model_rows(
            [("", GOLD), ("", AUTO)],
            TREES,
            [
                [75.26, 65.41, 73.29, 63.18],
                [76.69, 66.90, 75.84, 64.94],
                [80.39, 71.27, 78.95, 69.51],
                [81.50, 72.44, 80.23, 71.03],
            ],
        ),
        [Claim("Stacking beats augmentation (LAS)", STACKING, Trial("augmented"), "las", 1.52)],
    ),
    Table(
        5,
        "monolingual models on their own treebanks (the paper's figures are on test)",
        [
            "Gold POS UAS",
            "Gold POS LAS",
            *(
                f"{model} {metric}"
                for model in ("Pipeline", "Stack-prop")
                for metric in ("POS", "UAS", "LAS")
            ),
        ],
        {
            "Hindi": _monolingual_row(
                "hindi", "hdtb", [95.66, 93.08, 97.52, 94.08, 90.69, 97.65, 94.36, 91.02]
            ),
            "English": _monolingual_row(
                "english", "ewt", [89.95, 87.96, 95.75, 87.71, 84.59, 95.80, 88.30, 85.30]
            ),
        },
    ),
    Table(
        6,
        "POS tagging (the paper's figures are on test)",
        ["Gold, pipeline", "Gold, stack-prop", "Auto, pipeline", "Auto, stack-prop"],
        _model_rows(
            [("-pipeline", GOLD), ("", GOLD), ("-pipeline", AUTO), ("", AUTO)],
            ["upos"],
            [
                [88.36, 88.12, 86.71, 86.27],
                [90.32, 90.38, 89.12, 89.19],
                [91.20, 91.50, 90.02, 90.20],
                [91.76, 91.90, 90.36, 90.53],
            ],
        ),
    ),
    Table(
        7,
        "pipeline parsers, with gold and automatic language tags, norms and POS (the paper's are on test)",
        ["Gold UAS", "Gold LAS", "Auto UAS", "Auto LAS"],
        _model_rows(
            [("-pipeline", GOLD_POS), ("-pipeline", AUTO)],
            TREES,
            [
                [82.29, 73.79, 72.09, 61.18],
                [82.73, 73.38, 75.20, 64.64],
                [85.66, 77.75, 77.98, 69.16],
                [86.87, 78.57, 78.90, 69.45],
            ],
        ),
        [
            Claim(
                f"Stack-propagation beats the pipeline ({name}, LAS)",
                Trial(model),
                Trial(f"{model}-pipeline"),
                "las",
                gain,
            )
            for (name, model), gain in zip(MODELS.items(), (2.00, 0.30, 0.35, 1.58), strict=True)
        ],
    ),
    Table(
        8,
        "the effect of normalisation on Neural Stacking (the paper's figures are on test)",
        ["POS", "UAS", "LAS"],
        {
            "No normalisation": cells([Trial("stacking-unnormalized")], EVERYTHING, [86.98, 76.25, 66.02]),
            "First-best": cells([Trial("stacking-first-best")], EVERYTHING, [87.74, 78.26, 67.22]),
            "Three-step": cells([STACKING], EVERYTHING, [90.53, 80.23, 71.03]),
        },
        [
            Claim("Three-step beats first-best (LAS)", STACKING, Trial("stacking-first-best"), "las", 3.81),
            Claim(
                "Three-step beats no normalisation (LAS)",
                STACKING,
                Trial("stacking-unnormalized"),
                "las",
                5.01,
            ),
        ],
    ),
    Table(
        9,
        "the effect of embeddings on Neural Stacking (the paper's figures are on test)",
        ["POS", "UAS", "LAS"],
        {
            "Monolingual": cells([Trial("stacking-monolingual")], EVERYTHING, [90.07, 79.46, 70.53]),
            "Cross-lingual": cells([STACKING], EVERYTHING, [90.53, 80.23, 71.03]),
        },
        [
            Claim(
                "Cross-lingual embeddings beat monolingual ones (LAS)",
                STACKING,
                Trial("stacking-monolingual"),
                "las",
                0.50,
            )
        ],
    ),
]
