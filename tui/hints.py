"""The engine's hints in the app's words: keys in the place of flags and commands."""

from engine.base.hints import Fix
from engine.base.messages import N_, Message, sentences
from engine.base.notes import Note
from tui.actions import keyed

_UNSEEN_VALID = N_(
    "On the command line, give `mix --valid` a text of the same kind that none of the models has seen."
)
WITH_KEYS = {
    Fix.NAME_ENCODING: N_("Name its encoding, or save it again as UTF-8."),
    Fix.CHOOSE_ENCODING: N_("Choose an encoding."),
    Fix.NAME_ENCODING_IF_TEXT: N_(
        "Save or export it as plain text (.txt), and open that. If it is text after all, give its encoding."
    ),
    Fix.TRY_UTF16: N_(
        "If it is UTF-16, give the encoding utf-16. "
        "If not, save or export it as plain text (.txt), and open that."
    ),
    Fix.TRY_RAW: N_("Try raw, or another file."),
    Fix.MEND_OR_RAW: N_("Mend it there, or choose raw to read it as plain text."),
    Fix.CHOOSE_COLUMN: N_("Choose a column, or raw to read it all as plain text."),
    Fix.CHOOSE_SPEAKER: N_("Choose a speaker."),
    Fix.TRAIN_ONE: N_("Press {train_key} to train one."),
    Fix.WATCH_OR_STOP: N_("{pause_key} pauses it."),
    Fix.RESUME: N_("Run {subject} again with {pause_key} in pane {training_key}, then try again."),
    Fix.RESUME_ELSEWHERE: N_(
        "Run {subject} again with {pause_key} in pane {training_key} when the GPU is free."
    ),
    Fix.RENAME_OR_DELETE: N_(
        "Choose another name, or delete {subject} with {delete_model_key} in pane {training_key} first."
    ),
    Fix.RESTORE_OR_DELETE: N_(
        "Restore it from a copy, "
        "or delete {subject} with {delete_model_key} in pane {training_key} and make it again."
    ),
    Fix.LOWER_LEARNING_RATE: N_(
        "Train it again with a learning rate below {subject} ({retrain_key} in pane {training_key})."
    ),
    Fix.CLIP: N_(
        "Train it again with clip {subject}, or a lower learning rate ({retrain_key} in pane {training_key})."
    ),
    Fix.SHRINK_NETWORK: N_("Give a smaller width, layers or window ({train_key} opens the form)."),
    Fix.USE_CPU: N_("Choose the device cpu ({train_key} opens the form)."),
    Fix.ADD_COMPONENT: N_("Name another model, or tick the cache."),
    Fix.GIVE_VALID: N_("On the command line, `mix --valid` gives a validation text."),
    Fix.GIVE_UNSEEN_VALID: _UNSEEN_VALID,
    Fix.CHANGE_OR_DROP_VALID: _UNSEEN_VALID,
    Fix.GIVE_TEXT: N_("Give a test text by pressing {test_text_key}."),
    Fix.GIVE_UNSEEN_TEXT: N_("Give a text that no model has seen by pressing {test_text_key}."),
    Fix.GIVE_TEXT_OR_MODEL: N_(
        "Give a test text by pressing {test_text_key}, or, in compare and memory, "
        "add a model that has a test set with {lab_models_key}."
    ),
    Fix.TRAIN_LONGER: N_(
        "Train it for longer with {train_longer_key} in pane {training_key}, or try another learning rate."
    ),
    Fix.CHECK_PLUGIN: N_("On the command line, `check` on its file says what to look at."),
    Fix.CHANGE_SMOOTHING: N_(
        "Try another smoothing or a lower order ({train_key} opens the form), or more text."
    ),
    Fix.CHANGE_PARTS: N_("Mix better models."),
}


def with_keys(note: Note) -> Message:
    if note.hint is None:
        return note.text
    return sentences(note.text, keyed(WITH_KEYS[note.hint.action], subject=note.hint.subject))
