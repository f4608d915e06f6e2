"""The routes that only read."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool

from kgmotif import schemas
from kgmotif.live.records import Text
from kgmotif.web import requests, responses
from kgmotif.web.routing import CurrentSnapshot, Json, current_snapshot, live_of

_LONGEST_QUICK_LIST = 20
_VISITOR = {"history": ["psycho", {"item": "fargo", "rating": 5}], "k": 5}

router = APIRouter(prefix="/api")


@router.get(
    "/users/{user:id}/recommendations",
    response_model=list[schemas.RecommendationDict],
    tags=["users"],
)
async def recommend(
    user: Text, params: Annotated[requests.ListQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The best items that the user has not seen, with reasons."""
    steering = params.steering()

    def answer() -> Json:
        person = snapshot.person(user)
        return Json(
            snapshot.model.recommendations(person, k=params.k, reasons=params.reasons, **steering)
        )

    # A short plain list takes little longer than passing it to a thread would.
    is_quick = params.k <= _LONGEST_QUICK_LIST and not steering
    return answer() if is_quick else await run_in_threadpool(answer)


@router.get("/users/{user:id}/explanation", response_model=schemas.ExplanationDict, tags=["users"])
def explain(
    user: Text, params: Annotated[requests.ExplanationQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """Why an item scores as it does, and what keeps it out of the top k."""
    explained = snapshot.model.explain(
        snapshot.person(user), params.item, k=params.k, **params.steering()
    )
    return Json(explained.to_dict())


@router.get(
    "/users/{user:id}/profile", response_model=list[schemas.ProfilePatternDict], tags=["users"]
)
def profile(
    user: Text, params: Annotated[requests.SteeringParams[Text], Query()], snapshot: CurrentSnapshot
) -> Json:
    """The patterns in the user's items, strongest first."""
    return Json(snapshot.model.profile(snapshot.person(user), **params.steering()).to_dicts())


@router.get("/users/{user:id}/scores", response_model=list[schemas.ScoreDict], tags=["users"])
def score_or_predict_ratings(
    user: Text, params: Annotated[requests.ScoresQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The score of each item. A model that predicts ratings gives those."""
    return Json(
        snapshot.model.score_items(
            snapshot.person(user), params.item, **params.steering()
        ).to_dicts()
    )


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
    params: Annotated[requests.ListBody, Body(examples=[_VISITOR])], snapshot: CurrentSnapshot
) -> Json:
    """Recommendations for a history, or for a user among some candidates. Nothing is stored."""
    listing = params.model_dump(include={"k", "reasons", "candidates"})
    return Json(
        snapshot.model.recommendations(
            **params.user_or_history(snapshot), **listing, **params.steering()
        )
    )


@router.post("/explanation", response_model=schemas.ExplanationDict, tags=["histories"])
def explain_for_history(params: requests.ExplanationBody, snapshot: CurrentSnapshot) -> Json:
    """Why an item scores as it does for a history or a user."""
    explained = snapshot.model.explain(
        item=params.item, k=params.k, **params.user_or_history(snapshot), **params.steering()
    )
    return Json(explained.to_dict())


@router.post("/profile", response_model=list[schemas.ProfilePatternDict], tags=["histories"])
def profile_for_history(params: requests.Posted, snapshot: CurrentSnapshot) -> Json:
    """The patterns in a history or a user's items, strongest first."""
    return Json(
        snapshot.model.profile(**params.user_or_history(snapshot), **params.steering()).to_dicts()
    )


@router.post("/scores", response_model=list[schemas.ScoreDict], tags=["histories"])
def score_or_predict_ratings_for_history(
    params: requests.ScoresBody, snapshot: CurrentSnapshot
) -> Json:
    """The score or predicted rating of each item, for a history or a user."""
    table = snapshot.model.score_items(
        items=params.items, **params.user_or_history(snapshot), **params.steering()
    )
    return Json(table.to_dicts())


@router.get("/items", response_model=list[schemas.FoundItemDict], tags=["items"])
def search_items(
    params: Annotated[requests.SearchQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The items with this id, or with all these words in their label. The most chosen first."""
    return Json(snapshot.find_items(params.q, params.k))


@router.get(
    "/items/{item:id}/similar", response_model=list[schemas.SimilarItemDict], tags=["items"]
)
def similar(
    item: Text, params: Annotated[requests.SimilarQuery, Query()], snapshot: CurrentSnapshot
) -> Json:
    """The items most like one, with the facts that they share."""
    table = snapshot.model.similar(item, k=params.k, require=params.require, exclude=params.exclude)
    return Json(table.to_dicts())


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
