import shlex

import pytest

from kgmotif.cli import run


@pytest.fixture
def kgmotif(capsys, tmp_path, monkeypatch):
    """Run a command line in a new folder; give its output, or if it must fail, its error."""
    monkeypatch.chdir(tmp_path)

    def call(line, fails=False):
        with pytest.raises(SystemExit) as stop:
            run(shlex.split(line))
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, err
        return err if fails else out

    return call
