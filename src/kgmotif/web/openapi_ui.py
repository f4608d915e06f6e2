"""The OpenAPI viewer, from files that are installed. FastAPI's own page has an inline script."""

from copy import deepcopy

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from kgmotif.web.examples import example_bodies
from kgmotif.web.routing import CurrentSnapshot, Json

_PAGE = """<!doctype html>
<html lang="en">
<title>kgmotif API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/assets/swagger-ui.css">
<div id="api"></div>
<script src="docs/assets/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>
"""
_START = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null});'

router = APIRouter(include_in_schema=False)
assets = StaticFiles(packages=[("fastapi_offline", "static")])


@router.get("/openapi.json")
def openapi(request: Request, snapshot: CurrentSnapshot) -> Json:
    """The schema, with examples for the model in use."""
    schema = deepcopy(request.app.openapi())
    for path, body in example_bodies(snapshot).items():
        schema["paths"][path]["post"]["requestBody"]["content"][Json.media_type]["example"] = body
    return Json(schema)


@router.get("/docs")
async def api_docs() -> Response:
    """The page of the viewer."""
    return HTMLResponse(_PAGE)


@router.get("/docs/start.js")
async def api_docs_script() -> Response:
    """The script that starts the viewer."""
    return Response(_START, media_type="text/javascript")
