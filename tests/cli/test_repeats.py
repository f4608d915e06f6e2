import pytest
from typer.main import get_command

import kgmotif as km
from kgmotif.cli import app


@pytest.mark.parametrize(
    "events",
    ["jan.csv --interactions feb.csv", "jan.csv feb.csv", "'*.csv' --interactions jan.csv"],
)
def test_all_files_of_events_are_read_and_described(kgmotif, write, events):
    write("jan.csv", "who,item\nann,1\nann,2\n")
    write("feb.csv", "who,item\nbob,1\n")
    line = f"inspect --interactions {events} --user-column who --save-description shop.toml"
    assert "3 events" in kgmotif(line)
    assert len(km.Dataset.read("shop.toml").interactions) == 3


@pytest.mark.parametrize("name", get_command(app).commands)
def test_no_option_drops_a_value(kgmotif, name):
    options = [each for each in get_command(app).commands[name].params if each.opts[0][0] == "-"]
    for option in options:
        if option.secondary_opts:
            line = f"{name} {option.opts[0]} {option.secondary_opts[0]}"
        elif not (option.multiple or option.is_flag):
            line = f"{name} {option.opts[0]}=s3cret {option.opts[-1]} 2"
        else:
            continue
        message = kgmotif(line, fails=True)
        assert "takes one value" in message
        assert option.opts[0] in message
        assert "s3cret" not in message


def test_the_same_value_may_be_repeated(kgmotif, write):
    write("a.csv", "user,item\nann,1\n")
    assert "1 event" in kgmotif("inspect --interactions a.csv --encoding utf-8 --encoding utf-8")
