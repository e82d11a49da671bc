"""Loads the variables of MAT, Octave and npz files. One that is no plain array comes back as it is, or as None."""

from pathlib import Path
from typing import Any

import numpy as np

from biasreport.data.readers.octave import read_octave
from biasreport.errors import InputError


def load_variables(path: Path, head: bytes) -> tuple[str, dict[str, Any]]:
    """Loads the name of the format that starts with `head`, and the variables by name."""
    if head.startswith(b"\x93NUMPY"):
        raise InputError(f"{path}: a .npy file has no names. Save named arrays: numpy.savez(file, X=X, y=y).")
    if head.startswith(b"PK"):
        return "NumPy arrays", _read_npz(path)
    if head.startswith(b"#"):
        return "Octave text", read_octave(path.read_text(encoding="utf-8", errors="replace"))
    if head.startswith(b"MATLAB 7.3"):
        import h5py

        with h5py.File(path) as file:
            return "MAT v7.3", {name: _from_hdf5(item) for name, item in file.items() if not name.startswith("#")}
    from scipy.io import loadmat

    variables = loadmat(str(path), appendmat=False)
    return "MAT", {name: _from_cells(values) for name, values in variables.items() if not name.startswith("__")}


def _from_hdf5(item: Any) -> np.ndarray | None:
    """MATLAB stores a matrix transposed, and text, objects and the size of an empty array as integers."""
    import h5py

    if not isinstance(item, h5py.Dataset) or "MATLAB_object_decode" in item.attrs:
        return None
    is_text = item.attrs.get("MATLAB_class") in (b"char", "char")
    if "MATLAB_empty" in item.attrs:
        return np.zeros(0, str if is_text else float)
    values = np.asarray(item).T
    if is_text:
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in np.atleast_2d(values)])
    if h5py.check_ref_dtype(item.dtype):  # a cell array
        cells = np.empty(values.shape, object)
        for place, reference in np.ndenumerate(values):
            target = item.file[reference]
            is_nested = isinstance(target, h5py.Dataset) and h5py.check_ref_dtype(target.dtype)
            cells[place] = None if is_nested else _from_hdf5(target)
        return _from_cells(cells)
    return values


def _from_cells(values: Any) -> Any:
    """Gives a cell array of single strings or numbers as an array of strings, with "" for an empty cell."""
    if not isinstance(values, np.ndarray) or values.dtype.kind != "O":
        return values
    if not all(isinstance(cell, np.ndarray) and cell.dtype.kind in "Ubiuf" and cell.size <= 1 for cell in values.flat):
        return None
    return np.array([str(cell.item()) if cell.size else "" for cell in values.flat]).reshape(values.shape)


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        try:
            arrays = dict(archive)
        except ValueError as error:
            if "allow_pickle" not in str(error):  # NumPy has no error class for this
                raise
            raise InputError(
                f"{path}: it holds Python objects, which are never loaded because they can run code. "
                "Save each array with .astype(float) or .astype(str)."
            ) from None
    # The fields of a record array are variables too.
    records = {name: values for name, values in arrays.items() if isinstance(values, np.ndarray) and values.dtype.names}
    fields = {field: values[field] for values in records.values() for field in values.dtype.names or ()}
    return fields | {name: values for name, values in arrays.items() if name not in records}
