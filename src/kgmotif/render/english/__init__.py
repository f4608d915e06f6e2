"""English guessed from the names of classes and properties, for graphs that give no phrases.

words       a name as words
inflection  plurals, articles and numbers
verbs       the verbs that name properties, and their forms
frames      the words that join one node to another
grammar     from a property's words to its frames. Start reading here.
"""

from kgmotif.render.english.frames import ClauseFrame
from kgmotif.render.english.grammar import PropertyWording, wording_of
from kgmotif.render.english.inflection import counted, plural_noun
from kgmotif.render.english.words import words_of

__all__ = ["ClauseFrame", "PropertyWording", "counted", "plural_noun", "wording_of", "words_of"]
