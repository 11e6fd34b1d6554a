"""Posts saved as users' programs export them, each with an id, a time and a sender."""

import csv
import json
from datetime import datetime, timedelta
from pathlib import Path

from harness import stretch

# Each case's input, its output, and its other options.
CASES = {
    "csv": ("csv", "csv"),
    "tsv": ("tsv", "tsv"),
    "jsonl": ("jsonl", "jsonl"),
    "json": ("json", "json"),
    "xlsx": ("xlsx", "xlsx"),
    "parquet": ("parquet", "parquet"),
    "whatsapp": ("whatsapp", "jsonl"),
    "conllu": ("csv", "conllu", "--confidence"),
    "tokens-csv": ("csv", "csv", "--rows", "tokens"),
    "tokens-parquet": ("parquet", "parquet", "--rows", "tokens"),
    "tokens-xlsx": ("xlsx", "xlsx", "--rows", "tokens"),
}
_NAMES = ("id", "time", "sender", "text")
_FIRST_TIME = datetime(2024, 1, 1)


def export(path: Path, posts: list[str], size: int) -> None:
    """The path's extension names the format."""
    rows = [
        (number, _FIRST_TIME + timedelta(minutes=number), f"user {number % 97}", post)
        for number, post in enumerate(stretch(posts, size))
    ]
    records = [dict(zip(_NAMES, row, strict=True)) for row in rows]
    if path.suffix == ".xlsx":
        _write_workbook(path, rows)
    elif path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            match path.suffix:
                case ".json":
                    json.dump(records, file, default=str)
                case ".jsonl":
                    file.writelines(json.dumps(record, default=str) + "\n" for record in records)
                case ".whatsapp":
                    file.writelines(f"{at:%d/%m/%y, %H:%M} - {who}: {post}\n" for _, at, who, post in rows)
                case _:
                    csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(
                        [_NAMES, *rows]
                    )


def _write_workbook(path: Path, rows: list[tuple[object, ...]]) -> None:
    """With its texts in one shared table, as Excel saves them."""
    import xlsxwriter

    options = {
        "default_date_format": "yyyy-mm-dd hh:mm",
        "strings_to_formulas": False,
        "strings_to_urls": False,
    }
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([_NAMES, *rows]):
            sheet.write_row(number, 0, row)
