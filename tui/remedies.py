"""The engine's remedies in the app's words: keys in the place of flags and commands."""

from engine.remarks import Remark
from engine.remedies import SAVE_AS_TEXT, Action

_FORM = "(t opens the form)"
_UNSEEN_VALID = "On the command line, give `mix --valid` a text of the same kind that none of them has seen."

#: {} stands for the remedy's subject.
WITH_KEYS = {
    Action.NAME_ENCODING: "Name its encoding, or save it again as UTF-8.",
    Action.CHOOSE_ENCODING: "Choose an encoding.",
    Action.NAME_ENCODING_IF_TEXT: f"{SAVE_AS_TEXT} If it is text after all, give its encoding.",
    Action.TRY_UTF16: f"If it is UTF-16, give the encoding utf-16. If not: {SAVE_AS_TEXT}",
    Action.TRY_RAW: "Try raw, or another file.",
    Action.MEND_OR_RAW: "Mend it there, or choose raw to read it as plain text.",
    Action.CHOOSE_COLUMN: "Choose a column, or raw to read it all as plain text.",
    Action.CHOOSE_SPEAKER: "Choose a speaker.",
    Action.TRAIN_ONE: "Press t to train one.",
    Action.WATCH_OR_STOP: "p pauses it.",
    Action.RESUME: "Run {} again with p in pane 2, then try again.",
    Action.RESUME_ELSEWHERE: "Run {} again with p in pane 2 when it is free.",
    Action.RENAME_OR_DELETE: "Choose another name, or delete {} with d in pane 2 first.",
    Action.RESTORE_OR_DELETE: "Restore it from a copy, or delete {} with d in pane 2 and make it again.",
    Action.LOWER_RATE: "Train again with a rate below {} " + _FORM + ".",
    Action.SHRINK_NETWORK: f"Give a smaller width, layers or window {_FORM}.",
    Action.USE_PROCESSOR: f"Choose the device cpu {_FORM}.",
    Action.ADD_COMPONENT: "Name another model, or tick the cache.",
    Action.GIVE_VALID: "on the command line, `mix --valid` gives one.",
    Action.GIVE_UNSEEN_VALID: _UNSEEN_VALID,
    Action.CHANGE_OR_DROP_VALID: _UNSEEN_VALID,
    Action.GIVE_TEXT: "Give {} by pressing T.",
    Action.GIVE_UNSEEN_TEXT: "give one that no model has seen by pressing T.",
    Action.GIVE_TEXT_OR_MODEL: (
        "Give a text by pressing T, or, in compare and memory, by adding a model that has some with m."
    ),
    Action.TRAIN_LONGER: "Train it for longer with l in pane 2, or try another rate.",
    Action.CHECK_PLUGIN: "On the command line, `check` on its file says what to look at.",
    Action.CHANGE_SMOOTHING: f"Try another smoothing or a lower order {_FORM}, or more text.",
    Action.CHANGE_PARTS: "Mix better models.",
}


def with_keys(remark: Remark) -> str:
    remedy = remark.advice()
    if remedy is None:
        return remark.statement()
    advice = WITH_KEYS[remedy.action].format(remedy.subject)
    return f"{remark.statement()} {advice}"
