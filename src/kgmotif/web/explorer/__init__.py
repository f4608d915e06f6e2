"""The explorer: pages that show why something is recommended."""

from kgmotif.web.explorer.pages import router

__all__ = ["router"]
