"""The words for the far end of a generalised fact, such as "Animal or a narrower concept"."""

from kgmotif.data.graph import Graph
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.ladders import Relation
from kgmotif.render.english import ClauseFrame
from kgmotif.render.english.inflection import singular_noun
from kgmotif.render.names import name_of
from kgmotif.render.sentences.lexicon import lexicon_of
from kgmotif.render.sentences.nouns import nouns_of, singular_of


def far_end_of(
    general: Generalisation, frame: ClauseFrame, graph: Graph
) -> tuple[ClauseFrame, str]:
    """The frame of a generalised fact, and the words that fill it."""
    ladder = general.ladder
    role = frame.role and singular_noun(frame.role)
    if ladder is None:
        return frame.without_role(), f"some {role}" if role else "something"
    if ladder.relation is Relation.TYPE:
        member = f"some {singular_of(general.top, graph)}"
        is_said = role is None or role in nouns_of(general.top, graph)
        return frame.without_role(), member if is_said else f"{member} as {role}"
    top = name_of(general.top, general.top_label, graph)
    if general.is_direct_chain:
        return frame, f"{top} (directly or not)"
    if ladder.relation is Relation.TRANSITIVE:
        step = lexicon_of(graph).frame(ladder.name, forward=not ladder.backwards)
        return frame, f"{top} or anything {step.attribute('it', plural=False)}"
    below = "a narrower concept" if ladder.relation is Relation.BROADER else "a subclass of it"
    return frame, f"{top} or {below}"
