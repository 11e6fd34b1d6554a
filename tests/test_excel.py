from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from commands import assert_fails, json_lines, write


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def cells_of(name):
    return list(openpyxl.load_workbook(name).active.iter_rows())


def test_each_cell_keeps_its_type(run):
    values = ["007", 7, 0.1, True, datetime(2024, 1, 2, 3, 4, 5), time(3, 4), timedelta(hours=30), None]
    names = [f"c{index}" for index in range(len(values))]
    run("parse", workbook(posts=[["text", *names], ["kal", *values]]), "-o", "out.xlsx")
    header, row = ([cell.value for cell in cells] for cells in cells_of("out.xlsx"))
    assert header == ["text", *names, "normalized"]
    assert [(type(value), value) for value in row] == [(type(v), v) for v in ["kal", *values, "कल"]]


def test_a_sheet_as_people_keep_it(run):
    rows = [[], ["Day", " Text ", None], [date(2024, 1, 2), "kal"], [None, " "], ["later", 100], [5, None]]
    docs = json_lines(run("parse", workbook(notes=[["read me"]], posts=rows), "--to", "jsonl").out)
    assert [(doc["text"], doc["meta"]["Day"]) for doc in docs] == [
        ("kal", "2024-01-02"),
        ("100", "later"),
        ("", 5),
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "- plz", "https://a.example", "007", "<r>a</r>", "a\x1b_x0041_", " a\r\nb "]
)
def test_text_is_written_as_text(run, text):
    run("parse", "--text", text, "-o", "out.xlsx")
    cell = cells_of("out.xlsx")[1][0]
    assert cell.data_type == "s" and cell.hyperlink is None
    assert json_lines(run("parse", "out.xlsx", "--to", "jsonl").out)[0]["text"] == text


def test_a_number_that_excel_would_round_is_written_as_text(run):
    run("parse", write("a.jsonl", '{"id": 1234567890123456789, "n": 1.50, "text": "a"}'), "-o", "out.xlsx")
    assert [cell.value for cell in cells_of("out.xlsx")[1][:2]] == ["1234567890123456789", 1.5]


def test_a_formula_gives_its_result_or_else_its_text(run):
    with xlsxwriter.Workbook("saved.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "ka", None, "hai"])
        sheet.write_formula(2, 0, '=LOWER("KAL")', None, "kal")
    assert run("parse", "saved.xlsx", "--to", "text").out == "का\nकल\nहै\n"
    assert run("parse", workbook(posts=[["text"], ["=) kal"]]), "--to", "text").out == "=) कल\n"


def test_two_sheets_of_posts_need_a_choice(run):
    workbook(may=[["text"], ["kal"]], june=[["text"], ["ghar"]])
    assert_fails(run("parse", "a.xlsx"), "'may', 'june'", "--sheet")
    assert_fails(run("parse", "a.xlsx", "--sheet", "july"), "no sheet")
    assert run("parse", "a.xlsx", "--sheet", "June", "--to", "text").out == "घर\n"


def test_what_cannot_be_read_or_held_is_refused(run):
    assert_fails(run("parse", write("b.xlsx", "text\nkal")), "b.xlsx", "Excel workbook")
    assert_fails(run("parse", workbook(posts=[["text"], ["kal", "stray"]])), "a.xlsx:2", "beyond")
    assert_fails(run("parse", "-o", "out.xlsx", stdin=b"kal\n" + b"a" * 40_000), ":2", "32,767")
    assert not Path("out.xlsx").exists()
