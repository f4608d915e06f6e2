"""The answers that only the HTTP API gives. Those of the library are in `kgmotif.schemas`."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from kgmotif.schemas import Described


class FoundUser(TypedDict):
    """A user whom a search has found."""

    user: str


class Health(TypedDict):
    """What is being served."""

    status: Literal["ok"]
    model: str
    predicts_ratings: bool
    items: int
    loaded_at: Annotated[float, Described("When the model was taken up, in seconds since 1970.")]
    model_error: Annotated[str | None, Described("Why a changed model file was not taken up.")]


class Problem(TypedDict):
    """Why a request is refused."""

    detail: Annotated[str, Described("The cause and, where there is one, the fix.")]
