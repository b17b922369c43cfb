"""The remedies that depend on where the user is: a flag on the command line is a key in the app.

Here they are worded for the command line and for Python. `tui/remedies.py` words them for the app.
"""

from dataclasses import dataclass
from enum import Enum


class Action(Enum):
    """A run's log stores these values, so they never change."""

    NAME_ENCODING = "name-encoding"
    CHOOSE_ENCODING = "choose-encoding"
    NAME_ENCODING_IF_TEXT = "name-encoding-if-text"
    TRY_UTF16 = "try-utf16"
    TRY_RAW = "try-raw"
    MEND_OR_RAW = "mend-or-raw"
    CHOOSE_COLUMN = "choose-column"
    CHOOSE_SPEAKER = "choose-speaker"
    TRAIN_ONE = "train-one"
    WATCH_OR_STOP = "watch-or-stop"
    RESUME = "resume"
    RESUME_ELSEWHERE = "resume-elsewhere"
    RENAME_OR_DELETE = "rename-or-delete"
    RESTORE_OR_DELETE = "restore-or-delete"
    LOWER_RATE = "lower-rate"
    SHRINK_NETWORK = "shrink-network"
    USE_PROCESSOR = "use-processor"
    ADD_COMPONENT = "add-component"
    GIVE_VALID = "give-valid"
    GIVE_UNSEEN_VALID = "give-unseen-valid"
    CHANGE_OR_DROP_VALID = "change-or-drop-valid"
    GIVE_TEXT = "give-text"
    GIVE_UNSEEN_TEXT = "give-unseen-text"
    GIVE_TEXT_OR_MODEL = "give-text-or-model"
    TRAIN_LONGER = "train-longer"
    CHECK_PLUGIN = "check-plugin"
    CHANGE_SMOOTHING = "change-smoothing"
    CHANGE_PARTS = "change-parts"


#: The remedies for a text that may yet be read, if it is read another way.
REREADINGS = (
    Action.NAME_ENCODING,
    Action.CHOOSE_ENCODING,
    Action.NAME_ENCODING_IF_TEXT,
    Action.TRY_UTF16,
    Action.TRY_RAW,
    Action.MEND_OR_RAW,
    Action.CHOOSE_COLUMN,
    Action.CHOOSE_SPEAKER,
)

SAVE_AS_TEXT = "Save or export it as plain text (.txt), and open that."

#: {} stands for the remedy's subject.
WITH_FLAGS = {
    Action.NAME_ENCODING: "Name its encoding with --encoding, or save it again as UTF-8.",
    Action.CHOOSE_ENCODING: "Give --encoding with the one that shows this line rightly:",
    Action.NAME_ENCODING_IF_TEXT: f"{SAVE_AS_TEXT} If it is text after all, give its --encoding.",
    Action.TRY_UTF16: f"If it is UTF-16, give --encoding utf-16. If not: {SAVE_AS_TEXT}",
    Action.TRY_RAW: "Try --raw, or another file.",
    Action.MEND_OR_RAW: "Mend it there, or give --raw to read it as plain text.",
    Action.CHOOSE_COLUMN: "Choose one with --column, or give --raw to read it all as plain text.",
    Action.CHOOSE_SPEAKER: "Choose one with --speaker.",
    Action.TRAIN_ONE: "Run `nextword train`.",
    Action.WATCH_OR_STOP: "Follow it with `nextword watch {0}`, or pause it with `nextword stop {0}`.",
    Action.RESUME: "Run `nextword resume {}`, then try again.",
    Action.RESUME_ELSEWHERE: "Run `nextword resume {}` when it is free, or with --device cpu.",
    Action.RENAME_OR_DELETE: "Choose another name, or run `nextword delete {}` first.",
    Action.RESTORE_OR_DELETE: "Restore it from a copy, or run `nextword delete {}` and make it again.",
    Action.LOWER_RATE: "Train again with a --rate below {}.",
    Action.SHRINK_NETWORK: "Give a smaller --width, --layers or --window.",
    Action.USE_PROCESSOR: "Give --device cpu.",
    Action.ADD_COMPONENT: "Name another model, or give --cache.",
    Action.GIVE_VALID: "--valid gives one.",
    Action.GIVE_UNSEEN_VALID: "Give --valid a text of the same kind that none of them has seen.",
    Action.CHANGE_OR_DROP_VALID: (
        "Give --valid a text of the same kind that none of them has seen, "
        "or leave it out to use their held-out text."
    ),
    Action.GIVE_TEXT: "Give {} with --text FILE.",
    Action.GIVE_UNSEEN_TEXT: "give one that no model has seen with --text FILE.",
    Action.GIVE_TEXT_OR_MODEL: "Give a text with --text FILE, or add a model that has some.",
    Action.TRAIN_LONGER: "Train it for longer with `nextword resume {} --seconds 60`, or try another --rate.",
    Action.CHECK_PLUGIN: "`nextword check` on its file says what to look at.",
    Action.CHANGE_SMOOTHING: "Try another --smoothing, a lower --order, or more text.",
    Action.CHANGE_PARTS: "Mix better models, or give other --weights.",
}


@dataclass(frozen=True)
class Remedy:
    action: Action
    #: What the action is done to or with, such as a model's name.
    subject: str = ""

    def __str__(self) -> str:
        return WITH_FLAGS[self.action].format(self.subject)
