"""The engine's remedies name flags and commands. In the app, they name the keys that do the same."""

import re

_FORM = "(t opens the form)"
_KEYS = {
    r"with --text FILE": "by pressing f",
    r"or add a model that has some": "or, in compare and memory, by adding a model that has some with m",
    r"--encoding (utf-\d+)": r"the encoding \1",
    r" with --encoding": "",
    r"its --encoding": "its encoding",
    r"Try --raw": "Try raw",
    r"give --cache": "tick the cache",
    r"Give --valid a": "On the command line, give `mix --valid` a",
    r"; --valid gives one": "",
    r"a --rate below (\S+)\.": rf"a rate below \1 {_FORM}.",
    r"--width, --layers or --window": f"width, layers or window {_FORM}",
    r"Give --device cpu": f"Choose the device cpu {_FORM}",
    r"(?<=[Rr]un )`nextword resume (\S+)`": r"\1 again with p in pane 2",
    r"run `nextword delete (\S+)`": r"delete \1 with d in pane 2",
    r"Follow it with `nextword watch \S+`, or pause it with `nextword stop \S+`": "p pauses it",
    r"Run `nextword train`": "Press t to train one",
}


def with_keys(message: str) -> str:
    for flag, keys in _KEYS.items():
        message = re.sub(flag, keys, message)
    return message
