"""The library's advice names Python keywords. On the command line it should name options."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from kgmotif.cli.options import flag
from kgmotif.cli.terminal import log
from kgmotif.errors import KgmotifError

_KEYWORDS = (
    "abstract_start all_edges max_depth max_edges max_embeddings max_match_steps max_paths "
    "max_patterns max_total_edges max_unit_edges min_count min_depth min_support specific_types"
)
_OPTIONS = {keyword: flag(keyword) for keyword in _KEYWORDS.split()} | {
    "exclude_classes": "--exclude-class",
    "exclude_properties": "--exclude-property",
    "just top": "just --top",
    "top must": "--top must",
    "the method": "--method",
    "use chunking": "use --method chunking",
}
# The user's own words, in quotes or as part of a path or an IRI, are matched only to be kept.
_KEYWORD = re.compile(rf"(?<!\w)'[^']*'|(?<![^\s(])({'|'.join(_OPTIONS)})(?![\w/:]|\.\w)")


def with_options(text: str) -> str:
    """
    >>> with_options("Unknown class 'max_depth' in max_depth.csv. Raise max_depth.")
    "Unknown class 'max_depth' in max_depth.csv. Raise --max-depth."
    """
    return _KEYWORD.sub(lambda match: _OPTIONS.get(match[1], match[0]), text)


@contextmanager
def naming_options() -> Iterator[None]:
    """Reword the notes and errors that come from inside."""

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = with_options(record.getMessage()), ()
        return True

    log.addFilter(reword)
    try:
        yield
    except KgmotifError as error:
        error.args = (with_options(str(error)),)
        raise
    finally:
        log.removeFilter(reword)
