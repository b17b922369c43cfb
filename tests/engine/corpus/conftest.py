import pytest


@pytest.fixture
def sequences_of(workspace, write):
    """The sequences of a file with this content, as a model would write them."""

    def sequences_of(content, name="text.txt", **reading):
        return workspace.units(write(content, name), **reading).texts

    return sequences_of
