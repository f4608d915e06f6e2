import shlex

import pytest

from kgmotif.cli import run


@pytest.fixture
def kgmotif(capsys, tmp_path, monkeypatch):
    """Run a command line in a new folder; give its output, or else its error or its notes."""
    monkeypatch.chdir(tmp_path)

    def call(line, fails=False, notes=False):
        with pytest.raises(SystemExit) as stop:
            run(shlex.split(line))
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, err
        return err if fails or notes else out

    return call
