"""The model file: a ZIP archive of a JSON manifest, NumPy arrays and Parquet tables. No pickle.

The manifest holds the model's state, in which `{"$array": name}` and `{"$table": name}` stand for
members of the archive. ZIP's checksums reveal a damaged member, and the seal a changed one. Kernels
check no bounds, so arrays that were not written together must never reach them.
"""

import io
import json
import struct
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass
from hashlib import sha256
from tokenize import TokenError
from typing import IO, Any, Literal, TypeVar, get_type_hints

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.appending import empty_with_room
from kgmotif.compiled import slices, thread_count
from kgmotif.errors import ModelFileError
from kgmotif.files import PathLike, claim_input, replacing

FORMAT = "kgmotif model"
FORMAT_VERSION = 2
_MANIFEST = "manifest.json"
_SEAL = "seal.txt"
# A member's own header: fixed fields that end in two lengths, then its name and extra fields.
_HEADER = struct.Struct("<26xHH")
_EXTRA_HEADER = struct.Struct("<HH")
_ZIP64_SIZES = 20
_PADDING_FIELD = 0xD935
_ALIGNMENT = 64
_BYTES_AT_ONCE = 1 << 18

State = dict[str, Any]
Config = TypeVar("Config")


def config_to_state(config: Any) -> State:
    """A dataclass or named tuple of constants as JSON values by name. It may hold other such."""
    values = {name: getattr(config, name) for name in get_type_hints(type(config))}
    return {
        name: config_to_state(value) if _is_config(type(value)) else value
        for name, value in values.items()
    }


def config_from_state(config_class: type[Config], state: State) -> Config:
    """The reverse of `config_to_state`. A constant that is not stored gets its default."""
    kinds = get_type_hints(config_class)
    values = {
        name: config_from_state(kinds[name], value) if _is_config(kinds[name]) else value
        for name, value in state.items()
    }
    return config_class(**values)


def _is_config(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def write_state(path: PathLike, state: State) -> None:
    """Write a state as a model file, which replaces any old one only once it is complete."""
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(value: Any) -> Any:
            number = len(archive.namelist())
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, np.ndarray):
                aligned = _aligned(_member(f"{number}.npy"), archive.start_dir)
                with archive.open(aligned, "w", force_zip64=True) as member:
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


def _aligned(member: zipfile.ZipInfo, position: int) -> zipfile.ZipInfo:
    """Padded, so that kernels can use its array where it lies."""
    end = position + _HEADER.size + len(member.filename) + _EXTRA_HEADER.size + _ZIP64_SIZES
    member.extra = _EXTRA_HEADER.pack(_PADDING_FIELD, -end % _ALIGNMENT) + bytes(-end % _ALIGNMENT)
    return member


def verified_seal(path: PathLike) -> str:
    """What identifies a file's content, after reading it all, a little at a time."""
    with reading(path), zipfile.ZipFile(path) as archive:
        _verify(archive)
        return _seal_of(archive).decode()


def _verify(archive: zipfile.ZipFile) -> None:
    """Compare every member with its checksum, as ZIP does on reaching a member's end."""

    def read_through(file: IO[bytes]) -> None:
        while file.read(_BYTES_AT_ONCE):
            pass

    with ExitStack() as stack:
        # All before any is read: in Python 3.12 and 3.13, opening seeks from the shared position.
        files = [stack.enter_context(archive.open(member)) for member in archive.infolist()]
        with ThreadPoolExecutor(thread_count()) as pool:
            list(pool.map(read_through, files))


def read_state(path: PathLike, seal: str | None = None, *, is_mapped: bool = False) -> State:
    """The state in a model file.

    Args:
        seal: The file's `verified_seal`, which spares verifying it again.
        is_mapped: Whether to map its arrays into memory rather than read them. That is quicker, but
            the file must then not be written over while they are in use.
    """
    if seal is None:
        claim_input(path)
    with reading(path), zipfile.ZipFile(path) as archive:
        # Members are stored as they are, so none can unpack to more than the file's size.
        is_plain = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
        if _MANIFEST not in archive.namelist() or not is_plain:
            raise ModelFileError(f"{path} is a ZIP archive, but not a kgmotif model file.")
        _check_format(path, json.loads(archive.read(_MANIFEST)))
        if archive.read(_SEAL) != _seal_of(archive):
            raise ValueError("its parts have changed since it was saved")
        if seal not in (None, _seal_of(archive).decode()):
            raise ModelFileError(f"{path} was replaced while it was in use. Run the job again.")
        if is_mapped and seal is None:
            _verify(archive)

        def fetch(entry: dict[str, Any]) -> Any:
            if entry.keys() == {"$array"} and entry["$array"] in archive.namelist():
                member = archive.getinfo(entry["$array"])
                return _mapped(archive, member) if is_mapped else _read(archive, member)
            if entry.keys() == {"$table"} and entry["$table"] in archive.namelist():
                return pl.read_parquet(archive.read(entry["$table"])).rechunk()
            return entry

        manifest = json.loads(archive.read(_MANIFEST), object_hook=fetch)
        return dict(manifest["state"], format_version=manifest["version"])


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    """With room to grow, so that the first posted item need not copy it."""
    with archive.open(member) as file:
        shape, order, dtype = _header_of(file, member)
        has_rows = order == "C" and len(shape) > 0
        array = empty_with_room(shape, dtype) if has_rows else np.empty(shape, dtype, order)
        content = array.reshape(-1, order=order).view(np.uint8)
        for part in slices(len(content), _BYTES_AT_ONCE):
            content[part].data[:] = file.read(part.stop - part.start)
        # The checksum is compared only at the end.
        if file.read(1):
            raise ValueError(f"{member.filename} holds more than its array")
    return array


def _mapped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    file: Any = archive.fp
    file.seek(member.header_offset)
    file.seek(sum(_HEADER.unpack(file.read(_HEADER.size))), io.SEEK_CUR)
    shape, order, dtype = _header_of(file, member)
    # Copied on write, as Numba would compile each kernel again for read-only arrays.
    array = np.memmap(file, dtype, "c", file.tell(), shape, order)
    return np.require(np.asarray(array), requirements="A")


def _header_of(
    file: Any, member: zipfile.ZipInfo
) -> tuple[tuple[int, ...], Literal["C", "F"], np.dtype[Any]]:
    """The shape, the order and the type of the array that starts here."""
    np.lib.format.read_magic(file)
    shape, is_by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError(f"{member.filename} holds no plain array")
    return shape, "F" if is_by_column else "C", dtype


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
