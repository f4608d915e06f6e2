"""The optional libraries, by the extra that installs them."""

from importlib.util import find_spec

from kgmotif.errors import InputError

_MODULES = {
    "cluster": ["distributed"],
    "delta": ["deltalake"],
    "neural": ["torch"],
    "serve": ["fastapi", "fastapi_offline", "jinja2", "prometheus_client", "uvicorn"],
    "sklearn": ["sklearn"],
    "sql": ["psycopg"],
    "tune": ["optuna"],
}


def require_extra(extra: str, job: str) -> None:
    """Raise an error that says how to install an extra, unless it is installed.

    The advice names a place, since on PyPI the bare name may be someone else's.
    """
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f'{job} needs the extra `{extra}`. In a clone of kgmotif, run pip install ".[{extra}]",'
            f' or with its git URL, pip install "kgmotif[{extra}] @ git+URL".'
        )
