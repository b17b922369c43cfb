"""WhatsApp's exports, and subtitles."""

import pytest

from engine import UserError
from tests.support.documents import zipped

MESSAGES = [("Kit", "ferry at 9:15?"), ("Zoë Li", "yes: bring\nthe map"), ("Kit", "ok <3")]
SAID = [message for _, message in MESSAGES]
STAMPS = [
    "5/21/24, 9:05 PM - ",
    "5/21/24, 9:05\u202fPM - ",
    "21/05/2024, 21:05 - ",
    "21/05/2024 à 21:05 - ",
    "21.05.24, 21:05 - ",
    "21.5.2024 klo 21.05 - ",
    "21-05-2024 21:05 - ",
    "21/5/24, 9:05\xa0p.\xa0m. - ",
    "2024-05-21, 9:05 p.m. - ",
    "2024/5/21 下午9:05 - ",
    "2024. 5. 21. 오후 9:05 - ",
    "٢١\u200f/٥\u200f/٢٠٢٤، ٩:٠٥ م - ",
    "[21/05/2024, 21:05:33] ",
    "[5/21/24, 9:05:33\u202fPM] ",
    "21/05/2016, 21:05:33: ",
    "[21:05, 21/05/2024] ",
    "2024-05-21, 21 h 05 - ",
    "\u200e[21.05.24, 21:05:33] ",
]
STAMP = STAMPS[0]


def chat(stamp, *more):
    return "".join(f"{stamp}{line}\n" for line in [*(f"{who}: {text}" for who, text in MESSAGES), *more])


@pytest.mark.parametrize("stamp", STAMPS)
def test_a_whatsapp_message_is_a_unit(units_of, stamp):
    assert units_of(chat(stamp)) == SAID
    assert units_of(chat(stamp), speaker="Kit") == SAID[::2]


@pytest.mark.parametrize(
    "line",
    [
        "Kit: <Media omitted>",
        "Kit: <Medien ausgeschlossen>",
        "Kit: \u200eimage omitted",
        "Kit: \u200e<attached: 00000012-PHOTO-2024-05-21.jpg>",
        "Kit: IMG-20240521-WA0001.jpg (file attached)",
        "Kit: This message was deleted",
        "Kit: null",
        "Kit added Ivo",
        "Kit changed the group's name to Plan: ferry",
        "Kit: Map.pdf • \u200e3 pages \u200edocument omitted",
        'Kit changed the subject to "plan: ferry"',
        "Walkers: \u200eMessages and calls are end-to-end encrypted.",
    ],
)
def test_what_whatsapp_wrote_itself_is_left_out_and_counted(workspace, write, line):
    path = write(chat(STAMP, line))
    assert workspace.units(path).texts == SAID
    assert workspace.read(path).summary.left[1].startswith("1 line about media")


@pytest.mark.parametrize(
    "line",
    [
        "Kit: IMG-20240521-WA0001.jpg (file attached)\nlook at this",
        "Kit: look at this <This message was edited>",
        "Kit: look at this \u200eBild weggelassen",
    ],
)
def test_a_caption_is_kept(units_of, line):
    assert units_of(chat(STAMP, line))[-1] == "look at this"


@pytest.mark.parametrize(
    "message", ["<sigh>", "try example.com (really cheap)", "it is map.pdf (new one)\nread it"]
)
def test_what_a_person_typed_is_not_taken_for_a_notice(units_of, message):
    assert units_of(chat(STAMP, f'Ivo "Captain" Berg: {message}'))[-1] == message


def test_a_diary_is_no_chat(workspace, write):
    entries = ["rain all day", "Note: buy oil", "went to the quay", "more rain", "stayed in"]
    assert workspace.read(write("".join(f"{STAMP}{entry}\n" for entry in entries))).summary.format == "text"


def test_short_messages_are_still_words(workspace, write):
    text = "".join(f"{STAMP}Kit: {message}\n" for message in ("ok", "yes", "no way"))
    assert workspace.read(write(text)).summary.scheme.tokens == "word"


def test_an_export_with_its_pictures_is_read(workspace, write):
    pictures = {f"{n}.jpg": b"\xff\xd8\xff" for n in range(30)}
    path = write(zipped({"_chat.txt": chat(STAMPS[-1]), **pictures}), "chat.zip")
    assert workspace.units(path).texts == SAID
    assert workspace.read(path).summary.skipped == ["30 files of pictures, sound or video."]


def test_of_several_chats_a_speaker_need_be_in_only_one(workspace, write):
    paths = [write(chat(STAMP), "a.txt"), write(f"{STAMP}Ivo: who is coming\n", "b.txt")]
    assert workspace.units(paths, speaker="Ivo").texts == ["who is coming"]
    with pytest.raises(UserError, match="nothing by Al"):
        workspace.units(paths, speaker="Al")


def test_a_prompt_may_be_a_message_of_two_lines(workspace, write):
    codec = workspace.read(write(chat(STAMP))).vocabulary
    assert codec.end not in codec.encode_prompt("bring\nthe").ids
    assert codec.end in codec.encode_prompt("bring\n\nthe").ids


CUES = [
    "Is the ferry in?",
    "- Not yet.\n- <i>It never is.</i>",
    "[horn sounds]",
    "{\\an8}If we run\nall the way,",
    "we may catch it.",
    "♪ ♪",
    "KIT: 1912 was the year.",
]
SPEECH = [
    "Is the ferry in?",
    "Not yet.",
    "It never is.",
    "If we run all the way, we may catch it.",
    "1912 was the year.",
]
SRT = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(CUES, 1))
VTT = "WEBVTT\nKind: captions\n\n" + "".join(
    f"NOTE checked\n\ncue-{n}\n00:0{n}.000 --> 00:0{n}.900 align:start\n{cue}\n\n"
    for n, cue in enumerate(CUES)
)


@pytest.mark.parametrize(
    ("content", "name"),
    [(SRT, "a.srt"), (SRT, "a.txt"), (SRT.replace("\n\n", "\n"), "a.srt"), (VTT, "a.vtt"), (VTT, "a.txt")],
    ids=["srt", "unnamed srt", "no blank lines", "vtt", "unnamed vtt"],
)
def test_subtitles_give_the_speech(units_of, content, name):
    assert units_of(content, name) == SPEECH


@pytest.mark.parametrize(
    "cues", [["<v Kit>Tea &amp; cake?</v>", "<v Zoë>Just tea.</v>"], ["Kit: Tea & cake?", "Zoë Li: Tea."]]
)
def test_a_voice_is_a_speaker(units_of, cues):
    text = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in cues)
    assert units_of(text, "a.vtt", speaker="Kit") == ["Tea & cake?"]


def test_rolling_captions_give_each_line_once(units_of):
    cues = [
        " \nso<00:00:01.1><c> we left</c>",
        "so we left\n ",
        "so we left\nand<00:00:02.1><c> ran home</c>",
    ]
    text = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in cues)
    assert units_of(text, "a.vtt") == ["so we left", "and ran home"]


def test_times_do_not_hide_an_older_encoding(units_of):
    said = [
        "Der alte Fährmann wohnte unten am Fluß.",
        "Er ging jeden Morgen vor das Haus.",
        "Eines Tages kam seine Schwester und fragte nach ihm.",
        "Sie müssen sich auch einmal ausruhen.",
        "Dann setzte er sich auf die Bank und wartete.",
    ]
    text = "".join(f"{n}\n00:01:10,200 --> 00:01:12,900\n{line}\n\n" for n, line in enumerate(said))
    assert units_of(text.encode("cp1252"), "a.srt") == said
