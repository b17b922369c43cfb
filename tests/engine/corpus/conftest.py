import pytest


@pytest.fixture
def units_of(workspace, write):
    """The units of a file with this content, as a model would write them."""

    def units_of(content, name="text.txt", **reading):
        return workspace.units(write(content, name), **reading).texts

    return units_of
