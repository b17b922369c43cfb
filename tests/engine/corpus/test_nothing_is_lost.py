"""In each format, every message that is written into a file comes out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.corpus.files.sources import Piped
from tests.support.formats import WRITERS

#: Words that one reader or another has a rule about.
WORDS = """
    ferry café 渡船 привет 😂 4711 1984. 10:30 21/05/2024 null Call text Note: From added changed <3
    <so tired> "no" it's a,b x;y | & &c #1 @kit -- > and/or snake_case 100% \\n =20 NOTE
""".split()  # noqa: SIM905
NAMES = ["Kit", "Kit de la Mare", "Zoë Li", 'Ivo "Cap', "小甲", "You"]


def chats(words=WORDS):
    """Two people speak twice each, and then anyone. A message has a plain word first."""
    text = st.lists(st.sampled_from(words), max_size=6).map(lambda found: " ".join(["So", *found]))
    opening = st.tuples(*(st.tuples(st.just(name), text) for name in ["Kit", "Zoë Li"] * 4))
    more = st.lists(st.tuples(st.sampled_from(NAMES), text), max_size=4)
    return st.builds(lambda first, rest: [*first, *rest], opening, more)


#: What a format has no way to write.
UNWRITABLE = {"a.ass": ["\\n"], "a.pdf": ["\\n", "it's", *(word for word in WORDS if not word.isascii())]}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=30)
@given(data=st.data())
def test_every_message_comes_out(workspace, name, data):
    chat = data.draw(chats([word for word in WORDS if word not in UNWRITABLE.get(name, ())]))
    content = WRITERS[name](chat)
    file = Piped(content.encode() if isinstance(content, str) else content, name)
    read = " ".join(workspace.units(file, tokens="char", unit="line").texts).split()
    ending = " ." if name.endswith("conllu") else ""
    assert read == " ".join(text + ending for _, text in chat).split()
