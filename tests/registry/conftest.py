import pytest

from registry.oracle import Findings


@pytest.fixture
def findings(request, op):
    return Findings(request.function.__name__, op)
