import pickle

from kgmotif.advice import Advice, advice, for_command_line
from kgmotif.errors import InputError, LimitError


def test_a_value_is_never_taken_for_an_option():
    message = advice("Unknown {name}. Raise {--max-depth}.", name="max_depth {--top} {name}")
    assert message == "Unknown max_depth {--top} {name}. Raise max_depth."
    assert message.with_flags == "Unknown max_depth {--top} {name}. Raise --max-depth."
    assert str(for_command_line(InputError("Raise max_depth."))) == "Raise max_depth."


def test_both_wordings_survive_a_journey_from_a_worker_and_a_second_error():
    inner = advice("Give {names}.", names=Advice("exclude_classes", "--exclude-class"))
    arrived = pickle.loads(pickle.dumps(LimitError(inner)))
    outer = LimitError(advice("User {user!r}: {error}", user="ann", error=arrived))
    assert str(outer) == "User 'ann': Give exclude_classes."
    assert for_command_line(outer) == "User 'ann': Give --exclude-class."
