"""A scorecard as a workbook of live formulas: paste rows, and read off their clusters.

A step that is empty holds "". Within a formula an empty value is an error, which spreads as NULL
does. Users' text stands in cells of its own, to which formulas refer, so none is ever part of one.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from clustering_core.explaining import NOISE
from clustering_core.exporting.scorecard.card import Scorecard, too_large
from clustering_core.exporting.scorecard.terms import (
    COMPARISONS,
    AsOf,
    NamedTerm,
    Term,
    Working,
    when,
)
from clustering_core.exporting.sheets import (
    DAYS_TO_1970,
    HEADER,
    SHEET_ROWS,
    row_height,
    write_text,
)
from clustering_core.preparing import EPOCH, NEVER, Categories
from clustering_core.reading import KINDS
from clustering_core.version import __version__

MOST_ROWS, FEWEST_ROWS, MOST_FORMULAS = 1_000, 50, 400_000
LONGEST, DEEPEST, MOST_STEPS = 8_192, 64, 4_000  # the first two are Excel's
ROW = "§"  # stands for the row's number, until a formula is written
PASTED = "Rows!$D:$XFD"
_FUNCTIONS = {"LEAST": "MIN", "GREATEST": "MAX", "FLOOR": "INT", "CONCAT": "CONCATENATE"}
_DATE = f"INT({{0}})+{DAYS_TO_1970}"
_FORMS = {
    "NUMBER": "({0}+0)",
    "FLOAT": "({0})",
    "TEXT": 'IF(TRIM({0})="",NA(),TRIM({0}))',
    "DAYS": f"({{0}}-{DAYS_TO_1970})",
    "NULLIF": "IF({0}={1},NA(),{0})",
    "POSITION": "IFERROR(FIND({1},{0}),0*LEN({0}))",
    "DAYOFYEAR": f"({_DATE}-DATE(YEAR({_DATE}),1,0))",
    **{part: f"{part}({_DATE})" for part in ("YEAR", "MONTH", "DAY")},
}


def _depth(formula: str) -> int:
    return max(accumulate((sign == "(") - (sign == ")") for sign in formula))


def _whole(cell: str) -> str:
    return "${0}:${0}".format(cell.removesuffix(ROW))


def _or_error(cell: str) -> str:
    return f'IF({cell}="",NA(),{cell})'


@dataclass(eq=False)
class _Sheet:
    """The columns of the Working sheet, in order."""

    inputs: Sequence[str]
    columns: list[tuple[str, str]] = field(default_factory=list)  # a heading and a formula
    places: dict[object, str] = field(default_factory=dict)  # by step, or by a column's name
    formulas: dict[Term, str] = field(default_factory=dict)
    emptiable: dict[Term, bool] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)  # their rows on the Texts sheet
    day: str = ""  # the formula of the day that dates count from, if it follows the rows
    active: str = ""  # the cell that says whether the row is still being worked on

    def add(self, heading: str, formula: str) -> str:
        formula = f'IF({self.active},IFERROR({formula},""),"")' if self.active else formula
        if len(formula.replace(ROW, "1000")) > LONGEST or _depth(formula) > DEEPEST:
            raise too_large("Excel")
        self.columns.append((heading, formula))
        return f"{xl_col_to_name(len(self.columns) - 1)}{ROW}"

    def start(self) -> None:
        filled = f"COUNTA(INDEX({PASTED},ROW(),0))>0"
        self.active = self.add("Has cells", f"AND({filled},Columns!$G$1=0)")
        for at, name in enumerate(self.inputs, 2):
            cell = f"INDEX({PASTED},ROW(),Columns!$D${at})"
            self.places[name] = self.add(f"Pasted {name}", f'IF({cell}="","",{cell})')

    def work(self, work: Working) -> None:
        for step in work.steps:
            self.places[step] = self.add(step.label, self.formula(step.term))
        for name, term in work.adds.items():
            self.places[name] = self.add(name, self.formula(term))
        if work.keep:
            kept, before, self.active = self.holds(work.keep), self.active, ""
            self.active = self.add("Kept", f"IF({before},{kept},FALSE)")

    def may_be_empty(self, term: Term) -> bool:
        if term not in self.emptiable:
            parts = (term.term,) if isinstance(term, NamedTerm) else term.args
            if term.op == "CASE":
                parts = (*parts[1::2], parts[-1])
            if term.op in ("CONSTANT", "ISNULL"):
                found = term.op == "CONSTANT" and term.value is None
            else:
                some = all if term.op == "COALESCE" else any
                found = term.op in ("COLUMN", "NULLIF") or some(map(self.may_be_empty, parts))
            self.emptiable[term] = found
        return self.emptiable[term]

    def holds(self, condition: Term) -> str:
        formula = self.formula(condition)
        return f"IFERROR({formula},FALSE)" if self.may_be_empty(condition) else formula

    def text(self, words: str) -> str:
        return f"Texts!$A${self.texts.setdefault(words, len(self.texts) + 2)}" if words else '""'

    def as_of(self, day: AsOf) -> str:
        latest = ",".join(map(self.latest, day.dates))
        self.day = f"MAX({(day.day - EPOCH).days},MAX({latest})-{day.ahead})+{DAYS_TO_1970}"
        return f"(Columns!$G$2-{DAYS_TO_1970})"

    def latest(self, dates: Term) -> str:
        """`preparing.latest_ordinal`: a few slips far beyond the other days don't count."""
        day = self.add("Day", f"INT({self.formula(when(dates < (NEVER - EPOCH).days, dates))})")
        days = _whole(day)
        once = self.add("Day, once", f'IF(MATCH({day}+0,{days},0)=ROW(),{day},"")')
        later = self.add("Later rows", f'COUNTIF({days},">"&({once}+0))')
        rank = self.add("Earlier days", f'COUNTIF({_whole(once)},"<"&({once}+0))')
        gap, gaps = f"(LARGE({days},{later})-{day})", f"MIN({rank},20)"
        span = f"({day}-SMALL({_whole(once)},{rank}-{gaps}+1))"
        few = f"OR({later}*50<=COUNT({days}),AND({later}=1,COUNT({days})>=10))"
        slips = f"AND({few},{gap}>31,OR({rank}=0,{gap}*{gaps}>15*{span}))"
        last = self.add("Last day", f'IF({later}+0=0,{day},IF({slips},{day},""))')
        return f"MIN(Working!{_whole(last)})"

    def formula(self, term: Term) -> str:
        if term not in self.formulas:
            formula = self.spelled(term)
            self.formulas[term] = formula if term.op == "COALESCE" else self.shortened(formula)
        return self.formulas[term]

    def shortened(self, formula: str) -> str:
        """A long part gets a column of its own."""
        if len(formula) < LONGEST // 5 and _depth(formula) < DEEPEST // 2:
            return formula
        return _or_error(self.add("Part of the next", formula))

    def spelled(self, term: Term) -> str:
        op, first = term.op, next(iter(term.args), term)
        if isinstance(term, AsOf):
            return self.as_of(term)
        if op in ("STEP", "COLUMN"):
            cell = self.places[term if op == "STEP" else term.value]
            return _or_error(cell) if self.may_be_empty(term) else cell
        if op == "CONSTANT":
            if isinstance(term.value, str):
                return self.text(term.value)
            return "NA()" if term.value is None else repr(term.value).upper().removesuffix(".0")
        if op == "DAYS" and first.op == "CONSTANT":
            since = datetime.fromisoformat(first.value) - datetime(1970, 1, 1)
            return repr(since.total_seconds() / 86_400)
        if op == "ISNULL" and first.op == "STEP":
            return f'({self.places[first]}="")'
        if op == "IS_HIGHEST":  # with its last sign, COUNTIF can't take 2027-01 for a date
            own = self.add("Period", self.formula(first))
            below_heading = "${0}$2:${0}${1}".format(own.removesuffix(ROW), SHEET_ROWS)
            among_texts = f'AND({own}<>"",COUNTIF({below_heading},">"&{own}&"!")=0)'
            return f"IF(ISNUMBER({own}),{own}=MAX({_whole(own)}),{among_texts})"
        if op == "CASE":
            formula = self.formula(term.args[-1])
            for test, result in zip(term.args[-3::-2], term.args[-2::-2], strict=True):
                formula = f"IF({self.holds(test)},{self.formula(result)},{self.shortened(formula)})"
            return formula
        args = [self.formula(arg) for arg in term.args]
        if op in ("+", "-", "*", "/", *COMPARISONS, "IN"):
            left, *rest = (f"({a})" if term.needs_brackets(at) else a for at, a in enumerate(args))
            if op not in ("=", "IN"):
                return left + op + rest[0]
            # Excel's own = ignores the case of letters.
            form = (
                "EXACT({},{})"
                if isinstance(term.args[1].value, str) and term.args[1].op == "CONSTANT"
                else "{}={}"
            )
            tests = [form.format(left, each) for each in rest]
            return f"OR({','.join(tests)})" if tests[1:] else tests[0]
        if op in ("AND", "OR") and self.may_be_empty(term):  # one side may settle it
            unknown, settled = ("TRUE", "FALSE") if op == "AND" else ("FALSE", "TRUE")
            hopes = ",".join(f"IFERROR({arg},{unknown})" for arg in args)
            return f"IF({op}({hopes})={settled},{settled},{op}({','.join(args)}))"
        if op in _FORMS:
            return _FORMS[op].format(*args)
        name = {"ISNULL": "ISERROR", "COALESCE": "IFERROR", **_FUNCTIONS}.get(op, op)
        return f"{name}({','.join(args)})"


def excel_bytes(card: Scorecard, names: Sequence[str], rows: int | None = None) -> bytes:
    """With formulas for so many `rows`: by default, as many as leave the workbook quick."""
    if sum(len(work.steps) for work in card.passes) > MOST_STEPS:
        raise too_large("Excel")
    sheet = _Sheet(list(card.inputs.kinds))
    sheet.start()
    for work in card.passes:
        sheet.work(work)
    fitting = MOST_FORMULAS // len(sheet.columns) // FEWEST_ROWS * FEWEST_ROWS
    rows = rows or min(max(fitting, FEWEST_ROWS), MOST_ROWS)
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        titles = ("Rows", "Read me", "Columns", "Working", "Texts")
        pasted, about, columns, working, texts = map(book.add_worksheet, titles)
        header = book.add_format(HEADER)
        _rows(book, pasted, sheet, card, len(names), rows)
        _read_me(book, about, card, names, rows)
        _columns(book, columns, sheet, card)
        _headings(working, [heading for heading, _ in sheet.columns], header)
        for at, (_, formula) in enumerate(sheet.columns):
            _fill_down(working, at, formula, 1)
        _headings(texts, ["What the formulas look for, or say", "Clusters, from 0"], header, 45)
        for words, row in sheet.texts.items():
            write_text(texts, row - 1, 0, words, None)
        for row, name in enumerate([NOISE, *names], 1):
            write_text(texts, row, 1, name, None)
    return _with_shared_formulas(stream, f"xl/worksheets/sheet{working.index + 1}.xml", rows)


def _with_shared_formulas(book: io.BytesIO, part: str, rows: int) -> bytes:
    """Fills a sheet's second row down as Excel does, storing each formula once.

    XlsxWriter would spell out every copy, which makes the file ten times as large and slow.
    """
    made = io.BytesIO()
    with ZipFile(book) as old, ZipFile(made, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, _filled_down(data.decode(), rows + 1) if name == part else data)
    return made.getvalue()


def _filled_down(xml: str, last: int) -> str:
    letters: list[str] = []

    def shared(cell: re.Match[str]) -> str:
        letters.append(own := cell[1])
        return f'{cell[0][:-1]} t="shared" ref="{own}2:{own}{last}" si="{len(letters) - 1}">'

    xml = re.sub(r'<c r="([A-Z]+)2"[^>]*><f>', shared, xml)
    cells = "".join(
        f'<c r="{own}{ROW}" t="str"><f t="shared" si="{at}"/><v></v></c>'
        for at, own in enumerate(letters)
    )
    copies = (f'<row r="{ROW}">{cells}</row>'.replace(ROW, str(row)) for row in range(3, last + 1))
    xml = re.sub(r'(<dimension ref="A1:[A-Z]+)2"', rf'\g<1>{last}"', xml, count=1)
    return xml.replace("</sheetData>", "".join(copies) + "</sheetData>")


def _headings(sheet: Any, words: Sequence[str], style: Any, width: float = 18) -> None:
    for at, each in enumerate(words):
        write_text(sheet, 0, at, each, style)
    sheet.set_column(0, len(words) - 1, width)
    sheet.set_row(0, min(row_height(words, [width] * len(words)), 62))
    sheet.freeze_panes(1, 0)


def _fill_down(sheet: Any, at: int, formula: str, rows: int, style: Any = None) -> None:
    for row in range(1, rows + 1):
        sheet.write_formula(row, at, formula.replace(ROW, str(row + 1)), style, "")


def _rows(book: Any, sheet: Any, working: _Sheet, card: Scorecard, k: int, rows: int) -> None:
    def of(cell: str) -> str:  # by the row's number, which survives sorting, cutting and deleting
        return f"INDEX(Working!{_whole(cell)},ROW())"

    _headings(
        sheet, ["Cluster", "Name", "Note", *working.inputs], header := book.add_format(HEADER)
    )
    # Said in the frozen heading, as the end of the formulas is out of sight.
    last = "MIN(COUNTA(A:A),COUNTA(Working!A:A))"
    unplaced = f'"No cluster past row "&{last}&": see Read me"'
    sheet.write_formula(
        0, 2, f'IF(COUNTA(INDEX({PASTED},{last}+1,0))>0,{unplaced},"Note")', header, "Note"
    )
    sheet.set_column(0, 0, 9)
    sheet.set_column(1, 2, 32)
    sheet.freeze_panes(1, 3)
    shaded = book.add_format({"bg_color": "#F4F7F9"})
    label = of(working.places[next(iter(card.passes[-1].adds))])
    has_cells = f"COUNTA(INDEX({PASTED},ROW(),0))>0"
    note = (
        f'IF(Columns!$G$1>0,IF({has_cells},"A column is missing: see Columns",""),'
        f"IF({of(working.active)},{of(working.places[card.reason])},"
        f'IF({has_cells},"Left out by a filter","")))'
    )
    name = f'IF({label}="","",INDEX(Texts!$B$2:$B${k + 2},{label}+1))'
    for at, formula in enumerate([label, name, note]):
        _fill_down(sheet, at, formula, rows, shaded)
    write_text(sheet, rows + 1, 1, "The formulas end here: see Read me", None)


def _read_me(book: Any, sheet: Any, card: Scorecard, names: Sequence[str], rows: int) -> None:
    lines = [
        *(notice.message for notice in card.notices),
        "Paste rows with their headings into the Rows sheet, at D1, or type under the headings "
        "there. The columns may come in any order, and with others among them.",
        "The Columns sheet lists those that are needed, and says which are missing. Numbers and "
        "dates must be in the original's units; a cell that is neither counts as empty.",
        f"There are formulas for {rows:,} rows. For more, fill the last row down on the Rows sheet "
        "(columns A to C) and on the Working sheet.",
        f"Written by Cutline {__version__}. It has no macros. The clusters are:",
        *(f"{number}: {name}" for number, name in enumerate(names, 1)),
    ]
    sheet.set_column(0, 0, 100)
    sheet.hide_gridlines(2)
    for row, words in enumerate(lines):
        style = book.add_format({"text_wrap": True, "valign": "top", "bold": not row})
        write_text(sheet, row, 0, words, style)
        sheet.set_row(row, row_height([words], [100]) + 4)


def _columns(book: Any, sheet: Any, working: _Sheet, card: Scorecard) -> None:
    _headings(
        sheet, ["Column", "Type", "Question and answers", "Found at"], book.add_format(HEADER)
    )
    for at, width in enumerate([32, 10, 70, 10, 3, 24, 12]):
        sheet.set_column(at, at, width)
    known = {
        each.column.name: each.levels if isinstance(each, Categories) else each.column.order
        for each in card.fitted.columns
    }
    for row, (name, kind) in enumerate(card.inputs.kinds.items(), 1):
        # A code need not be the answer's place on its scale: 1 may be "Strongly agree".
        entry = card.inputs.table.codebook.entry(name)
        codes = {
            label: f"{code} = {label}" for code, label in entry.labels.items() if code != label
        }
        said = [entry.text, "; ".join(codes.get(each, each) for each in known.get(name, ()))]
        for at, words in enumerate([name, KINDS[kind], ": ".join(filter(None, said))]):
            write_text(sheet, row, at, words, None)
        headings = f"TRIM(INDEX({PASTED},1,0))=TRIM(A{row + 1})"
        found = f'{{=IFERROR(MATCH(TRUE,{headings},0),"Missing")}}'
        sheet.write_array_formula(row, 3, row, 3, found, None, row)
    write_text(sheet, 0, 5, "Columns missing", None)
    sheet.write_formula(0, 6, 'COUNTIF(D:D,"Missing")')
    if working.day:
        write_text(sheet, 1, 5, "Dates count back from", None)
        sheet.write_formula(1, 6, working.day, book.add_format({"num_format": "yyyy-mm-dd"}), "")
