"""The negative numbers of a binary workbook, whose signs calamine loses under a format such as h:mm."""

import io
import re
import zipfile
from pathlib import Path

from biasreport.data.readers.sheet_marks import Place
from biasreport.errors import InputError

# In xlsb, the record BrtWbProp, its length, and the byte of flags whose lowest bit says that dates count from 1904.
_PROPERTIES = re.compile(rb"\x99\x01[\x80-\xff]*[\x00-\x7f](?P<flags>.)", re.DOTALL)


def negative_numbers(path: Path, sheet: str) -> dict[Place, float]:
    """Finds them in an xls file. An xlsb file that may hold a negative time is refused."""
    if zipfile.is_zipfile(path):
        _refuse_dates_from_1904(path, sheet)
        return {}
    import xlrd  # few workbooks need it

    with xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), on_demand=True) as book:
        if not book.datemode:  # only from 1904 can a time be negative
            return {}
        rows = enumerate(book.sheet_by_name(sheet).get_rows())
        values = {(row, column): cell.value for row, cells in rows for column, cell in enumerate(cells)}
    return {place: value for place, value in values.items() if isinstance(value, float) and value < 0}


def _refuse_dates_from_1904(path: Path, sheet: str) -> None:
    with zipfile.ZipFile(path) as archive:
        properties = _PROPERTIES.search(archive.read("xl/workbook.bin"))
    if properties and properties["flags"][0] & 1:
        raise InputError(
            f"{path}: sheet {sheet} has times, and the workbook counts dates from 1904, so they may be negative. "
            "Their signs cannot be read from xlsb. Save it as xlsx."
        )
