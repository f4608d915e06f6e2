"""The model file: a ZIP archive of a JSON manifest, NumPy arrays and Parquet tables. No pickle.

The manifest holds the model's state, in which `{"$array": name}` and `{"$table": name}` stand for
members of the archive. ZIP's checksums reveal a damaged member, and the seal a changed one. Kernels
check no bounds, so arrays that were not written together must never reach them.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl

from kgmotif.errors import ModelFileError
from kgmotif.files import PathLike, claim_input, replacing

FORMAT = "kgmotif model"
FORMAT_VERSION = 1
_MANIFEST, _SEAL = "manifest.json", "seal.txt"

State = dict[str, Any]


def write_state(path: PathLike, state: State) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(value: Any) -> Any:
            number = len(archive.namelist())
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, np.ndarray):
                with archive.open(_member(f"{number}.npy"), "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
                return {"$array": f"{number}.npy"}
            table = io.BytesIO()
            value.write_parquet(table)
            archive.writestr(_member(f"{number}.parquet"), table.getvalue())
            return {"$table": f"{number}.parquet"}

        manifest = {"format": FORMAT, "version": FORMAT_VERSION, "state": state}
        archive.writestr(_member(_MANIFEST), json.dumps(manifest, default=store))
        archive.writestr(_member(_SEAL), _seal_of(archive))


def _seal_of(archive: zipfile.ZipFile) -> bytes:
    """Reading a member verifies its checksum, so a digest of the checksums covers every byte."""
    members = [member for member in archive.infolist() if member.filename != _SEAL]
    listing = sorted(f"{member.filename} {member.file_size} {member.CRC}\n" for member in members)
    return sha256("".join(listing).encode()).hexdigest().encode()


def _member(name: str) -> zipfile.ZipInfo:
    # A fixed date, so that the same model gives the same bytes.
    return zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))


def read_state(path: PathLike) -> State:
    claim_input(path)
    with reading(path), zipfile.ZipFile(path) as archive:
        # Members are stored as they are, so none can unpack to more than the file's size.
        is_plain = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
        if _MANIFEST not in archive.namelist() or not is_plain:
            raise ModelFileError(f"{path} is a ZIP archive, but not a kgmotif model file.")
        _check_format(path, json.loads(archive.read(_MANIFEST)))
        if archive.read(_SEAL) != _seal_of(archive):
            raise ValueError("its parts have changed since it was saved")

        def fetch(entry: dict[str, Any]) -> Any:
            if entry.keys() == {"$array"} and entry["$array"] in archive.namelist():
                return np.load(io.BytesIO(archive.read(entry["$array"])), allow_pickle=False)
            if entry.keys() == {"$table"} and entry["$table"] in archive.namelist():
                return pl.read_parquet(archive.read(entry["$table"]))
            return entry

        return dict(json.loads(archive.read(_MANIFEST), object_hook=fetch)["state"])


def _check_format(path: PathLike, manifest: Any) -> None:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelFileError(f"{path} is a ZIP archive, but not a kgmotif model file.")
    if manifest["version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {manifest['version']}, and this kgmotif reads up to "
            f"version {FORMAT_VERSION}. Upgrade kgmotif."
        )


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report whatever goes wrong in decoding the file as a fault of the file."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from None
    except MemoryError:
        raise ModelFileError(f"{path} is damaged, or too large for this memory.") from None
    except (
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        TokenError,
        SyntaxError,
        OverflowError,
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise ModelFileError(
            f"{path} is not a kgmotif model file, or it is cut short or damaged ({error}). "
            "Copy it again, or make one with `kgmotif fit`."
        ) from None
