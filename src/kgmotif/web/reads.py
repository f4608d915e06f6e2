"""The routes that only read."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool

from kgmotif import schemas
from kgmotif.live.records import Text
from kgmotif.web import requests, responses
from kgmotif.web.routing import Current, Json, current, live_of

_LONGEST_QUICK_LIST = 20
_VISITOR = {"history": ["psycho", {"item": "fargo", "rating": 5}], "k": 5}

router = APIRouter(prefix="/api")


@router.get(
    "/users/{user:id}/recommendations",
    response_model=list[schemas.RecommendationDict],
    tags=["users"],
)
async def recommend(
    user: Text, asked: Annotated[requests.ListQuery, Query()], now: Current
) -> Json:
    """The best items that the user has not seen, with reasons."""
    steering = asked.steering()

    def answer() -> Json:
        person = now.person(user)
        return Json(now.model.recommendations(person, k=asked.k, reasons=asked.reasons, **steering))

    # A short plain list takes little longer than passing it to a thread would.
    is_quick = asked.k <= _LONGEST_QUICK_LIST and not steering
    return answer() if is_quick else await run_in_threadpool(answer)


@router.get("/users/{user:id}/explanation", response_model=schemas.ExplanationDict, tags=["users"])
def explain(user: Text, asked: Annotated[requests.ExplanationQuery, Query()], now: Current) -> Json:
    """Why an item scores as it does, and what keeps it out of the top k."""
    explained = now.model.explain(now.person(user), asked.item, k=asked.k, **asked.steering())
    return Json(explained.to_dict())


@router.get(
    "/users/{user:id}/profile", response_model=list[schemas.ProfilePatternDict], tags=["users"]
)
def profile(
    user: Text, asked: Annotated[requests.SteeringParams[Text], Query()], now: Current
) -> Json:
    """The patterns in the user's items, strongest first."""
    return Json(now.model.profile(now.person(user), **asked.steering()).to_dicts())


@router.get("/users/{user:id}/scores", response_model=list[schemas.ScoreDict], tags=["users"])
def score_or_predict_ratings(
    user: Text, asked: Annotated[requests.ScoresQuery, Query()], now: Current
) -> Json:
    """The score of each item. A model that predicts ratings gives those."""
    return Json(now.model.score_items(now.person(user), asked.item, **asked.steering()).to_dicts())


@router.get("/users/{user:id}/history", response_model=list[schemas.PastEventDict], tags=["users"])
def history(user: Text, now: Current) -> Json:
    """The user's events, oldest first."""
    return Json(now.history(user))


@router.get("/users", response_model=list[responses.FoundUser], tags=["users"])
def search_users(asked: Annotated[requests.SearchQuery, Query()], now: Current) -> Json:
    """The users whose ids hold some text."""
    return Json([{"user": user} for user in now.find_users(asked.q, asked.k)])


@router.post(
    "/recommendations", response_model=list[schemas.RecommendationDict], tags=["histories"]
)
def recommend_for_history(
    asked: Annotated[requests.ListBody, Body(examples=[_VISITOR])], now: Current
) -> Json:
    """Recommendations for a history, or for a user among some candidates. Nothing is stored."""
    listing = asked.model_dump(include={"k", "reasons", "candidates"})
    return Json(now.model.recommendations(**asked.whom(now), **listing, **asked.steering()))


@router.post("/explanation", response_model=schemas.ExplanationDict, tags=["histories"])
def explain_for_history(asked: requests.ExplanationBody, now: Current) -> Json:
    """Why an item scores as it does for a history or a user."""
    whom, steering = asked.whom(now), asked.steering()
    return Json(now.model.explain(item=asked.item, k=asked.k, **whom, **steering).to_dict())


@router.post("/profile", response_model=list[schemas.ProfilePatternDict], tags=["histories"])
def profile_for_history(asked: requests.Posted, now: Current) -> Json:
    """The patterns in a history or a user's items, strongest first."""
    return Json(now.model.profile(**asked.whom(now), **asked.steering()).to_dicts())


@router.post("/scores", response_model=list[schemas.ScoreDict], tags=["histories"])
def score_or_predict_ratings_for_history(asked: requests.ScoresBody, now: Current) -> Json:
    """The score or predicted rating of each item, for a history or a user."""
    whom, steering = asked.whom(now), asked.steering()
    return Json(now.model.score_items(items=asked.items, **whom, **steering).to_dicts())


@router.get("/items", response_model=list[schemas.FoundItemDict], tags=["items"])
def search_items(asked: Annotated[requests.SearchQuery, Query()], now: Current) -> Json:
    """The items with this id, or with all these words in their label. The most chosen first."""
    return Json(now.find_items(asked.q, asked.k))


@router.get(
    "/items/{item:id}/similar", response_model=list[schemas.SimilarItemDict], tags=["items"]
)
def similar(item: Text, asked: Annotated[requests.SimilarQuery, Query()], now: Current) -> Json:
    """The items most like one, with the facts that they share."""
    table = now.model.similar(item, k=asked.k, require=asked.require, exclude=asked.exclude)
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
    model = (await current(request)).model
    return Json(
        {
            "status": "ok",
            "model": model.name,
            "predicts_ratings": model.scorer.predicts_ratings,
            "items": len(model.data.items),
            "loaded_at": live.loaded_at,
            "model_error": live.model_error,
        }
    )
