"""gSpan's text format: a collection of undirected graphs with labelled vertices and edges.

t # GRAPH
v VERTEX LABEL
e VERTEX VERTEX LABEL
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Bool, Int32, Int64, offsets_of
from kgmotif.compiled import inlined, kernel, sorted_order
from kgmotif.data.graph import Graph, GraphCollection
from kgmotif.data.graph_tables import BIN_SCHEMA
from kgmotif.data.ids import Ids
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.io.tables.encoding import read_text

_Bytes = NDArray[np.uint8]
_GRAPH, _VERTEX, _EDGE, _COMMENT, _NEWLINE, _SPACE, _ZERO = b"tve#\n 0"
_MALFORMED = -1
_KIND, _FIRST, _SECOND, _WORD = range(4)


def read_gspan(path: PathLike) -> Graph:
    """Read a gSpan file, gzipped or not. Self-loops and repeated edges are dropped."""
    lines = _Lines(path)
    heads, vertices, edges = (lines.of_kind(kind) for kind in (_GRAPH, _VERTEX, _EDGE))
    owners = np.cumsum(lines.fields[_KIND] == _GRAPH, dtype=np.int32) - 1
    lines.refuse(vertices, owners[vertices] < 0, "a vertex comes before any 't # ID' line")
    if not len(heads):
        raise InputError(f"{path} holds no graphs. Each starts with a line like 't # 0'.")
    names = lines.words.gather(lines.fields[_WORD][heads])
    lines.refuse(heads, ~names.is_first_distinct().to_numpy(), "an earlier graph has this id")

    def keys_of(rows: Int64, field: int) -> Int64:
        return np.asarray(owners[rows].astype(np.int64) << 32 | lines.fields[field][rows])

    vertices = vertices[np.argsort(keys_of(vertices, _FIRST), kind="stable")]
    keys = keys_of(vertices, _FIRST)
    lines.refuse(vertices[1:], keys[1:] == keys[:-1], "this graph already has such a vertex")
    offsets = offsets_of(np.bincount(owners[vertices], minlength=len(heads)))
    one, other = (_find(keys, offsets, keys_of(edges, field)) for field in (_FIRST, _SECOND))
    lines.refuse(edges, (one < 0) | (other < 0), "the edge names a vertex that has no 'v' line")

    classes, types = lines.labels(vertices)
    properties, predicates = lines.labels(edges)
    facts = np.stack([np.minimum(one, other), predicates, np.maximum(one, other)])
    facts = facts.take(sorted_order(*facts), axis=1)
    is_new = np.diff(facts, prepend=np.int32(-1)).any(axis=0)
    subjects, predicates, objects = facts.compress(is_new & (facts[0] != facts[2]), axis=1)
    nodes = names.gather(owners[vertices]) + "/" + pl.Series(keys & 0xFFFFFFFF).cast(pl.String)
    return Graph(
        nodes=Ids(nodes),
        labels=nodes,
        properties=properties,
        subjects=subjects,
        predicates=predicates,
        objects=objects,
        classes=classes,
        typed_nodes=np.arange(len(nodes), dtype=np.int32),
        declared_types=types,
        bins=pl.DataFrame(schema=BIN_SCHEMA),
        vocabulary=Vocabulary(),
        n_triples=len(subjects) + len(nodes),
        collection=GraphCollection(Ids(names), offsets),
    )


class _Lines:
    """A column of `fields` is a line: its kind, up to two vertices, and its label or id."""

    def __init__(self, path: PathLike) -> None:
        text = read_text(Path(path)).replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        self.text = f"{text}\n".encode()
        self.fields, spans = _parse(np.frombuffer(self.text, np.uint8))
        words = [self.text[start:stop].decode() for start, stop in spans.tolist()]
        self.words = pl.Series(words, dtype=pl.String)
        if "-1" in words:
            # By convention "t # -1" ends the file.
            ends = (self.fields[_KIND] == _GRAPH) & (self.fields[_WORD] == words.index("-1"))
            self.fields = self.fields[:, : ends.argmax()] if ends.any() else self.fields
        malformed = self.of_kind(_MALFORMED)
        expected = "expected 't # ID', 'v NUMBER LABEL' or 'e NUMBER NUMBER LABEL'"
        self.refuse(malformed, malformed >= 0, expected)

    def of_kind(self, kind: int) -> Int64:
        return np.flatnonzero(self.fields[_KIND] == kind)

    def labels(self, rows: Int64) -> tuple[Ids, Int32]:
        """The distinct labels of some lines, and each line's place among them."""
        words = self.fields[_WORD][rows]
        used = np.flatnonzero(np.bincount(words))
        labels = Ids.sorted(self.words.gather(used))
        places = np.zeros(len(self.words), np.int32)
        places[used] = labels.find_each(self.words.gather(used))
        return labels, places[words]

    def refuse(self, rows: Int64, is_wrong: Bool, problem: str) -> None:
        if is_wrong.any():
            row = int(rows[is_wrong].min())
            line = self.text.split(b"\n", row + 1)[row].strip()[:60].decode(errors="replace")
            raise InputError(f"{self.path}, line {row + 1}: {problem}. It reads {line!r}.")


@kernel
def _find(keys: Int64, offsets: Int64, wanted: Int64) -> Int32:
    """The place of each wanted key, or -1. Most files number vertices from 0, so that is tried."""
    places = np.empty(len(wanted), np.int32)
    for index in range(len(wanted)):
        key = wanted[index]
        places[index] = -1
        if key < 0:
            continue
        low = offsets[key >> 32]
        high = offsets[(key >> 32) + 1]
        place = min(low + (key & 0xFFFFFFFF), high - 1)
        while low < high:
            if keys[place] == key:
                places[index] = place
                break
            if keys[place] < key:
                low = place + 1
            else:
                high = place
            place = (low + high) // 2
    return places


@kernel
def _parse(text: _Bytes) -> tuple[Int32, Int64]:
    """The fields of each line, and where each distinct word starts and stops."""
    n_lines = 0
    for byte in text:
        n_lines += byte == _NEWLINE
    n_slots = 16
    while n_slots < 2 * n_lines:
        n_slots *= 2
    fields = np.zeros((4, n_lines), np.int32)
    spans = np.empty((n_lines, 2), np.int64)
    slots = np.zeros(n_slots, np.int32)
    at = 0
    n_words = 0
    for line in range(n_lines):
        kind = 0
        n_tokens = 0
        start = 0
        stop = 0
        while text[at] != _NEWLINE:
            if text[at] <= _SPACE:
                at += 1
                continue
            first = at
            number = 0
            while text[at] > _SPACE:
                digit = np.int64(text[at]) - _ZERO
                is_number = 0 <= digit <= 9 and 0 <= number < 10**8
                number = 10 * number + int(digit) if is_number else -1
                at += 1
            if n_tokens == 0:
                kind = text[first] if at == first + 1 or text[first] == _COMMENT else _MALFORMED
            elif kind in (_VERTEX, _EDGE) and n_tokens <= 1 + (kind == _EDGE):
                fields[n_tokens, line] = number
                kind = kind if number >= 0 else _MALFORMED
            elif start == 0 and not (kind == _GRAPH and text[first] == _COMMENT):
                start = first
                stop = at
            elif kind in (_VERTEX, _EDGE):
                kind = _MALFORMED
            n_tokens += 1
        at += 1
        if n_tokens == 0 or kind == _COMMENT:
            continue
        fields[_KIND, line] = kind if start and kind in (_GRAPH, _VERTEX, _EDGE) else _MALFORMED
        slot = 0
        for index in range(start, stop):
            slot = (slot * 1_000_003 + text[index]) & (n_slots - 1)
        while slots[slot] and not _is_same(text, start, stop, spans[slots[slot] - 1]):
            slot = (slot + 1) & (n_slots - 1)
        if not slots[slot]:
            spans[n_words, 0] = start
            spans[n_words, 1] = stop
            n_words += 1
            slots[slot] = n_words
        fields[_WORD, line] = slots[slot] - 1
    return fields, spans[:n_words]


@inlined
def _is_same(text: _Bytes, start: int, stop: int, span: Int64) -> bool:
    is_same = span[1] - span[0] == stop - start
    for offset in range((stop - start) * is_same):
        is_same &= text[start + offset] == text[span[0] + offset]
    return bool(is_same)
