"""The explorer: pages that show why something is recommended.

pages      the routes
address    a page's state, which is all in its address, and the links that change it
repair     a link cut down to what the model can show
finding    what a search box offers
person     what the page of a user or a visitor shows
steering   its mutes, boosts and filters, each with what is wrong with it
audience   the patterns that many users share
trial      the picks with which a visitor tries one of them
bars       scores as bars
paths      an explanation as a drawing
rendering  the templates' filters, and errors as pages

`templates/` has the HTML, and `static/` the styles and scripts.
"""

from kgmotif.web.explorer.pages import router, unknown_page

__all__ = ["router", "unknown_page"]
