"""The routes that only read."""

from typing import Annotated, Any
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from kgmotif import schemas
from kgmotif.live.records import Text
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.web import metrics, requests, responses
from kgmotif.web.routing import CurrentSnapshot, Json, current_snapshot, live_of

_LONGEST_QUICK_LIST = 20
# Proxies refuse an answer whose headers pass about 4 KiB in all.
_LONGEST_HEADER = 1500

router = APIRouter(prefix="/api")


@router.get(
    "/users/{user:id}/recommendations",
    response_model=list[schemas.RecommendationDict],
    tags=["users"],
)
async def recommend(
    user: Text,
    params: Annotated[requests.ListQuery, Query()],
    snapshot: CurrentSnapshot,
    request: Request,
) -> Json:
    """The best items for the user, with reasons."""
    options = params.options()

    def answer() -> Json:
        rows = snapshot.recommendations(user, k=params.k, reasons=params.reasons, **options)
        _note_list(request, rows, params.k)
        return _with_report(rows, options["unknown"])

    # A short plain list takes little longer than passing it to a thread would.
    is_quick = params.k <= _LONGEST_QUICK_LIST and not (params.cart or params.steering())
    return answer() if is_quick else await run_in_threadpool(answer)


@router.get("/users/{user:id}/explanation", response_model=schemas.ExplanationDict, tags=["users"])
def explain(
    user: Text, params: Annotated[requests.ExplanationQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """Why an item scores as it does, and what keeps it out of the top k."""
    options = params.options()
    explained = snapshot.explain(user, params.item, k=params.k, **options)
    return _with_report(explained.to_dict(), options["unknown"])


@router.get(
    "/users/{user:id}/profile", response_model=list[schemas.ProfilePatternDict], tags=["users"]
)
def profile(
    user: Text, params: Annotated[requests.SteeringParams[Text], Query()], snapshot: CurrentSnapshot
) -> Json:
    """The patterns in the user's items, strongest first."""
    options = params.options()
    return _with_report(snapshot.profile(user, **options).to_dicts(), options["unknown"])


@router.get("/users/{user:id}/scores", response_model=list[schemas.ScoreDict], tags=["users"])
def score_or_predict_ratings(
    user: Text, params: Annotated[requests.ScoresQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The score of each item. A model that predicts ratings gives those."""
    options = params.options()
    table = snapshot.score_items(user, params.item, **options)
    return _with_report(table.to_dicts(), options["unknown"])


@router.get("/users/{user:id}/history", response_model=list[schemas.PastEventDict], tags=["users"])
def history(user: Text, snapshot: CurrentSnapshot) -> Json:
    """The user's events, oldest first."""
    return Json(snapshot.history(user))


@router.get("/users", response_model=list[responses.FoundUser], tags=["users"])
def search_users(
    params: Annotated[requests.SearchQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The users whose ids hold some text."""
    return Json([{"user": user} for user in snapshot.find_users(params.q, params.k)])


@router.post(
    "/recommendations", response_model=list[schemas.RecommendationDict], tags=["histories"]
)
def recommend_for_history(
    params: requests.ListBody, snapshot: CurrentSnapshot, request: Request
) -> Json:
    """Recommendations for a history, a cart, or a user among some candidates. Nothing is stored."""
    listing = params.model_dump(include={"k", "reasons", "candidates"})
    options = params.user_or_history(snapshot) | params.options()
    rows = snapshot.recommendations(**listing, **options)
    _note_list(request, rows, params.k)
    return _with_report(rows, options["unknown"])


@router.post("/explanation", response_model=schemas.ExplanationDict, tags=["histories"])
def explain_for_history(params: requests.ExplanationBody, snapshot: CurrentSnapshot) -> Json:
    """Why an item scores as it does for a history, a cart or a user."""
    options = params.user_or_history(snapshot) | params.options()
    explained = snapshot.explain(item=params.item, k=params.k, **options)
    return _with_report(explained.to_dict(), options["unknown"])


@router.post("/profile", response_model=list[schemas.ProfilePatternDict], tags=["histories"])
def profile_for_history(params: requests.Posted, snapshot: CurrentSnapshot) -> Json:
    """The patterns in a history or a user's items, strongest first."""
    options = params.user_or_history(snapshot) | params.options()
    return _with_report(snapshot.profile(**options).to_dicts(), options["unknown"])


@router.post("/scores", response_model=list[schemas.ScoreDict], tags=["histories"])
def score_or_predict_ratings_for_history(
    params: requests.ScoresBody, snapshot: CurrentSnapshot
) -> Json:
    """The score or predicted rating of each item, for a history, a cart or a user."""
    options = params.user_or_history(snapshot) | params.options()
    table = snapshot.score_items(items=params.items, **options)
    return _with_report(table.to_dicts(), options["unknown"])


@router.get("/items", response_model=list[schemas.FoundItemDict], tags=["items"])
def search_items(
    params: Annotated[requests.SearchQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The items with this id or these words: exact titles first, and then the most chosen."""
    return Json(snapshot.search.items(params.q, params.k))


@router.get("/facts", response_model=list[schemas.FoundFactDict], tags=["items"])
def search_facts(
    params: Annotated[requests.SearchQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """People, genres and other facts with these words. `q=genre=` lists a property's values."""
    return Json(snapshot.search.facts(params.q, params.k))


@router.get("/properties", response_model=list[schemas.PropertyDict], tags=["items"])
def properties(snapshot: CurrentSnapshot) -> Json:
    """The properties that the items have."""
    return Json(snapshot.search.properties())


@router.get(
    "/items/{item:id}/similar", response_model=list[schemas.SimilarItemDict], tags=["items"]
)
def similar(
    item: Text, params: Annotated[requests.SimilarQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The items most like one, with the facts that they share."""
    table = snapshot.similar(item, k=params.k, require=params.require, exclude=params.exclude)
    rows = table.to_dicts()
    metrics.count_list("similar", rows, params.k)
    return Json(rows)


@router.get(
    "/items/{item:id}/audience", response_model=list[schemas.AudienceMemberDict], tags=["items"]
)
async def audience(
    item: Text, params: Annotated[requests.AudienceQuery, Query()], request: Request
) -> Json:
    """The users likeliest to choose an item, with reasons. It scores every user."""

    def answer() -> Json:
        rows = live_of(request).snapshot().audience(item, **params.model_dump()).to_dicts()
        # A table has a null where the other routes leave a field out.
        for row in rows:
            row["reasons"] = [_without_nulls(reason) for reason in row["reasons"]]
        return Json(rows)

    return await to_thread.run_sync(answer, limiter=request.app.state.audience_threads)


@router.get(
    "/health",
    response_model=responses.Health,
    tags=["operations"],
    responses={503: {"model": responses.Problem, "description": "The store is gone or damaged."}},
)
async def health(request: Request) -> Json:
    """What is being served, if the store is sound."""
    live = live_of(request)
    await to_thread.run_sync(live.store.check, limiter=request.app.state.health_threads)
    model = (await current_snapshot(request)).model
    answer: responses.Health = {
        "status": "ok",
        "model": model.name,
        "predicts_ratings": model.scorer.predicts_ratings,
        "items": len(model.data.items),
        "loaded_at": live.loaded_at,
        "model_error": live.model_error,
    }
    return Json(answer)


def _note_list(request: Request, rows: list[schemas.RecommendationDict], k: int) -> None:
    """Count a list, and remember it if it is a user's."""
    metrics.count_list("recommendations", rows, k)
    if rows and (user := rows[0]["user"]) is not None:
        request.app.state.shown.add(user, [row["item"] for row in rows])


def _with_report(content: Any, unknown: UnknownIds) -> Json:
    """An answer whose headers count the unknown ids, and name as many of them as fit."""
    headers: dict[str, str] = {}
    for kind, ids in (("User", unknown.users), ("Item", unknown.items)):
        if ids:
            metrics.count_unknown(kind.lower(), "answered", len(ids))
            names = ",".join(quote(id_, safe="") for id_ in ids)
            if len(names) > _LONGEST_HEADER:
                names, _, _ = names[: _LONGEST_HEADER + 1].rpartition(",")
            headers |= {f"Unknown-{kind}s": names, f"Unknown-{kind}s-Count": str(len(ids))}
    return Json(content, headers=headers)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
