from functools import cache

import pytest

from graphmine.view.hierarchy import nest


@pytest.fixture(scope="session")
def nested(real):
    """Nests one of `graphs/`, or its forward dataflow, once."""

    @cache
    def nest_once(name, forward=False):
        return nest(real(name).dataflow().phase("forward") if forward else real(name))

    return nest_once
