"""One reader per file format. Each gives a `Table`; a new format is one more entry in `open_table`."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from biasreport.data.readers.table import Table, reading_errors
from biasreport.errors import InputError, did_you_mean
from biasreport.spec.reading import Reading

_HEAD_BYTES = 128
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_GZIP = b"\x1f\x8b"
_OTHER_ARCHIVES = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")  # bzip2, xz, zstd, 7z
_ARRAYS = re.compile(rb"MATLAB \d\.\d MAT|# Created by Octave|# name: .*\n# type:|\x93NUMPY")
_LOCK_FILE = "~$"  # Excel keeps one beside each workbook that is open


def find_files(folder: Path, pattern: str) -> list[Path]:
    """Finds the file that `pattern` names, or else the files that it matches, in the same order on every system."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111  (Path.expanduser raises on a name such as ~x.csv)
    # A spec that was written on Windows also runs elsewhere.
    matches = _matches(folder, pattern) or _matches(folder, pattern.replace("\\", "/"))
    if files := [match for match in matches if match.is_file()]:
        return files
    path = folder / pattern
    if matches:
        is_partitioned = any("=" in inner.name for match in matches[:1] for inner in match.glob("*/"))
        example = "**/*.parquet" if is_partitioned else "*.csv"
        raise InputError(f"{path} is a folder. Name a file, or a glob such as {pattern.rstrip('/')}/{example}")
    hint = did_you_mean(path.name, glob.glob("*", root_dir=path.parent))  # noqa: PTH207
    raise InputError(f"there is no file {path}.{hint or ' Check the path.'}")


def _matches(folder: Path, pattern: str) -> list[Path]:
    if os.path.isfile(folder / pattern):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        return [folder / pattern]
    paths = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    # Windows sorts paths without regard to case, and its separator sorts elsewhere than a slash.
    return sorted((path for path in paths if not path.name.startswith(_LOCK_FILE)), key=Path.as_posix)


def _holds_arrays(path: Path, head: bytes) -> bool:
    if head.startswith(_ZIP):
        return b".npy" in head  # a zip file starts with its first member's name
    # MAT v4 has no signature, and `save -ascii` writes plain text under the same name.
    is_binary_mat = path.suffix.lower() == ".mat" and b"\0" in head
    return is_binary_mat or bool(_ARRAYS.match(head))


def open_table(path: Path, reading: Reading, wanted: Sequence[str] = ()) -> list[Table]:
    """Opens the table in a file, then any validation and test tables that it holds. `wanted` are names to expect."""
    with reading_errors(str(path)):
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head:
            raise InputError(f"{path}: the file is empty. Save or export it again.")
        # What a file starts with counts for more than what it is called.
        if reading.lines and (head.startswith(b"PAR1") or _holds_arrays(path, head)):
            raise InputError(f"{path} is no text or workbook, so it has no lines. Use `where`", ("dataset", "lines"))
        if head.startswith(b"PAR1"):
            from biasreport.data.readers.parquet import open_parquet

            return [open_parquet(path)]
        if head.startswith(_OTHER_ARCHIVES) and not head.isascii():
            raise InputError(f"{path}: this kind of archive cannot be read. Unpack it, or use gzip.")
        if _holds_arrays(path, head):
            from biasreport.data.readers.arrays import open_arrays

            return open_arrays(path, head, wanted)
        if head.startswith((_ZIP, _OLD_OFFICE)):
            from biasreport.data.readers.sheets import open_sheet

            return [open_sheet(path, reading, wanted)]
        from biasreport.data.readers.delimited import open_delimited

        return [open_delimited(path, reading, wanted, gzipped=head.startswith(_GZIP))]
