"""Annotation is known by its shape, text that only resembles it is left alone, and `strip` cuts the rest."""

import json
import zipfile
from dataclasses import replace

import pytest

from engine import UserError
from engine.corpus.files.documents import read_later
from engine.corpus.layout import trimming
from engine.corpus.reading import Reading
from engine.corpus.vocabulary import Vocabulary
from tests.support.texts import TALES, in_words, piped

LINES = [
    "The ferry left at dawn, and the gulls went with it.",
    "And the tide began to turn:",
    "And the town woke. And the nets were mended.",
    "At evening the ferry came home.",
]
POEMS = [
    "江上晚风轻，孤帆带月行。渔灯三两点，照见水边城。",
    "小院落花深，春寒入夜琴。故人书未到，独坐听山禽。",
    "野店临官道，斜阳照酒旗。行人归去尽，只有暮云知。",
]
TITLES = ["江行", "春夜寄友二首  其一", "野店，偶题"]
SEGMENTED = ["我们 坐 船 去 对岸 。", "今天 的 风 很 大 ， 船 晚 了 。", "大家 在 码头 等 。"]
TOKENISED = ["The ferry left at 1/2 speed .", "We waved , and it was gone ."]


def prefixed(prefix, lines=LINES):
    return "".join(prefix.format(n=n) + f"{line}\n" for n, line in enumerate(lines, 1))


def tagged(tag, lines):
    return "".join(" ".join(word + tag for word in line.split()) + "\n" for line in lines)


@pytest.mark.parametrize(
    "prefix",
    [
        "Sea 3:{n} ",
        "1 Harbour 12:1{n}\t",
        "Se3:{n} ",
        "[3:{n}] ",
        "[00:1{n}.30]",
        "[00:1{n}.30][01:1{n}.30]",
        "00:0{n}:15 - ",
        "[00:0{n}.000 --> 00:0{n}.900] ",
        "0:{n}5\n",
        "2024-05-0{n} ",
        "AB009S02W012{n} ",
        "000{n} ",
        "__label__sea __label__boat ",
    ],
)
def test_a_prefix_on_every_line_is_cut_and_each_line_is_a_sequence(workspace, prefix):
    text = piped(prefixed(prefix))
    assert workspace.units(text).texts == LINES
    assert workspace.dropped(text)[0].text == prefix.format(n=1).strip()
    assert prefix.format(n=2).strip() in "".join(workspace.units(text, raw=True, unit="line").texts)


def test_the_summary_shows_a_line_before_and_after(cli, write):
    path = write("[ti:Ferry]\n" + prefixed("[00:1{n}.30]"), "song.lrc")
    shown = " ".join(cli("corpus", path).out.split())
    assert f"Cut: 5 timestamps. Before: [00:11.30]{LINES[0]} After: {LINES[0]}" in shown
    assert cli("corpus", path, "--json").json["example"] == [f"[00:11.30]{LINES[0]}", LINES[0]]


@pytest.mark.parametrize("number", ["{chapter}:{verse} ", "  {verse} "])
def test_verses_may_be_wrapped_under_headings(sequences_of, number):
    verse = (
        "And the boat went out on that day with all who were in the town, and\nit came home again at night.\n"
    )
    text = "".join(
        f"Chapter {chapter}\n\n"
        + "".join(number.format(chapter=chapter, verse=n) + verse for n in range(1, 25))
        + "\n"
        for chapter in (1, 2, 3)
    )
    assert set(sequences_of(text)) == {
        "Chapter 1",
        "Chapter 2",
        "Chapter 3",
        verse.replace("\n", " ").strip(),
    }


@pytest.mark.parametrize(
    "layout", ["{title}:{poem}\n", "{title}::某甲::{poem}\n", "《{title:.2}》\n某甲\n{poem}\n\n"]
)
def test_poems_lose_their_titles(workspace, layout):
    text = piped(
        "".join(layout.format(title=title, poem=poem) for title, poem in zip(TITLES, POEMS, strict=True))
    )
    assert workspace.units(text).texts == POEMS
    assert workspace.read(text).summary.scheme.tokens == "char"


@pytest.mark.parametrize("heading", ["", "江行\n某甲\n"])
def test_a_poem_between_blank_lines_is_a_sequence(workspace, heading):
    poems = [poem.replace("。", "。\n").strip() for poem in POEMS]
    text = piped("\n\n".join(heading + poem for poem in poems))
    assert workspace.units(text).texts == poems
    assert not workspace.read(text).summary.scheme.is_running_text


CI = "烟水阔，一叶小舟轻。\n芦荻萧萧秋色老，夕阳斜照晚潮平。\n何处是归程。\n\n"
CI += "灯火远，隔岸两三声。\n独倚篷窗人未睡，满江明月伴孤星。"


def test_ci_has_no_metre_and_may_have_two_stanzas(sequences_of):
    assert sequences_of(f"望江南\n某甲\n{CI}\n\n" * 3) == [CI] * 3
    assert sequences_of((CI.replace("\n", "") + "\n") * 3) == [CI.replace("\n", "")] * 3


def test_a_poem_with_no_punctuation_is_no_heading(sequences_of):
    bare = "江上晚风轻\n孤帆带月行\n渔灯三两点\n照见水边城"
    read = "\n".join(
        sequences_of("".join(f"江行\n某甲\n{poem}\n\n" for poem in [*POEMS * 4, bare, *POEMS * 4]))
    )
    assert bare in read
    assert read.count("某甲") == 2


def test_a_title_may_have_a_comma_if_an_author_follows(sequences_of):
    titled = [f"{title}\n某甲\n{poem}" for title, poem in zip(TITLES, POEMS, strict=True)]
    assert sequences_of("\n\n".join(titled[:2] * 3 + titled)) == POEMS[:2] * 3 + POEMS


def test_short_chinese_lines_are_not_joined(sequences_of):
    reviews = ["等了两个小时才送到", "再也不买了", "菜是凉的，味道也不好。", "很好吃，下次还来。"] * 3
    assert sequences_of("\n".join(reviews)) == reviews
    longer = [f"菜是凉的。{'太咸，等了很久也没有到，' * count}再也不买了" for count in (1, 2, 3, 4, 6, 9)]
    assert sequences_of("\n".join(longer)) == longer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tagged("/nn", TOKENISED), TOKENISED),
        (tagged("_NOUN", TOKENISED), TOKENISED),
        (tagged("#NR", SEGMENTED), SEGMENTED),
        (tagged("(Na)", SEGMENTED), SEGMENTED),
        (tagged("|N", TOKENISED), TOKENISED),
        (prefixed("20240521-01-00{n}/m  ", tagged("/v", SEGMENTED).splitlines()), SEGMENTED),
        ("[渡船/n 公司/n]/nt 说/v 了/u 。/w\n", ["渡船 公司 说 了 。"]),
        ("[渡船/n 公司/n]nt 说/v 了/u 。/w\n", ["渡船 公司 说 了 。"]),
        ("\n".join(SEGMENTED), SEGMENTED),
        ("\n".join(SEGMENTED).replace(" ", "  "), SEGMENTED),
        ("\n".join(SEGMENTED).replace(" ", "/ "), SEGMENTED),
        ("江 上 晚 风 轻\n孤 帆 带 月 行\n", ["江 上 晚 风 轻", "孤 帆 带 月 行"]),
        ("船 は 港 を 出 た 。\n風 が とても 強い 。", ["船 は 港 を 出 た 。", "風 が とても 強い 。"]),
        ("เรือ|มา|ช้า\nวันนี้|ฝน|ตก\n", ["เรือ มา ช้า", "วันนี้ ฝน ตก"]),
        ("नाव देर से आई ।\nहम घर गए ।\nफिर बारिश हुई ।", ["नाव देर से आई ।", "हम घर गए ।", "फिर बारिश हुई ।"]),
        (tagged(" NN O\n", TOKENISED).replace("\n ", "\n"), TOKENISED),
        (
            "# text = We can't.\n1\tWe"
            + "\t_" * 8
            + "\n2-3\tcan't"
            + "\t_" * 8
            + "\n2\tca"
            + "\t_" * 8
            + "\n3\tn't"
            + "\t_" * 8
            + "\n\n",
            ["We ca n't"],
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_tagged_or_segmented_text_has_its_own_tokens(workspace, text, expected):
    assert workspace.units(piped(text)).texts == expected
    assert str(workspace.read(piped(text)).summary.scheme) == "space-separated tokens in lines"


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(POEMS).replace("，", " ").replace("。", " "),
        "人之初 性本善 性相近 习相远\n苟不教 性乃迁 教之道 贵以专\n",
        "เรือมาช้ามาก วันนี้ฝนตกหนัก เราจึงกลับบ้าน\n",
    ],
)
def test_spaces_between_clauses_are_no_segmentation(workspace, text):
    assert workspace.read(piped(text)).summary.scheme.tokens != "space"


def test_half_width_stops_end_chinese_sentences(sequences_of):
    sentences = ["今天的风很大.", "我们坐船过江,大家都很高兴!", "票价是3.5元吗?"]
    assert sequences_of("".join(sentences) * 40) == sentences * 40


def test_a_verse_may_begin_inside_a_line(sequences_of):
    text = prefixed("1:{n} ").replace("turn:\n", "turn: ") + "1:5 And so it was.\n1:6 Amen.\n"
    assert " ".join(sequences_of(text)) == " ".join([*LINES, "And so it was. Amen."])


def test_ruby_is_cut(sequences_of):
    text = "　朝《あさ》、｜渡し舟《わたしぶね》が出た。［＃「舟」に傍点］\n　風《かぜ》が強かった。\n"
    assert sequences_of(text + "底本：舟\n" + text * 20).count("風が強かった。") == 21
    assert sequences_of(text) == ["朝、渡し舟が出た。", "風が強かった。"]


def test_an_embedded_picture_is_cut(sequences_of):
    picture = f"![a boat](data:image/png;base64,{'iVBORw0K' * 500}=)"
    assert sequences_of(f"We saw a boat.\n\n{picture}\n\nIt was red.\n", "a.md") == [
        "We saw a boat.",
        "It was red.",
    ]


def test_the_tags_of_reviews_and_of_articles_are_cut(sequences_of):
    text = '<doc id="1" title="Ferry">\nWe left.<br /><br />It rained.\n</doc>\n'
    assert sequences_of(text) == ["We left.", "It rained."]


NOT_ANNOTATION = {
    "a text about HTML": "Write `<br />` for a new line, and <p> for a paragraph.",
    "prose": TALES[:5000],
    "a numbered list": prefixed("{n}. ", LINES * 10),
    "bare numbers": prefixed("{n} ", LINES * 10),
    "short lists": prefixed("{n} ") * 10,
    "an outline": prefixed("1.{n} "),
    "a play": "".join(f"{who}: {line}\n" for who in ("KIT", "IVO") for line in LINES),
    "a Chinese play": "小红:你去哪里了呢？\n小明:我一直在家里。\n" * 20,
    "a glossary": prefixed("term{n}: ", LINES * 10),
    "a Chinese glossary": prefixed("词{n}：", ["一种小船，用来过河。", "码头。"] * 20),
    "years": prefixed("19{n}0 "),
    "scores": "Quay 2:1 Town\nHill 0:3 Quay\nTown 1:1 Hill\n",
    "dates alone": prefixed("2024-05-0{n}", [""] * 9),
    "numbers alone": "10234 20417 39001\n48812 10234 77310\n",
    "paths": "usr/share etc/hosts home/kit\nvar/cache usr/local etc/fstab\n",
    "names in snake case": "long_hair blue_eyes red_coat\nshort_hair grey_eyes wet_boots\n",
    "titles of books": "他读了《江行》和《野店》。\n她读了《春夜》。\n",
    "verse with stops on every other line": "江上晚风轻\n孤帆带月行。\n渔灯三两点\n照见水边城。\n" * 3,
    "verse with some stops missing": "\n".join([*POEMS, POEMS[0][:-1], POEMS[1][:-1]]),
    "questions": "你叫什么名字\n我叫小明，今年十岁。\n你住在哪里\n我住在北京，离学校近。\n" * 2,
    "an opera": "丽娘：春色满园开，无人到此来。\n春香：小姐慢些走，苍苔湿绣鞋。\n" * 2,
    "Japanese": "朝\n舟が、港を、出た。風が、強く、吹いた。波が、高く、立った。\n" * 3,
    "stressed words": "これは《ひみつ》の話です。\nそれは《うそ》でした。\n",
    "padded numbers": prefixed("00{n} "),
    "dates as subjects": prefixed("2024-05-0{n} is a day. "),
    "a quiz": "Boats float T\nFish fly F\nTides turn T\nNets sing F\n\n" * 3,
    "a timetable": "Day one\nWe meet at the quay.\n10:00 Kit: the nets\nThen lunch.\nAnd a walk.\n",
}


@pytest.mark.parametrize("kind", NOT_ANNOTATION)
def test_what_only_resembles_annotation_is_kept(sequences_of, kind):
    text = NOT_ANNOTATION[kind]
    assert "".join("".join(sequences_of(text)).split()) == "".join(text.split())


def test_a_prefix_in_a_record_is_its_text(sequences_of):
    texts = prefixed("000{n} ").splitlines()
    assert sequences_of(json.dumps(texts), "a.json") == texts


def test_a_model_of_poems_knows_the_heading_of_a_single_one(workspace):
    model = workspace.train(piped("".join(f"江行\n某甲\n{poem}\n\n" for poem in POEMS)))
    assert model.evaluate(text=f"江行\n某甲\n{POEMS[0]}\n").tokens == len(POEMS[0]) + 1


def test_a_model_cuts_a_later_texts_annotation_and_says_so(workspace):
    model = workspace.train(piped(prefixed("Sea 3:{n} ")))
    later = model.evaluate(piped(prefixed("Sky 9:{n} ")))
    assert (later.unknown, later.tokens) == (0, model.evaluate(text="\n".join(LINES)).tokens)
    assert "Cut: 4 verse numbers." in in_words(later.notes)
    assert model.evaluate(text=f"Sky 9:1 {LINES[0]}").unknown == 0


@pytest.mark.parametrize(
    "text",
    [
        prefixed("Sea 3:{n} "),
        prefixed("[21:0{n}] <Kit> "),
        '<?xml version="1.0"?>\n<a>We left.</a>',
        "From: kit@example.org\nMessage-ID: 1\n\nWe left.",
        json.dumps([{"text": LINES[:2]}, {"text": LINES[2:]}]),
    ],
    ids=lambda text: text[:10],
)
def test_a_model_of_the_second_edition_reads_as_it_did(workspace, text):
    is_json = text.startswith("[{")
    as_it_was = workspace.read(piped(json.dumps(LINES) if is_json else text), raw=not is_json)
    scheme = replace(as_it_was.summary.scheme, raw=False, edition=2)
    codec = Vocabulary(as_it_was.vocabulary.tokens, scheme)
    read = codec.encode(read_later([piped(text)], Reading(), codec.selection, None).texts)
    assert read.ids.tolist() == as_it_was.train.tolist()


NOTED = "We left.{12} It rained. <<see Kit>>\n@ We came back.{3}\n"
PATTERNS = [r"\{\d+\}", " <<.*>>$|^@ "]


def test_strip_cuts_each_match_from_the_corpus_and_from_later_texts(workspace, write, cli):
    path = write(NOTED)
    flags = [word for pattern in PATTERNS for word in ("--strip", pattern)]
    assert cli("corpus", path, "--units", *flags).out == "We left.\nIt rained.\nWe came back.\n"
    assert cli("corpus", path, "--units", "--raw", *flags).out.count("{") == 0
    listed = cli("corpus", path, "--dropped", *flags).out
    assert "2 pieces matching \\{\\d+\\}:\n  {12}\n  {3}\n" in listed
    cli("train", path, "--name", "bare", *flags)
    assert workspace.load("bare").evaluate(text="It rained.{99}").tokens == 4


def test_fine_tuning_strips_what_the_base_model_did(workspace):
    workspace.train(piped(NOTED), name="base", model="lstm", steps=1, width=8, strip="Kit")
    tuned = workspace.train(piped("We saw Kit there."), from_="base", steps=1)
    assert "Kit" not in tuned.codec.tokens
    assert "there" in tuned.codec.tokens


def test_strip_says_if_nothing_matches(workspace):
    assert workspace.read(piped(NOTED), strip="zebra").summary.cuts == ["nothing matching zebra"]


@pytest.mark.parametrize("unmatched", ["piece", "dog"])
def test_strip_says_which_of_several_expressions_matches_nothing(workspace, unmatched):
    cuts = workspace.read(piped("The cat sat on the mat."), strip=["cat|dog", unmatched]).summary.cuts
    assert cuts == ["1 piece matching cat|dog", f"nothing matching {unmatched}"]


def test_strip_joins_no_records(sequences_of):
    assert sequences_of(json.dumps(["a (b c", "d e) f", "g (h) i"]), "a.json", strip=r" \([^)]*\)|^d ") == [
        "a (b c",
        "e) f",
        "g i",
    ]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("[a", "not a regular expression.*backslash"),
        ("((a{300}){300}){99}", "100,000 repeats"),
        ("(?s).", "no text left"),
    ],
)
def test_a_bad_strip_is_refused(sequences_of, pattern, cause):
    with pytest.raises(UserError, match=cause):
        sequences_of(NOTED, strip=pattern)


def test_strip_has_a_time_limit(sequences_of, monkeypatch):
    monkeypatch.setattr(trimming, "STRIP_SECONDS", 0)
    with pytest.raises(UserError, match=r"takes more than 0 seconds"):
        sequences_of("a" * 60 + "!", strip="^(a|aa)+$")


def test_a_shared_model_does_not_tell_what_was_stripped(workspace, cli, tmp_path):
    workspace.train(piped(NOTED), name="bare", strip="see Kit")
    ran = cli("export", "bare", tmp_path / "bare.zip")
    assert "strip nothing" in ran.out + ran.err
    with zipfile.ZipFile(tmp_path / "bare.zip") as package:
        assert not any(b"Kit" in package.read(name) for name in package.namelist())
