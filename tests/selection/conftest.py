import pytest
from modelling import run

from biasreport.selection import ladder


class LadderReached(Exception):
    pass


@pytest.fixture
def foot_of_ladder(monkeypatch):
    """Runs a spec until its ladder is about to be climbed, and gives that climb, with no step searched yet."""

    def stop(look):
        raise LadderReached(look)

    def on(columns, experiment=None, **keys):
        with monkeypatch.context() as patch, pytest.raises(LadderReached) as reached:
            patch.setattr(ladder, "_take_first_look", stop)
            run(columns, experiment or {"model": "auto"}, **keys)
        return reached.value.args[0]

    return on
