"""The 2017 paper's tables and claims, with its published figures."""

from khichdi.papers.report import AUTO, GOLD, GOLD_POS, Claim, Table, Trial, cells, language_table

TREES = ("uas", "las")
STRATEGIES = {
    "Monolingual": "monolingual",
    "Interpolated": "interpolated",
    "Multilingual": "multilingual",
    "Multipass fragment-wise": "multipass-fragment",
    "Multipass subordinate-first": "multipass-subordinate",
}
# For each strategy: UAS and LAS with gold tags, then with automatic ones.
PARSING = {
    "hiencs": [
        [60.77, 49.24, 55.80, 43.36],
        [74.62, 64.11, 68.24, 56.07],
        [75.77, 65.32, 67.71, 55.18],
        [69.37, 58.83, 63.34, 52.22],
        [70.23, 59.64, 64.60, 53.03],
    ],
    "hdtb": [
        [93.29, 90.60, 91.92, 88.39],
        [92.61, 89.64, 91.82, 88.34],
        [91.96, 88.46, 89.52, 84.83],
        [93.29, 90.60, 91.92, 88.39],
        [93.29, 90.60, 91.92, 88.39],
    ],
    "ewt": [
        [85.12, 82.86, 83.28, 79.90],
        [84.21, 81.82, 82.08, 78.54],
        [85.16, 82.79, 82.53, 79.11],
        [85.12, 82.86, 83.28, 79.90],
        [85.12, 82.86, 83.28, 79.90],
    ],
}

TABLES = [
    language_table(
        "language identification (the paper's figures are on dev)",
        {
            "hi": (97.1, 97.5, 97.3, 1545),
            "en": (96.2, 98.3, 97.2, 1303),
            "ne": (91.5, 70.1, 79.4, 154),
            "acro": (92.0, 74.2, 82.1, 31),
            "univ": (98.2, 99.5, 98.9, 434),
        },
        96.7,
    ),
    Table(
        2,
        "POS tagging, with gold and automatic language tags and norms (the paper's figures are on dev)",
        ["Hindi words", "English words", "All"],
        {
            f"{kind.title()}, {setting}": cells(
                [Trial(f"tagger-{kind}", given)], ["upos@hi", "upos@en", "upos"], published
            )
            for kind, setting, given, published in (
                ("monolingual", "gold", GOLD, [84.9, 90.3, 87.3]),
                ("monolingual", "automatic", AUTO, [84.1, 89.2, 86.6]),
                ("multilingual", "gold", GOLD, [83.5, 90.3, 86.7]),
                ("multilingual", "automatic", AUTO, [83.0, 90.0, 86.2]),
            )
        },
    ),
    Table(
        3,
        "parsing strategies (the paper's figures are on dev for code-mixed text, and otherwise on test)",
        ["Gold UAS", "Gold LAS", "Auto UAS", "Auto LAS"],
        {
            f"{text}, {name}": cells(
                [Trial(system, GOLD_POS, treebank), Trial(system, auto, treebank)], TREES, figures
            )
            for text, treebank, auto in (
                ("Code-mixed", "hiencs", AUTO),
                ("Hindi", "hdtb", GOLD),
                ("English", "ewt", GOLD),
            )
            for (name, system), figures in zip(STRATEGIES.items(), PARSING[treebank], strict=True)
        },
        [
            Claim(
                f"{name} beats Monolingual ({setting} tags, LAS)",
                Trial(system, given),
                Trial("monolingual", given),
                "las",
                figures[column] - PARSING["hiencs"][0][column],
            )
            for setting, given, column in (("gold", GOLD_POS, 1), ("automatic", AUTO, 3))
            for (name, system), figures in zip(STRATEGIES.items(), PARSING["hiencs"], strict=True)
            if system != "monolingual"
        ],
    ),
    Table(
        4,
        "first-best and sentence-decoded norms (the paper's figures are on dev)",
        ["First-best UAS", "First-best LAS", "Five-best UAS", "Five-best LAS"],
        {
            system.title(): cells([Trial(f"{system}-first-best"), Trial(system)], TREES, published)
            for system, published in (
                ("multilingual", [66.21, 53.55, 67.71, 55.18]),
                ("interpolated", [66.70, 53.68, 68.24, 56.07]),
            )
        },
        [
            Claim(
                f"Five-best beats first-best ({system.title()}, LAS)",
                Trial(system),
                Trial(f"{system}-first-best"),
                "las",
                gain,
            )
            for system, gain in (("multilingual", 1.63), ("interpolated", 2.39))
        ],
    ),
]
