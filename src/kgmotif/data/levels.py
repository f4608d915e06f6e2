"""The levels of a path of categories, such as "Beauty > Skin Care > Face".

A level is known by the path that leads to it, so that two levels called "Face" stay apart.
"""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

LEVEL_MARK = " > "
USUAL_MARKS = (">>", "->", ">", "\u203a", "»", "→")


def tidy_path(text: str) -> str:
    """A path as someone typed it, with `LEVEL_MARK` between its levels.

    >>> tidy_path("Beauty»Skin Care -> Face")
    'Beauty > Skin Care > Face'
    """
    names = (name.strip() for name in re.split("|".join(USUAL_MARKS), text))
    return LEVEL_MARK.join(filter(None, names))


def path_levels(paths: pl.Series, mark: str = ">") -> pl.Series:
    """The levels of each path, which has `mark` between their names.

    >>> path_levels(pl.Series(["Beauty>Skin Care > Face"])).to_list()
    [['Beauty', 'Beauty > Skin Care', 'Beauty > Skin Care > Face']]
    """
    distinct = paths.drop_nulls().unique()
    name = pl.element().str.strip_chars()
    names = distinct.str.split(mark).list.eval(name.filter(name != ""))
    depths = pl.DataFrame({"path": distinct, "names": names}).with_columns(
        depth=pl.int_ranges(1, pl.col("names").list.len() + 1)
    )
    level = pl.col("names").list.head(pl.col("depth")).list.join(LEVEL_MARK)
    levels = depths.explode("depth", empty_as_null=False).select("path", level=level)
    by_path = levels.group_by("path").agg("level")
    found = paths.to_frame("path").join(by_path, on="path", how="left", maintain_order="left")
    return found["level"].alias(paths.name)


def last_levels(levels: pl.Series) -> pl.Series:
    """Each level's own name."""
    return levels.str.split(LEVEL_MARK).list.last()


def longer_names(labels: Mapping[str, str]) -> dict[str, str]:
    """For the levels that share their label, the shortest end of the path that is theirs alone.

    >>> longer_names({"c:Cat": "Cat", "c:Cat > Food": "Food", "c:Dog": "Dog", "c:Food": "Food"})
    {'c:Cat > Food': 'Cat > Food', 'c:Food': 'Food'}
    """
    endings = {}
    for level in labels:
        top, *below = level.split(LEVEL_MARK)
        names = [labels.get(top, top), *below]
        endings[level] = [LEVEL_MARK.join(names[start:]) for start in reversed(range(len(names)))]
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        level: next((ending for ending in own if uses[ending] == 1), own[-1])
        for level, own in endings.items()
        if uses[own[0]] > 1
    }
