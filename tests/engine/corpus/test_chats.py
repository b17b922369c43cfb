"""Chats that are saved as text, mail, and subtitles."""

from email.message import EmailMessage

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
def test_a_whatsapp_message_is_a_sequence(sequences_of, stamp):
    assert sequences_of(chat(stamp)) == SAID
    assert sequences_of(chat(stamp), speaker="Kit") == SAID[::2]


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
def test_a_caption_is_kept(sequences_of, line):
    assert sequences_of(chat(STAMP, line))[-1] == "look at this"


@pytest.mark.parametrize(
    "message",
    [
        "<sigh>",
        "<so very tired>",
        "<immediately, please>",
        "[Photo]",
        "try example.com (really cheap)",
        "it is map.pdf (new one)\nread it",
    ],
)
def test_what_a_person_typed_is_not_taken_for_a_notice(sequences_of, message):
    assert sequences_of(chat(STAMP, f'Ivo "Captain" Berg: {message}'))[-1] == message


def test_a_diary_is_no_chat(workspace, write):
    entries = ["sent a WhatsApp", "Note: buy oil", "went to the quay", "more rain", "stayed in"]
    assert workspace.read(write("".join(f"{STAMP}{entry}\n" for entry in entries))).summary.format == "text"


@pytest.mark.parametrize("name", ["Kit de la Mare", 'Ivo "Captain', "+44 7700 900123"])
def test_any_name_is_a_persons(workspace, write, name):
    path = write(chat(STAMP, f"{name}: late again", f"{name}: here now"))
    assert workspace.units(path, speaker=name).texts == ["late again", "here now"]


def test_a_message_that_is_pasted_in_another_stays_in_it(sequences_of):
    pasted = "look\n[21/05, 20:01] Ivo: no ferry"
    assert sequences_of(chat(STAMP, f"Kit: {pasted}")) == [*SAID, pasted]


def test_a_diary_keeps_every_entry(sequences_of):
    entries = ["Morning: I rowed out.\nIt was cold.", "Work: nets all day.", "Nothing much, so I slept."]
    assert sequences_of("".join(f"{STAMP}{entry}\n" for entry in entries)) == entries
    longer = sequences_of("".join(f"{STAMP}{entry}\n" for entry in entries * 9))
    assert longer.count(entries[2]) == 9


HEADERS = {
    "QQ": "2024-05-21 21:05:33 {who}(100{number}0)\n{text}\n\n",
    "IRC": "[21:05] <{who}> {text}\n",
    "a log": "2024-05-21T21:05:33 {who}: {text}\n",
    "LINE": "21:05\t{who}\t{text}\n",
    "KakaoTalk": "[{who}] [오후 9:05] {text}\n",
    "Telegram": "{who}, [21.05.2024 21:05]\n{text}\n\n",
    "Discord": "[21/05/2024 9:05 PM] {who}\n{text}\n\n",
    "WeChat": "{who} 2024/5/21 21:05\n{text}\n\n",
    "WeChat, copied": "{who}\n2024年05月21日 21:05\n{text}\n\n",
    "QQ, copied": "{who}: 05-21 21:05:33\n{text}\n\n",
    "Zoom": "21:05:33 From {who} to Everyone:\n{text}\n",
    "Slack, copied": "{who}\n  9:05 PM\n{text}\n",
    "a meeting": "{who}(00:21:05): {text}\n",
    "a transcript": "{who}  0:35\n{text}\n\n",
}


@pytest.mark.parametrize("app", HEADERS)
def test_a_header_gives_each_message_its_speaker(workspace, write, app):
    messages = [(who.split()[0], text) for who, text in [*MESSAGES, ("Kit", "[Sticker]"), *MESSAGES]]
    entries = [HEADERS[app].format(who=who, number=ord(who[0]), text=text) for who, text in messages]
    path = write("Chat with Zoë\n\n" + "".join(entries))
    assert workspace.units(path).texts == SAID * 2
    assert workspace.units(path, speaker="Kit").texts == SAID[::2] * 2
    assert [each.text for each in workspace.dropped(path)[1:]] == ["Chat with Zoë", entries[3].strip()]
    assert workspace.read(path).summary.example == (entries[0].strip(), SAID[0])
    assert "Zoë" in "".join(workspace.units(path, raw=True).texts)


def test_line_names_each_day_and_quotes_a_message_of_two_lines(sequences_of):
    day = '\n2024/05/21(Tue)\n21:05\tKit\t"one\ntwo"\n21:06\tZoë\tsee you on\n21:07\tKit left the group\n'
    assert sequences_of("[LINE] Chat\n" + day * 2) == ["one\ntwo", "see you on"] * 2


@pytest.mark.parametrize(
    ("app", "text"), [("QQ", "note this\n2024-05-22 14:00 the exam\nbe there"), ("WeChat", "I think 14:30")]
)
def test_a_time_in_a_message_is_no_header(sequences_of, app, text):
    messages = [("Kit", "when?"), ("Ivo", text), *[("Kit", "ok"), ("Ivo", "good")] * 2]
    entries = [HEADERS[app].format(who=who, number=ord(who[0]), text=text) for who, text in messages]
    assert sequences_of("".join(entries)) == [text for _, text in messages]


def test_a_timetable_keeps_its_labels(sequences_of):
    events = ["Lecture: counting pairs", "Lab: the first model"] * 3
    assert sequences_of("".join(f"1{n}:00 {event}\n" for n, event in enumerate(events))) == events


def test_whatsapp_is_known_in_any_language(sequences_of):
    entries = ["Du hast die Gruppe erstellt", "Kit: <Bild fehlt>", "Zoë Li: <Bild fehlt>"]
    assert sequences_of(chat(STAMP, *entries)) == SAID
    assert sequences_of(chat(STAMP, entries[0], "Kit: <Medien ausgeschlossen>")) == SAID


def test_a_group_in_which_each_speaks_once_is_a_chat(sequences_of):
    entries = ["Kit created the group", "Kit added you", "Kit: hi", "Ivo: hey", "Tess: hello", "Al: yo"]
    assert sequences_of("".join(f"{STAMP}{entry}\n" for entry in entries)) == ["hi", "hey", "hello", "yo"]


def test_a_letter_is_no_mail(sequences_of):
    assert "Subject: news" in sequences_of(
        "From: Kit <kit@example.org>\nSubject: news\n\nWe left. It rained.\n"
    )


def test_a_sentence_above_a_chat_is_kept(sequences_of):
    text = "We had this talk in May.\n\n" + "[21:05] <Kit> late\n[21:06] <Ivo> again\n" * 2
    assert sequences_of(text) == ["We had this talk in May.", *["late", "again"] * 2]


def mail(sender, text, **encoding):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, "The ferry"
    message.set_content(text, **encoding)
    message.add_attachment("not a message", filename="list.txt")
    return b"From someone Tue May 21 21:05:33 2024\n" + bytes(message) + b"\n"


def test_a_mailbox_gives_what_each_sender_wrote(workspace, write):
    reply = "So am I.\n\nOn Tuesday, Zoë wrote:\n> I am at the café.\n"
    path = write(
        mail("Zoë Li <zoe@example.org>", "I am at the café.", cte="base64").replace(b"base64", b"base64 ")
        + mail("kit@example.org", reply, cte="quoted-printable")
        + mail("kit@example.org", "Я на пароме.", charset="koi8-r", cte="8bit")
        + mail("kit@example.org", "<p>See <b>you</b> there.</p>", subtype="html")
    )
    assert workspace.units(path).texts == ["I am at the café.", "So am I.", "Я на пароме.", "See you there."]
    assert workspace.units(path, speaker="Zoë Li").texts == ["I am at the café."]
    assert workspace.dropped(path)[-1].text == "On Tuesday, Zoë wrote:\n> I am at the café."
    assert "Subject" in "".join(workspace.units(path, raw=True, encoding="latin-1").texts)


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
    [
        (SRT, "a.srt"),
        (SRT, "a.txt"),
        (SRT.replace("\n\n", "\n"), "a.srt"),
        (SRT.replace("\n00:", "\t\n\n00:"), "a.srt"),
        (SRT[2:] + "8\n", "a.srt"),
        (VTT, "a.vtt"),
        (VTT, "a.txt"),
    ],
    ids=[
        "srt",
        "unnamed srt",
        "no blank lines",
        "more blank lines",
        "cut at both ends",
        "vtt",
        "unnamed vtt",
    ],
)
def test_subtitles_give_the_speech(sequences_of, content, name):
    assert sequences_of(content, name) == SPEECH


@pytest.mark.parametrize(
    "cues", [["<v Kit>Tea &amp; cake?</v>", "<v Zoë>Just tea.</v>"], ["Kit: Tea & cake?", "Zoë Li: Tea."]]
)
def test_a_voice_is_a_speaker(sequences_of, cues):
    text = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in cues)
    assert sequences_of(text, "a.vtt", speaker="Kit") == ["Tea & cake?"]


def test_rolling_captions_give_each_line_once(sequences_of):
    cues = [
        " \nso<00:00:01.1><c> we left</c>",
        "so we left\n ",
        "so we left\nand<00:00:02.1><c> ran home</c>",
    ]
    text = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in cues)
    assert sequences_of(text, "a.vtt") == ["so we left", "and ran home"]


def srt(*cues):
    return "".join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for n, cue in enumerate(cues, 1))


def test_rolling_captions_need_no_times_for_their_words(sequences_of):
    cues = ["\nso we left", "so we left\n ", "so we left\nand ran", "and ran\n ", "and ran\nand ran"]
    assert sequences_of(srt(*cues), "a.srt") == ["so we left", "and ran", "and ran"]
    assert sequences_of(srt("No!", "No!", "No!"), "a.srt") == ["No!"] * 3


def test_a_last_line_may_be_a_number(sequences_of):
    assert sequences_of(srt("It was\n1912", "7", "Take bus\n42"), "a.srt") == [
        "It was 1912",
        "7",
        "Take bus 42",
    ]


@pytest.mark.parametrize(
    ("cue", "speech", "speakers"),
    [
        ("<v Kit>Tea?</v> <v.loud Jo &amp; Al>Yes.</v>", ["Tea?", "Yes."], ["Kit", "Jo & Al"]),
        ("<ruby>港<rt>みなと</rt></ruby>へ行く。", ["港へ行く。"], []),
        ("<c.a>&lrm;- Tea?</c>\n<c.a>&lrm;(sighs)</c>", ["Tea?"], []),
        ("<Tom Sawyer> is <I>good</I>.", ["<Tom Sawyer> is good."], []),
        ("- ...\n- Use x[i].", ["Use x[i]."], []),
        ("so<00:00:01.100><c> we</c><00:00:01.500><c> left</c>", ["so we left"], []),
    ],
)
def test_webvtt_is_read_as_its_standard_says(workspace, write, cue, speech, speakers):
    path = write(f"WEBVTT\n\n00:01.000\t-->\t00:02.000\n{cue}\n", "a.vtt")
    assert workspace.units(path).texts == speech
    assert workspace.read(path).summary.speakers == speakers


ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Dialogue: 0,0:00:03.00,0:00:04.00,Default,Ivo,0,0,0,,Not yet, and 1 < 2.
Dialogue: 0,0:00:01.00,0:00:02.00,Default,Kit,0,0,0,,{\i1}Is the ferry\Nin?
Dialogue: 1,0:00:01.00,0:00:02.00,Default,Kit,0,0,0,,{\blur2}Is the ferry\Nin?
Comment: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9
"""


@pytest.mark.parametrize("name", ["a.ass", "a.txt"])
def test_ass_gives_its_dialogue_in_order(sequences_of, name):
    assert sequences_of(ASS, name) == ["Is the ferry in?", "Not yet, and 1 < 2."]
    assert sequences_of(ASS, name, speaker="Kit") == ["Is the ferry in?"]
    with pytest.raises(UserError, match=r"not sound ASS.*--raw"):
        sequences_of(ASS.replace("0:00:03.00", "soon"), name)


def test_sami_is_no_list_of_molecules(sequences_of):
    page = "<SAMI><BODY><SYNC Start=0><P>Is it in?<SYNC Start=900><P>Not yet.</BODY></SAMI>"
    assert sequences_of(page, "a.smi") == ["Is it in?", "Not yet."]
    with pytest.raises(UserError, match="not sound SAMI"):
        sequences_of(page.replace(" Start=0", ""), "a.smi")


def test_times_do_not_hide_an_older_encoding(sequences_of):
    said = [
        "Der alte Fährmann wohnte unten am Fluß.",
        "Er ging jeden Morgen vor das Haus.",
        "Eines Tages kam seine Schwester und fragte nach ihm.",
        "Sie müssen sich auch einmal ausruhen.",
        "Dann setzte er sich auf die Bank und wartete.",
    ]
    text = "".join(f"{n}\n00:01:10,200 --> 00:01:12,900\n{line}\n\n" for n, line in enumerate(said))
    assert sequences_of(text.encode("cp1252"), "a.srt") == said
