"""The report of `khichdi evaluate`, as data and as tables."""

from collections.abc import Sequence
from typing import Any

from khichdi.formats.terminal import aligned, printable
from khichdi.metrics.scores import Disagreement, Scores

_HEADLINE = {
    "posts": "Whole posts",
    "hindi-words": "  Hindi words",
    "words-kept": "  other words kept",
    "english-repairs": "  English repairs",
    "entities": "Entities",
    "tokens": "Tokens",
    "sentences": "Sentences",
    "sentence-starts": "Sentence starts",
    "lang": "Language ID",
    "norm:hi": "Hindi normalisation",
    "norm:en": "English normalisation",
    "norm:en-noisy": "  noisy words only",
    "upos": "UPOS",
    "lemma": "Lemmas",
    "feats": "Features",
    "uas": "UAS",
    "las": "LAS",
    "las-ud": "  without subtypes (UD)",
}
_SECTIONS = {
    "lang": "Language tag",
    "entity": "Entity type",
    "switch": "At switch points",
    "mixed-arc": "Arcs across languages",
    "deprel": "LAS by relation",
}


def report(
    scores: Scores, baseline: Scores | None = None, *, agreement: bool = False, differences: bool = False
) -> dict[str, Any]:
    result: dict[str, Any] = {"conventions": scores.conventions, "scores": {}}
    for name, value in scores.items():
        correct, gold, predicted = scores.counts[name].sum(0).tolist()
        result["scores"][name] = {
            "score": round(value, 2),
            "interval": [round(bound, 2) for bound in scores.interval(name)],
            "precision": round(100 * correct / predicted, 2) if predicted else None,
            "recall": round(100 * correct / gold, 2) if gold else None,
            "gold": gold,
        }
    if errors := scores.calibration_error():
        result["calibration_error"] = {field: round(error, 4) for field, error in errors.items()}
    if agreement:
        result["kappa"] = {field: round(kappa, 4) for field, kappa in scores.kappa().items()}
    if baseline is not None:
        gains = {
            name: scores.compare(baseline, name) for name in _HEADLINE if name in scores and name in baseline
        }
        result["comparison"] = {
            name: {
                "baseline": round(baseline[name], 2),
                "gain": round(gain, 2),
                "interval": [round(low, 2), round(high, 2)],
                "p": round(p, 4),
            }
            for name, (gain, low, high, p) in gains.items()
        }
    if differences:
        result["differences"] = [row._asdict() for row in scores.disagreements()]
    return result


def tables(result: dict[str, Any]) -> str:
    scores = result["scores"]
    titles = {name: title for name, title in _HEADLINE.items() if name in scores}
    if "las-ud" in scores and scores["las-ud"]["score"] == scores["las"]["score"]:
        del titles["las-ud"]
    parts = [_score_table("", titles, scores)]
    if result["conventions"] == "ud" and scores.keys() & {"upos", "uas", "norm:hi"}:
        parts.append(
            "Both sides were brought to standard UD. --conventions treebank compares them as they are.\n"
        )
    if comparison := result.get("comparison"):
        rows: list[Sequence[str]] = [("Against the baseline", "baseline", "gain", "95% interval", "p")]
        rows += [
            (titles[name], f"{row['baseline']:.2f}", f"{row['gain']:+.2f}", _interval(row), f"{row['p']:.4f}")
            for name, row in comparison.items()
            if name in titles
        ]
        parts.append(aligned(rows, right=range(1, 5)))
    for key, title in (("kappa", "Agreement (Cohen's kappa)"), ("calibration_error", "Calibration error")):
        if values := result.get(key):
            parts.append(
                aligned([(title, ""), *((field, f"{value:.3f}") for field, value in values.items())])
            )
    for kind, title in _SECTIONS.items():
        if names := {name: name.partition(":")[2] for name in scores if name.startswith(kind + ":")}:
            parts.append(_score_table(title, names, scores))
    if "differences" in result:
        rows = [[printable(str(cell)) for cell in row.values()] for row in result["differences"]]
        parts.append(aligned([Disagreement._fields, *rows], right=[1]) if rows else "Nothing differs.\n")
    return "\n".join(parts)


def _score_table(title: str, names: dict[str, str], scores: dict[str, Any]) -> str:
    rows = [(title, "score", "95% interval", "precision", "recall", "gold")]
    for name, label in names.items():
        row = scores[name]
        precision, recall = (
            "-" if row[key] is None else f"{row[key]:.2f}" for key in ("precision", "recall")
        )
        rows.append(
            (printable(label), f"{row['score']:.2f}", _interval(row), precision, recall, str(row["gold"]))
        )
    return aligned(rows, right=range(1, 6))


def _interval(row: dict[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*row["interval"])
