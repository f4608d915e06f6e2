"""Make explorer.png from the built-in example. In the clone: python -m docs.images.screenshot"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import kgmotif as km
from tests.web.explorer.browser import chromium, serving

with (
    TemporaryDirectory() as folder,
    km.Live(km.Taste().fit(km.example_dataset()), Path(folder, "store")) as live,
    serving(live) as site,
    chromium() as browser,
):
    page = browser.new_page(viewport={"width": 1360, "height": 880}, device_scale_factor=1.5)
    page.goto(f"{site}/explore?user=viewer-1")
    for summary in (".gathered summary", "#minor > summary"):
        page.locator(summary).first.click()
    picture = Image.open(BytesIO(page.screenshot()))

palette = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2)
palette.save(Path(__file__).with_name("explorer.png"), optimize=True)
