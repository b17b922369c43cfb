"""The sequences of posts, songs, recipes, molecules, tunes and lines with markers, and of each language."""

import pytest

from engine import UserError
from tests.support.texts import in_words, piped

POSTS = [
    "The ferry is off again because of the wind. Take the bus from the square, and leave early today #ferry",
    "Thanks to everyone who came to clean the beach on Sunday. We filled forty bags, and @kit_9 led us well",
    "Has anyone seen a grey cat near the harbour wall? She is shy, but loves fish https://example.org/cat",
    "The choir needs two more basses for the spring concert. No reading of music needed, just come #choir",
    "New boots, first outing, and straight into the deepest puddle in town. At least they held up ok #rain",
]
UNTAGGED = [
    "ferry off again. no idea why, and the office is shut until nine so there is nobody to ask at all",
    "forty bags of litter before lunch! my back hurts.",
    "grey cat seen by the wall. she ran off when I came near",
    "Who knew that choirs were such hard work? I only went along for my sister, and now I have a solo.",
    "boots held up",
    "Rain. Rain again. More rain after that, and then some wind!",
    "off to bed now, and I mean it this time around",
    "The kettle has died. It was older than I am!",
    "bought a new one, which sings. the cat does not care for it at all",
    "That is all the news.",
    "Good night, quay.",
]
STANZAS = [
    "i took the ferry out at dawn\nwhere had all the gulls gone?\nthe water lay as flat as tin",
    "and oh the tide comes in\nand oh the tide goes out. again\nand i am on the quay",
    "i took the ferry home at night\nwhy was there no harbour light?\nthe water rose up to my chin",
]
TUNES = [f"X:{n}\nT:Quay Reel {n}\nM:4/4\nK:D\n|:DFAF GBAG|F(ED)F E2A,2:|" for n in (1, 2, 3)]
MOLECULES = ["CC(C)CO", "NC(=O)N", "OC(=O)c1ccccc1", "CC(N)C(=O)O", "C(Cl)Cl"]


def recipe(name, between):
    parts = [
        name,
        "Ingredients\n2 cups flour\n1/2 tsp salt\n3 eggs",
        f"Method\nMix it all well.\nBake the {name} for an hour.",
    ]
    return between.join(parts)


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("posts", [POSTS, UNTAGGED], ids=["tagged", "untagged"])
def test_a_post_is_a_sequence(sequences_of, posts, between):
    assert sequences_of(between.join(posts)) == posts


def test_lyrics_in_lower_case_keep_their_stanzas(sequences_of):
    assert sequences_of("\n\n".join(STANZAS)) == STANZAS


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_recipe_is_a_sequence(sequences_of, between):
    recipes = [recipe(name, between) for name in ("Loaf", "Flat cake", "Rolls")]
    assert sequences_of("\n\n".join(recipes)) == recipes


def test_recipes_need_no_blank_line_between_them_and_may_be_wrapped(sequences_of):
    recipes = [
        recipe(name, "\n") + "\nLeave it for\n20 minutes or until\nit is cool all through."
        for name in ("Loaf", "Bun", "Roll")
    ]
    assert sequences_of("\n".join(recipes)) == recipes


def test_headlines_with_numbers_are_no_recipe(sequences_of):
    headlines = [
        f"{n} Things About Boats" if n % 5 < 2 else f"Why boat {n} was late again." for n in range(30, 90)
    ]
    assert sequences_of("\n".join(reversed(headlines))) == headlines[::-1]


def test_code_with_long_comments_is_neither_prose_nor_verse(workspace):
    comment = "    Finds the boat that is the next to leave, and\n    then gives its name. It may be late.\n"
    code = "".join(f'def boat_{n}():\n    """\n{comment}    """\n    pass\n\n' for n in range(9))
    assert workspace.read(piped(code)).summary.scheme.layout not in ("prose", "verse")


def test_numbered_verses_are_no_recipe(workspace):
    verses = [
        f"{n} And the boat went out on that day,\nand it came home again at night." for n in range(1, 9)
    ]
    assert workspace.read(piped("\n".join(verses))).summary.scheme.layout != "recipes"


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_tune_is_a_sequence_of_characters(workspace, sequences_of, between):
    assert sequences_of(between.join(TUNES)) == TUNES
    assert workspace.read(piped(between.join(TUNES))).summary.scheme.tokens == "char"


def test_molecules_are_characters_in_lines(workspace, sequences_of):
    assert str(workspace.read(piped("\n".join(MOLECULES))).summary.scheme) == "characters in lines"
    assert sequences_of("".join(f"{molecule}\tname of it\n" for molecule in MOLECULES), "a.smi") == MOLECULES


def test_wrapped_markdown_is_prose(sequences_of):
    paragraph = (
        "Run `ferry --late` when the boat is not there, and it\nwill tell you *why* it is not. That is all.\n"
    )
    text = "\n".join(f"## Part {n}\n\n{paragraph}\n    ferry(late={n})\n" for n in range(3))
    assert (
        "Run `ferry --late` when the boat is not there, and it will tell you *why* it is not."
        in sequences_of(text)
    )


LINES = ["I am on the quay", "The quay is wet. So am I", "I do not like wet boots"]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"<s> {line} </s>\n" for line in LINES),
        "".join(f"<|startoftext|>{line}<|endoftext|>\n" for line in LINES),
        "".join(f"{line}<|endoftext|>\n" for line in LINES),
        "".join(f"<s> {line} </s> " for line in LINES),
    ],
)
def test_markers_at_the_edges_of_sequences_are_the_edges(workspace, sequences_of, text):
    assert sequences_of(text) == LINES
    assert workspace.train(piped(text)).evaluate(text=text).unknown == 0
    assert "|" in "".join(sequences_of(text, raw=True)) or "s>" in "".join(sequences_of(text, raw=True))


def test_markers_may_part_sequences_of_several_lines(sequences_of):
    assert sequences_of("".join(f"{stanza}\n<|endoftext|>\n" for stanza in STANZAS)) == STANZAS


def test_markers_elsewhere_stay_text(sequences_of):
    lines = ["<s>struck out</s>", *LINES * 3, "<s>and this</s>", "a unit ends in </s> as a rule"]
    assert sequences_of("\n".join(lines), unit="line") == lines


def test_entities_are_read_where_the_text_was_saved_so(sequences_of):
    assert sequences_of("fish &amp; chips &gt; soup\nR&D it is\n", unit="line") == [
        "fish & chips > soup",
        "R&D it is",
    ]
    about_them = "write & as &amp; and not as & or &&"
    assert sequences_of(about_them, unit="line") == [about_them]


@pytest.mark.parametrize(
    ("text", "language", "opening"),
    [
        ("เรือมาช้า วันนี้ฝนตก", "th", ["เ", "รื", "อ", "ม"]),
        ("ເຮືອມາຊ້າ ມື້ນີ້ຝົນຕົກ", "lo", ["ເ", "ຮື", "ອ", "ມ"]),
        ("ទូកមកយឺត ថ្ងៃនេះភ្លៀង", "km", ["ទូ", "ក", "ម", "ក"]),
        ("ဒီနေ့ မိုးရွာတယ်။", "my", ["ဒီ", "နေ့", " ", "မို"]),
    ],
)
def test_a_script_with_no_spaces_has_a_token_for_each_letter(workspace, text, language, opening):
    summary = workspace.read(piped(text)).summary
    assert summary.scheme.language == language
    assert summary.preview[:4] == opening
    assert workspace.units(piped(text)).texts == [text]


@pytest.mark.parametrize(
    "expected",
    [
        [
            "Das Schiff geht am 3. Mai nicht.",
            "Wir nehmen den Bus bzw. die Bahn und sind dann schon früh zu Hause.",
        ],
        ["Паром опоздал, т. е. мы ждали его очень долго.", "Это был я.", "Потом пошёл сильный дождь."],
        [
            "La Sra. Vega llegó tarde con la Dra. Paz y los niños.",
            "—¿Por qué no estaba nadie en el puerto cuando llegaron? —dijo el capitán del barco.",
        ],
        ["M. Roux est arrivé très tard avec les enfants.", "Personne ne l'attendait sur le quai."],
        ["He lost his .txt file at the café.", "So did I.", "See example.com/a?b=1 for that."],
    ],
    ids=["de", "ru", "es", "fr", "en"],
)
def test_sentences_are_split_by_the_texts_language(sequences_of, expected):
    assert sequences_of(" ".join(expected)) == expected


def test_the_language_can_be_set(workspace, sequences_of):
    text = "The boat came am 3. Mai and that was the end of it."
    assert len(sequences_of(text)) == 2
    assert sequences_of(text, language="de-AT") == [text]
    assert workspace.train(piped(text), language="de").evaluate(text=text).tokens == 16
    with pytest.raises(UserError, match="German is not a language's code"):
        sequences_of(text, language="German")


def test_turkish_capitals(sequences_of):
    assert sequences_of("İyi ILIK su", lowercase=True, language="tr") == ["iyi ılık su"]
    assert sequences_of("I saw İzmir", lowercase=True, language="en") == ["i saw izmir"]


def test_a_latin_word_at_a_chinese_lines_end_keeps_its_space(sequences_of):
    text = "我们今天在家里用 Python 写了很多东西，后来又用\nRust 写了一遍，然后大家一起\n去了公园。\n"
    assert sequences_of(text) == [
        "我们今天在家里用 Python 写了很多东西，后来又用 Rust 写了一遍，然后大家一起去了公园。"
    ]


TRADITIONAL = "東風過後雲滿樓，\n皇后門前馬不來。\n三年之後見東門。\n"
SIMPLIFIED = "东风过后云满楼，\n皇后门前马不来。\n三年之后见东门。\n"


@pytest.mark.parametrize("tokens", ["char", "word", "subword"])
@pytest.mark.parametrize(("corpus", "other"), [(TRADITIONAL, SIMPLIFIED), (SIMPLIFIED, TRADITIONAL)])
def test_a_prompt_is_read_in_the_script_of_the_corpus(workspace, corpus, other, tokens):
    model = workspace.train(piped(corpus * 2), tokens=tokens, unit="line")
    typed, meant = other[:12], corpus[:12]
    prompt = model.codec.encode_prompt(typed)
    assert model.codec.decode(prompt.ids) == meant
    assert f"Read “{typed[:2]}" in in_words(prompt.prompt_notes())
    assert model.generate(typed, seed=0)[0].lead == typed
    assert model.codec.encode_prompt(meant).prompt_notes() == []


@pytest.mark.parametrize(
    ("name", "prompt"),
    [("tang_poems", "床前明月光，举头望东风"), ("xiyouji", "孙悟空"), ("sanguoyanyi.gbk", "劉備")],
)
def test_real_chinese_texts_know_a_prompt_in_the_other_script(workspace, corpora, name, prompt):
    assert workspace.read(corpora / f"zh/{name}.txt").vocabulary.encode_prompt(prompt).known.all()
