"""CSV, TSV, JSON and XML: a record is a sequence, and the column of text is found."""

import csv
import gzip
import io
import json

import pytest

from engine import UserError
from tests.support.documents import zipped
from tests.support.texts import in_words, piped

POSTS = [
    "The ferry was late, so we walked.",
    'Zoë said "turn left" and we did; it was wrong.',
    "Two things:\nbread | cheese",
    "Home by dark",
]
AUTHORS = ["Zoë", "Kit", "Zoë", "Kit"]
ROWS = [
    [n, f"2024-05-0{n}", who, post, n * 1.5]
    for n, (who, post) in enumerate(zip(AUTHORS, POSTS, strict=True), 1)
]
HEADER = ["id", "date", "author", "text", "score"]
PAIRS = [["question", "answer"], *([f"Where is boat {n} kept?", f"It is in shed {n} now."] for n in "ABC")]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SAVED = {
    **{f"separator {mark!r}": table([HEADER, *ROWS], delimiter=mark) for mark in ",;\t|"},
    "all in quotes": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "escaped quotes": table([HEADER, *ROWS], doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "no header": table(ROWS),
    "other names": table([["No", "When", "Who", "Remarks", "Points"], *ROWS]),
    "a title": table([["Our walks", "", "", "", ""], [], ["Saved in May"], HEADER, *ROWS]),
    "Excel's hint": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "an index from pandas": table([["", "text"], *enumerate(POSTS)]),
    "one column": table([["text"], *zip(POSTS)]),
    "empty and short rows": table([HEADER, *ROWS[:2], [""] * 5, [9, "2024-06-01"], *ROWS[2:]]),
    "two files joined": table([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "UTF-16": table([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "gzip": gzip.compress(table([HEADER, *ROWS]).encode("utf-8-sig")),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_its_text_however_it_was_saved(sequences_of, way):
    assert sequences_of(SAVED[way], "posts.csv") == POSTS


@pytest.mark.parametrize("way", ["separator ','", "separator '\\t'", "no header"])
def test_a_table_with_no_name_is_recognised(workspace, way):
    assert workspace.units(piped(SAVED[way])).texts == POSTS


@pytest.mark.parametrize(
    "text",
    [
        "The wind is up, the sky is grey\nThe road is long, the end is near\nWe cannot go, we cannot stay\n",
        "60,62,64\n62,64,65\n64,65,67\n65,67,69\n",
        "| boat | shed |\n| --- | --- |\n| the red one | left |\n| the blue one | right |\n",
        '["Enter" KING]\nWho is there?\n',
    ],
)
def test_plain_text_does_not_pass_for_a_table(workspace, text):
    assert workspace.read(piped(text)).summary.format == "text"


def test_a_quote_is_only_a_character_in_a_plain_tsv_file(sequences_of):
    lines = ['"Wait, she said', "and we waited there", 'until "noon" came']
    assert (
        sequences_of("id\ttext\n" + "".join(f"{n}\t{line}\n" for n, line in enumerate(lines)), "a.tsv")
        == lines
    )


@pytest.mark.parametrize("mark", ",\t")
def test_stray_quotes_swallow_no_rows(sequences_of, mark):
    texts = (
        ['"Wait for me', "we waited there", 'until noon came"']
        if mark == "\t"
        else ['"Wait for me', "we waited"]
    )
    rows = [f"{n}{mark}{text}" for n, text in enumerate([*texts, '"then we left"'])]
    assert sequences_of("\n".join([f"id{mark}text", *rows]), "a.csv") == [*texts, "then we left"]


def test_a_separator_inside_every_row_does_not_win(sequences_of):
    assert (
        sequences_of("".join(f"{n},boat {n} is in the shed,red|old\n" for n in range(5)), "a.csv")[0]
        == "boat 0 is in the shed"
    )


def test_a_separator_inside_quotes_does_not_win(sequences_of):
    rows = [[n, f"Room {n} was small; the bed was hard and the walls were thin."] for n in range(5)]
    assert sequences_of(table(rows, quoting=csv.QUOTE_ALL), "a.csv") == [row[1] for row in rows]


@pytest.mark.parametrize("labels", [["spam", "ham"], ["spam", "spam"]])
def test_a_column_of_labels_gives_a_table_away(sequences_of, labels):
    text = "".join(f"{label}\tboat {n} is late again\n" for n, label in enumerate(labels * 6))
    assert sequences_of(text)[0] == "boat 0 is late again"


def test_a_list_in_a_cell_is_its_lines(sequences_of):
    assert sequences_of(table([["text"], [json.dumps(["Mix it all.", "Bake “well”."])]]), "a.csv") == [
        "Mix it all.\nBake “well”."
    ]
    assert sequences_of(table([["text"], [str(["Mix it.", "Don't stir."])]]), "a.csv") == [
        "Mix it.\nDon't stir."
    ]


def test_a_chat_about_html_keeps_it(sequences_of):
    turns = [{"role": "user", "content": "What is <br> for?"}, {"role": "assistant", "content": "A break."}]
    assert sequences_of(json.dumps(turns), "a.json")[0] == "What is <br> for?"


def test_of_an_export_only_the_messages_are_read(workspace, write):
    write(json.dumps([{"ID": 1, "Contents": post} for post in POSTS]), "export/messages.json")
    write(json.dumps([{"browser": f"A browser of kind {n}"} for n in range(50)]), "export/activity.json")
    units = workspace.units("export")
    assert units.texts == POSTS
    assert "Skipped: activity.json" in in_words(units.remarks)
    assert "file" in [each.kind for each in workspace.dropped("export")]


def test_a_comma_with_no_quotes_around_it_stays_in_the_text(sequences_of):
    text = "id,text,likes\n1,we walked home,3\n2,late, wet, and cold,4\n3,then we ate,5\n"
    assert sequences_of(text, "a.csv") == ["we walked home", "late, wet, and cold", "then we ate"]


def test_reviews_lose_their_html(sequences_of):
    rows = [
        ["review", "stars"],
        ["Good boots.<br />They <b>never</b> leak &amp; fit.", 5],
        ["3 < 4 stars", 3],
    ]
    assert sequences_of(table(rows), "a.csv") == ["Good boots.\nThey never leak & fit.", "3 < 4 stars"]


def test_a_column_of_names_is_read_by_character(workspace, write):
    path = write("name,sex,count\nMara,F,70\nIvo,M,26\nTess,F,20\n", "names.csv")
    assert str(workspace.read(path).summary.scheme) == "characters in records"
    assert workspace.units(path).texts == ["Mara", "Ivo", "Tess"]
    assert workspace.read(path).summary.speakers == []


def test_what_was_taken_and_left_is_told(workspace, write):
    summary = workspace.read(write(SAVED["empty and short rows"], "posts.csv")).summary
    assert summary.format == "csv"
    assert in_words(summary.remarks[:2]) == (
        "Taken: 4 records of the column text, by Zoë, Kit. "
        "Left out: the columns id, date, author, score; 1 record with no text."
    )


def test_an_unclear_column_is_asked_for(sequences_of):
    with pytest.raises(UserError, match=r"unclear which column.*question, answer.*--column"):
        sequences_of(table(PAIRS), "a.csv")
    for column in ("answer", "Answer", "2"):
        assert sequences_of(table(PAIRS), "a.csv", column=column) == [row[1] for row in PAIRS[1:]]


def test_a_speaker_is_kept_alone(sequences_of):
    assert sequences_of(table([HEADER, *ROWS]), "a.csv", speaker="zoë") == POSTS[::2]
    assert sequences_of(table(ROWS), "a.csv", speaker="Kit") == POSTS[1::2]


def test_raw_reads_a_table_as_plain_text(sequences_of):
    assert sequences_of(table([HEADER, *ROWS]), "a.csv", raw=True, unit="line")[0] == ",".join(HEADER)


def test_records_can_be_cut_into_other_sequences(sequences_of):
    rows = [["text"], ["We left. It rained"], ["we came back."]]
    assert sequences_of(table(rows), "a.csv", unit="sentence") == ["We left.", "It rained", "we came back."]


TELEGRAM = {
    "name": "Walkers",
    "type": "private_group",
    "messages": [
        {"id": 1, "type": "service", "actor": "Kit", "action": "create_group", "text": ""},
        {
            "id": 2,
            "type": "message",
            "from": "Zoë",
            "text": ["The ferry was ", {"type": "bold", "text": "late"}, ", so we walked."],
            "text_entities": [
                {"type": "plain", "text": "The ferry was late, so we walked, and more besides"}
            ],
        },
        *({"id": 3, "type": "message", "from": who, "text": post} for _, _, who, post, _ in ROWS[1:]),
        {"id": 9, "type": "message", "from": "Kit", "photo": "photos/1.jpg", "text": ""},
    ],
}
DISCORD = {
    "guild": {"name": "Walkers"},
    "messages": [
        {"type": "ChannelPinnedMessage", "content": "Pinned a message.", "author": {"name": "kit_9"}},
        *(
            {"type": "Default", "content": post, "author": {"name": "u", "nickname": who}, "embeds": []}
            for _, _, who, post, _ in ROWS
        ),
    ],
}
TURNS = [{"role": who, "content": post} for _, _, who, post, _ in ROWS]
IN_PARTS = [turn | {"content": [{"type": "text", "text": turn["content"]}]} for turn in TURNS]


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def as_messenger(text):
    return text.encode().decode("latin-1")


CHATS = {
    "Telegram": json.dumps(TELEGRAM, indent=1),
    "Discord": json.dumps(DISCORD, ensure_ascii=False),
    "Messenger": json.dumps(
        [
            {"sender_name": as_messenger(who), "timestamp_ms": 1, "content": as_messenger(post)}
            for _, _, who, post, _ in ROWS
        ]
    ),
    "flat lines": lines(*(dict(zip(HEADER, row, strict=True)) for row in ROWS)),
    "nested messages": lines({"id": "a1", "messages": TURNS[:2]}, {"id": "a2", "messages": TURNS[2:]}),
    "content in parts": lines({"messages": IN_PARTS}),
    "conversations": json.dumps([{"conversations": [{"from": row[2], "value": row[3]} for row in ROWS]}]),
}


@pytest.mark.parametrize("name", ["chat.json", "export.txt"])
@pytest.mark.parametrize("kind", CHATS)
def test_a_chat_in_json_gives_its_messages(sequences_of, kind, name):
    assert sequences_of(CHATS[kind], name) == POSTS
    assert sequences_of(CHATS[kind], name, speaker="Zoë") == POSTS[::2]


@pytest.mark.parametrize(
    "value",
    [POSTS, {"text": POSTS}, {"id": {"0": 1}, "text": {str(n): post for n, post in enumerate(POSTS)}}],
)
def test_json_with_no_objects_for_records(sequences_of, value):
    assert sequences_of(json.dumps(value), "a.json") == POSTS


@pytest.mark.parametrize("kind", ["Call", "service", "channel_join"])
def test_one_apps_notices_are_not_looked_for_in_other_records(sequences_of, kind):
    records = [{"type": kind, "subtype": kind, "action": "ring", "text": post} for post in POSTS]
    assert sequences_of(json.dumps(records), "a.json") == POSTS


def test_messengers_own_words_are_left_out_and_listed(workspace, write):
    notices = [
        {"content": "Liked a message"},
        {"content": as_messenger("Reacted 😂 to your message ")},
        {"content": "Kit sent an attachment."},
        {"content": "The call ended.", "call_duration": 9},
        {"content": "Kit unsent a message", "is_unsent": True},
    ]
    messages = [{"sender_name": "Kit", "timestamp_ms": 1} | each for each in [*notices, {"content": "Hi"}]]
    path = write(json.dumps({"messages": messages}), "a.json")
    assert workspace.units(path).texts == ["Hi"]
    assert sum("notice" in each.kind for each in workspace.dropped(path)) == len(notices)


def test_any_of_metas_exports_is_unescaped(sequences_of):
    posts = ["It’s a café 😂", "Några hål"]
    assert (
        sequences_of(json.dumps([{"data": [{"post": as_messenger(post)}]} for post in posts]), "a.json")
        == posts
    )


def test_an_archive_has_one_column(sequences_of):
    bot = {
        "ts": "1",
        "text": "",
        "attachments": [{"fallback": "The build has passed all of its checks. " * 3}],
    }
    days = {
        "day1.json": json.dumps([{"ts": "1", "text": post} for post in POSTS]),
        "day2.json": json.dumps(
            [bot, {"ts": "2", "text": "Good"}, {"ts": "3", "subtype": "channel_join", "text": "Hi"}]
        ),
        "day3.json": json.dumps([bot | {"attachments": [{"text": "A long report. " * 20}]}]),
    }
    assert sequences_of(zipped(days), "a.zip") == [*POSTS, "Good"]


POEMS = [
    ["江上晚风轻，孤帆带月行。", "渔灯三两点，照见水边城。"],
    ["小院落花深，春寒入夜琴。", "故人书未到，独坐听山禽。"],
]


@pytest.mark.parametrize(
    "dump",
    [
        json.dumps,
        lambda poems: lines(*poems),
        lambda poems: json.dumps({"content": [{"type": "五言", "content": poems}]}),
    ],
)
def test_a_list_of_strings_in_a_record_is_one_text(workspace, write, dump):
    path = write(
        dump([{"author": "某", "notes": ["一条很长很长的注释"], "paragraphs": poem} for poem in POEMS]),
        "a.json",
    )
    assert workspace.units(path).texts == ["\n".join(poem) for poem in POEMS]
    summary = workspace.read(path).summary
    assert summary.scheme.tokens == "char"
    assert summary.example[1] == "\n".join(POEMS[0])


def test_a_notebook_gives_its_cells(sequences_of):
    printed = [{"output_type": "stream", "text": ["the loss is very low now\n"] * 9}]
    cells = [{"source": ["We count\n", "pairs."]}, {"source": "print('<b>')", "outputs": printed}]
    assert sequences_of(json.dumps({"cells": cells, "nbformat": 4}), "a.ipynb") == [
        "We count\npairs.",
        "print('<b>')",
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [["Good morning all", "pos"], ["What a wet day", "neg"], ["It may clear up", "neu"]],
        [["今天的天气真不错", "好"], ["这家店的面太咸了", "差"], ["明天我们再来一次", "中"]],
    ],
)
def test_a_first_row_like_the_others_is_no_header(workspace, write, sequences_of, rows):
    assert sequences_of(table(rows), "a.csv") == [row[0] for row in rows]
    path = write(table([["Note", "Mood"], *rows]), "b.csv")
    assert workspace.units(path).texts == [row[0] for row in rows]
    assert workspace.dropped(path)[-1] == ("row taken for the header", "Note,Mood", 1)
    assert sequences_of(table(rows), "a.csv", column=rows[0][0]) == [row[0] for row in rows[1:]]


def test_wechats_pictures_and_notices_are_no_messages(sequences_of):
    rows = [[1, "走吧"], [3, '<msg><img length="20" /></msg>'], [1.0, "<好的>"]]
    assert sequences_of(table([["Type", "StrContent"], *rows, [10000, "你已添加了小乙"]]), "a.csv") == [
        "走吧",
        "<好的>",
    ]
    assert sequences_of(table([["kind", "msg"], *rows]), "a.csv") == ["走吧", "<好的>"]


def test_xml_is_a_table_of_its_elements(sequences_of):
    posts = '<post id="1" author="Kit"><text>We <b>ran</b> &amp; hid.</text></post>'
    posts += "<post><author>Ivo</author><text>So did we.</text></post>"
    for text in (f'<?xml version="1.0"?>\n<posts>{posts}</posts>', f"<posts>{posts}</posts>\n"):
        assert sequences_of(text, "a.xml") == ["We ran & hid.", "So did we."]
        assert sequences_of(text, "a.xml", speaker="Ivo") == ["So did we."]
    with pytest.raises(UserError, match=r"not sound XML.*--raw"):
        sequences_of(f'<?xml version="1.0"?><posts>{posts}', "a.xml")


def test_a_nested_column_is_chosen_by_its_last_name(sequences_of):
    assert sequences_of(CHATS["nested messages"], "a.jsonl", column="role") == AUTHORS


def test_escapes_cannot_fake_an_end_token_or_break_the_text(sequences_of):
    assert sequences_of('["one\\u0000 two \\ud83d e\\u0301", "a\\r\\nb c d"]', "a.json") == [
        "one two ? é",
        "a\nb c d",
    ]


def test_json_lines_that_are_cut_short_lose_only_their_last_line(workspace, write):
    units = workspace.units(write(CHATS["flat lines"][:-20], "a.jsonl"))
    assert units.texts == POSTS[:-1]
    assert "not JSON in a.jsonl, at line 4" in in_words(units.remarks)
    assert "Home" in workspace.dropped("a.jsonl")[-1].text


@pytest.mark.parametrize(
    ("name", "content", "reading", "cause"),
    [
        (
            "a.csv",
            'id,text\n1,fine\n2,"never closed, it\nruns on\nand on\nand on\n',
            {},
            "line 3 do not close",
        ),
        ("a.csv", "x,y\n1,2\n3,4\n", {}, "no column of words"),
        ("a.csv", table([HEADER[:3], *(row[:3] for row in ROWS)]), {}, "no column of words"),
        ("a.csv", table([HEADER, *ROWS]), {"column": "body"}, "no column called body. Its columns are text"),
        ("a.csv", table([HEADER, *ROWS]), {"speaker": "Al"}, "nothing by Al. Its speakers are Zoë, Kit"),
        ("a.csv", table([["text"], ["we left"]]), {"speaker": "Al"}, "does not say who wrote what"),
        ("a.csv", "text,notes\nwe left,\n", {"column": "notes"}, "column notes of a.csv is empty"),
        ("a.txt", "We left early.", {"column": "text"}, "is no table"),
        ("a.json", CHATS["Telegram"][:300], {}, "not sound JSON: at line"),
        ("a.jsonl", (CHATS["flat lines"] * 3 + "{oops\n") * 101, {}, "not sound JSON: at line 13"),
        ("a.json", "[1, 2]", {}, "no text in it"),
        ("a.json", "[" * 100_000, {}, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(sequences_of, name, content, reading, cause):
    with pytest.raises(UserError, match=cause):
        sequences_of(content, name, **reading)


def test_a_model_reads_a_later_table_by_the_same_column(workspace, write, cli):
    path = write(table(PAIRS), "pairs.csv")
    model = workspace.train(path, name="answers", column="answer", valid=path)
    assert model.evaluate(path).unknown == 0
    assert model.evaluate(path).tokens == model.manifest.corpus.valid_tokens == 3 * 8
    assert cli("eval", "answers", path, "--column", "question", "--json").json["tokens"] == 3 * 7
    assert cli("compare", "answers", "--text", path, "--samples", 2, "--json").json["tokens"] == 3 * 8
    assert model.evaluate(write(table([["text"], ["It is"]]), "other.csv")).tokens == 3
    assert model.evaluate(write("It is\nin shed\n")).tokens == 6
