"""What to do about a problem, where a flag on the command line is a key in the app.

Here each hint is worded for the command line and for Python. `tui/hints.py` words it for the app.
"""

from dataclasses import dataclass
from enum import Enum

from engine.base.messages import N_, Message, _


class Fix(Enum):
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
    LOWER_LEARNING_RATE = "lower-rate"
    CLIP = "clip"
    SHRINK_NETWORK = "shrink-network"
    USE_CPU = "use-processor"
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


#: The hints for a text that may yet be read, if it is read another way.
REREADINGS = (
    Fix.NAME_ENCODING,
    Fix.CHOOSE_ENCODING,
    Fix.NAME_ENCODING_IF_TEXT,
    Fix.TRY_UTF16,
    Fix.TRY_RAW,
    Fix.MEND_OR_RAW,
    Fix.CHOOSE_COLUMN,
    Fix.CHOOSE_SPEAKER,
)

SAVE_AS_TEXT = N_("Save or export it as plain text (.txt), and open that.")
WITH_FLAGS = {
    Fix.NAME_ENCODING: N_("Name its encoding with --encoding, or save it again as UTF-8."),
    Fix.CHOOSE_ENCODING: N_("Give --encoding with the one that shows this line rightly:"),
    Fix.NAME_ENCODING_IF_TEXT: N_(
        "Save or export it as plain text (.txt), and open that. If it is text after all, give its --encoding."
    ),
    Fix.TRY_UTF16: N_(
        "If it is UTF-16, give --encoding utf-16. "
        "If not, save or export it as plain text (.txt), and open that."
    ),
    Fix.TRY_RAW: N_("Try --raw, or another file."),
    Fix.MEND_OR_RAW: N_("Mend it there, or give --raw to read it as plain text."),
    Fix.CHOOSE_COLUMN: N_("Choose one with --column, or give --raw to read it all as plain text."),
    Fix.CHOOSE_SPEAKER: N_("Choose one with --speaker."),
    Fix.TRAIN_ONE: N_("Run `nextword train`."),
    Fix.WATCH_OR_STOP: N_(
        "Follow it with `nextword watch {subject}`, or pause it with `nextword stop {subject}`."
    ),
    Fix.RESUME: N_("Run `nextword resume {subject}`, then try again."),
    Fix.RESUME_ELSEWHERE: N_("Run `nextword resume {subject}` when the GPU is free, or with --device cpu."),
    Fix.RENAME_OR_DELETE: N_("Choose another name, or run `nextword delete {subject}` first."),
    Fix.RESTORE_OR_DELETE: N_(
        "Restore it from a copy, or run `nextword delete {subject}` and make it again."
    ),
    Fix.LOWER_LEARNING_RATE: N_("Train again with a learning rate (--rate) below {subject}."),
    Fix.CLIP: N_("Train again with --clip {subject}, or with a lower learning rate (--rate)."),
    Fix.SHRINK_NETWORK: N_("Give a smaller --width, --layers or --window."),
    Fix.USE_CPU: N_("Give --device cpu."),
    Fix.ADD_COMPONENT: N_("Name another model, or give --cache."),
    Fix.GIVE_VALID: N_("Give a validation text with --valid."),
    Fix.GIVE_UNSEEN_VALID: N_("Give --valid a text of the same kind that none of the models has seen."),
    Fix.CHANGE_OR_DROP_VALID: N_(
        "Give --valid a text of the same kind that none of the models has seen, "
        "or leave it out to use their validation set."
    ),
    Fix.GIVE_TEXT: N_("Give a test text with --text FILE."),
    Fix.GIVE_UNSEEN_TEXT: N_("Give a text that no model has seen with --text FILE."),
    Fix.GIVE_TEXT_OR_MODEL: N_("Give a test text with --text FILE, or add a model that has a test set."),
    Fix.TRAIN_LONGER: N_(
        "Train it for longer with `nextword resume {subject} --seconds 60`, "
        "or try another learning rate (--rate)."
    ),
    Fix.CHECK_PLUGIN: N_("`nextword check` on its file says what to look at."),
    Fix.CHANGE_SMOOTHING: N_("Try another --smoothing, a lower --order, or more text."),
    Fix.CHANGE_PARTS: N_("Mix better models, or give other --weights."),
}


@dataclass(frozen=True)
class Hint:
    action: Fix
    #: What the fix is applied to or with, such as a model's name. It is never words of ours.
    subject: str = ""

    def with_flags(self) -> Message:
        return _(WITH_FLAGS[self.action], subject=self.subject)
