"""Sphinx's settings for the docs site, which `make docs` builds.

The source folder is the repository's root, so that a link works in the site as it does on a forge.
"""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.append(str(Path(__file__).parent))

project = "kgmotif"
author = "The kgmotif developers"
release = installed_version("kgmotif")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "generated"]
root_doc = "README"
include_patterns = ["*.md", "docs/*/*.md", "benchmarks/outside/README.md"]
myst_heading_anchors = 4
# It would turn the two dashes of an option into one.
smartquotes = False

# Docstrings mark code with single backticks, as Markdown does.
default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = "kgmotif"
html_show_copyright = False
html_copy_source = False
