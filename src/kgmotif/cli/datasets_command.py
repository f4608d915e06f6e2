"""The command that lists and downloads the known data sets."""

from collections.abc import Iterator
from typing import Annotated

import typer

from kgmotif.cli.groups import with_groups
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.terminal import aligned
from kgmotif.errors import InputError


@with_groups
def datasets(
    download: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Fetch it into the cache. Repeats.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch NAME.zip from this address instead.")
    ] = None,
    *,
    output_options: OutputOptions,
) -> None:
    """List the known data sets with their terms, or download one."""
    import polars as pl

    from kgmotif.cli.output import Result
    from kgmotif.io.datasets.download import download_dataset
    from kgmotif.io.datasets.listing import CACHE_VARIABLE, DATASETS, cache_folder

    output = output_options.checked()
    if mirror and not download:
        raise InputError("--mirror needs --download NAME.")
    for name in download or []:
        download_dataset(name, mirror=mirror)
    shown = [DATASETS[name] for name in download or DATASETS]
    folders = [str(known.folder) if known.folder.is_dir() else None for known in shown]
    table = pl.DataFrame(shown).with_columns(folder=pl.Series(folders, dtype=pl.String))

    def listing() -> Iterator[str]:
        for (terms,), group in table.group_by("terms", maintain_order=True):
            is_public = DATASETS[group["name"][0]].is_public
            cached = pl.when(pl.col("folder").is_null()).then(pl.lit("no")).otherwise(pl.lit("yes"))
            rows = group.select("name", cached, "about").iter_rows()
            yield from aligned(["name", "cached", "about"], rows)
            yield f"Terms: {terms}."
            if not is_public:
                yield f"Get it yourself, from {group['address'][0]}"
            yield ""
        yield "Download one with --download NAME. Then give --dataset NAME, or any such folder."
        yield f"The cache is {cache_folder()}. Set {CACHE_VARIABLE} to choose another."

    def places() -> Iterator[str]:
        for known in shown:
            yield f"{known.name} is in {known.folder}. Use it with --dataset {known.name}."

    output.write(Result(lambda: [table], lines=places if download else listing))
