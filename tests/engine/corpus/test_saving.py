"""However a text was saved, it gives the same tokens, or a message that names the cause."""

import bz2
import gzip
import lzma
import re
import unicodedata

import pytest

from engine import UserError
from engine.base import limits
from engine.corpus.files import sources
from tests.support.documents import tarred, zipped
from tests.support.texts import TALES, UNCLEAR, piped, sentences, units

PROSE = """\
Zoë went down to the café by the river, as she did on every morning of the
year. “Is it too early?” she said. Mr. Müller shook his head and poured her
a cup — the first of the day.

They sat for a long while and said nothing, and the boats went by them one
after another. It wasn’t a bad way to begin.
"""
NAMES = "zoë\nrené\nanna\nmary ann\nbjörn\nomar\nchloé\njosé\n"
PLAY = (
    "KING:\nWho comes here, so late at night?\nSpeak!\n\nFOOL:\nOnly your café’s fool.\n\nKING:\nThen go.\n"
)
CHINESE = """\
从前山里有一座小房子，房子里住着一只猫。猫每天早上都去河边看鱼，可是它从来不下水。
有一天下雨了，它只好回家睡觉。
"""
JAPANESE = """\
むかし、山の上に小さな家がありました。そこに猫が住んでいて、毎朝川へ魚を見に行きました。
ある日、雨が降りました。
"""

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be, no bom": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "tar.gz": lambda text: gzip.compress(tarred({"./texts/a.txt": text})),
    "mojibake": lambda text: text.encode().decode("latin-1").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "more blank lines": lambda text: ("\n\n" + text.replace("\n\n", "\n\n \n\n") + "\n\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "ctrl+z": lambda text: text.encode() + b"\x1a",
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("text", [PROSE, NAMES, PLAY], ids=["prose", "names", "play"])
def test_same_tokens_however_saved(workspace, write, text, way):
    clean = workspace.read(piped(text))
    saved = workspace.read(write(SAVED[way](text)))
    assert units(saved) == units(clean)
    assert saved.summary.fingerprint == clean.summary.fingerprint


@pytest.mark.parametrize(
    "text", [NAMES, "red fox runs\nblue owl sleeps\n", CHINESE, "It rained.\nWe left.\n"]
)
def test_blank_lines_between_lines_change_nothing(workspace, text):
    assert units(workspace.read(piped(text.replace("\n", "\n\n")))) == units(workspace.read(piped(text)))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(CHINESE, "gbk"), (JAPANESE, "shift_jis"), (JAPANESE, "euc_jp"), (JAPANESE, "iso2022_jp")],
)
def test_asian_encodings(workspace, write, text, encoding):
    assert units(workspace.read(write(text.encode(encoding)))) == units(workspace.read(piped(text)))


def test_an_accent_late_in_a_file_is_seen(workspace, write):
    corpus = workspace.read(write((TALES * 4 + "So to the café.").encode("cp1252")))
    assert "café" in [*corpus.vocabulary.tokens, *corpus.extra]


POLISH = """\
Stary młynarz mieszkał nad rzeką i każdego ranka wychodził przed dom, żeby popatrzeć na wodę.
Pewnego dnia przyszła do niego wnuczka i zapytała, dlaczego koło się nie kręci. Dziadek uśmiechnął się
i odpowiedział, że rzeka też musi czasem odpocząć. Dziewczynka usiadła na ławce i czekała aż do wieczora,
ale woda wciąż stała w miejscu. Dopiero w nocy spadł deszcz, a rano całą wieś obudził znajomy hałas.
"""
RUSSIAN = """\
Старый мельник жил у реки и каждое утро выходил из дома посмотреть на воду. Однажды к нему пришла внучка
и спросила, почему колесо не крутится. Дед улыбнулся и ответил, что реке тоже нужно иногда отдыхать.
"""
GERMAN = """\
Der alte Müller wohnte am Fluß und ging jeden Morgen vor das Haus, um auf das Wasser zu schauen. Eines
Tages kam seine Enkelin und fragte, warum sich das große Rad nicht drehe. Er lächelte und sagte, daß auch
der Fluß sich manchmal ausruhen müsse. Das Mädchen setzte sich auf die Bank und wartete bis zum Abend.
"""
CURLY = re.sub(r'"(.*?)"', r"“\1”", TALES, flags=re.DOTALL).replace("'", "’")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PROSE, "cp1252"),
        (CURLY, "cp1252"),
        (CURLY, "mac-roman"),
        (PLAY, "cp1252"),
        (GERMAN, "mac-roman"),
        (TALES + RUSSIAN * 9, "cp1251"),
        (CURLY + RUSSIAN * 99, "cp1251"),
        (TALES + CHINESE * 9, "gbk"),
        (GERMAN, "latin-1"),
        (POLISH, "iso8859-2"),
        (POLISH, "cp1250"),
        (RUSSIAN, "cp866"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (RUSSIAN, "mac-cyrillic"),
    ],
    ids=lambda value: value[:12],
)
def test_older_encodings_are_read_rightly(workspace, write, text, encoding):
    clean = workspace.read(piped(text)).summary.fingerprint
    assert workspace.read(write(text.encode(encoding))).summary.fingerprint == clean


def test_an_unclear_encoding_is_asked_for_with_a_line_in_each(workspace, write, cli):
    path = write(f"id 1\n{UNCLEAR}\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"encoding of text.txt is unclear.*--encoding") as refusal:
        workspace.read(path)
    choices = dict(refusal.value.problem.options)
    assert choices["Windows-1252"] == UNCLEAR
    assert len(set(choices.values())) == len(choices) > 2
    for encoding, line in choices.items():
        assert workspace.units(path, encoding=encoding, unit="line").texts[1] == line
        assert re.search(rf"^  {encoding} +{re.escape(line)}$", cli("corpus", path).err, re.M)


def test_english_in_gbk_is_not_taken_for_cp1252(workspace, write):
    with pytest.raises(UserError, match=r"GB18030 +.*[“”’]"):
        workspace.read(write(CURLY.encode("gbk")))


def test_a_page_is_in_the_encoding_that_it_declares(sequences_of):
    page = f'<html><meta charset="iso-8859-1"><p>{UNCLEAR}</p>'
    assert sequences_of(page.encode("latin-1"), "a.html", unit="line") == [UNCLEAR]


@pytest.mark.parametrize("stray", [b"\x92", b"\xe9"])
@pytest.mark.parametrize(
    "text", [CURLY, PROSE, RUSSIAN, CHINESE, TALES + "She was née Roe.\n"], ids=lambda text: text[-12:]
)
def test_a_stray_byte_garbles_nothing(workspace, write, text, stray):
    summary = workspace.read(write(text.encode() + b"It" + stray + b"s late.\n")).summary
    assert summary.fingerprint == workspace.read(piped(text + "It\ufffds late.\n")).summary.fingerprint
    assert f"text.txt is damaged at line {text.count(chr(10)) + 1}:" in str(summary.remarks[0])


def test_mojibake_is_repaired_and_told_unless_the_encoding_is_named(workspace):
    text = piped("We sat in the cafÃ©.\nThen we left.\n")
    units = workspace.units(text)
    assert units.texts[0] == "We sat in the café."
    assert "in 1 line: repaired" in str(units.remarks[0])
    assert workspace.units(text, encoding="utf-8").texts[0] == "We sat in the cafÃ©."


def test_a_sound_word_that_looks_like_mojibake_is_left_alone(sequences_of):
    assert sequences_of("Ele gritou “AMANHÃ” e não voltou.") == ["Ele gritou “AMANHÃ” e não voltou."]


def test_damage_is_told_wherever_a_file_is_read(cli, adopt, write):
    adopt("kn", "bigram")
    path = write(b"The owl\x92s nest was in the old tree. The cat saw it.\n" * 3)
    for words in (
        ["corpus", path, "--json"],
        ["eval", "kn", path],
        ["compare", "kn", "--samples", 2, "--json", "--text", path],
        ["mix", "kn", "bigram", "--valid", path],
        ["train", "starter", "--valid", path],
    ):
        assert "damaged at lines 1, 2, 3:" in cli(*words, "--encoding", "utf-8").err, words


def test_the_sign_for_damage_in_a_sound_file_is_no_damage(workspace):
    assert workspace.read(piped("It\ufffds late.")).summary.damage == []


@pytest.mark.parametrize(
    ("text", "encoding"), [(PROSE + "é", "utf-8"), (CHINESE + "猫", "gbk"), (PROSE + "é", "utf-16")]
)
def test_a_file_cut_in_its_last_character_reads(workspace, write, text, encoding):
    summary = workspace.read(write(text.encode(encoding)[:-1])).summary
    assert summary.fingerprint == workspace.read(piped(text[:-1])).summary.fingerprint
    assert "ends in the middle of a character" in str(summary.remarks[0])


@pytest.mark.parametrize("space", "\xa0\u2009\u202f\u3000")
@pytest.mark.parametrize("capital", "IJ")
def test_an_ellipsis_with_odd_spaces_reads(workspace, space, capital):
    text = f"But {capital} . . . I do not know. Nor does he."
    spaced = text.replace(" .", f"{space}.")
    plain = sentences(workspace.read(piped(text), language="en"))
    assert sentences(workspace.read(piped(spaced), language="en")) == [
        unit.replace(" .", f"{space}.") for unit in plain
    ]


def test_encoding_can_be_named(workspace, write):
    corpus = workspace.read(write("да нет да\n".encode("koi8-r")), encoding="koi8-r")
    assert units(corpus) == [["да", "нет", "да"]]
    assert corpus.summary.encoding == "koi8-r"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "is empty"),
        (b" \n\n", {}, "is empty"),
        (b"%PDF-1.7\n1 0 obj", {}, "a PDF file that is damaged"),
        (b"{\\rtf1\\ansi hello}", {}, "Rich Text"),
        (bytes(range(256)) * 9, {}, "binary file"),
        (gzip.compress(b"some text" * 99, mtime=0)[:-12], {}, "damaged gzip"),
        (bz2.compress(b"some text" * 99)[:-12], {}, "damaged bz2"),
        (lzma.compress(b"some text" * 99)[:-30], {}, "damaged lzma"),
        (tarred({"a.txt": "some text" * 999, "b.txt": "more"})[:2000], {}, "damaged or cut short"),
        (b"fine\n" + b"caf\xe9 " * 60, {"encoding": "utf-8"}, "not valid utf-8 at line 2, nor in 59"),
        (b"text", {"encoding": "base64"}, "no text encoding called base64"),
        (b"text", {"encoding": "klingon"}, "no text encoding called klingon"),
        (b"\\data\\\nngram 1=3\n", {}, "nextword import"),
    ],
)
def test_refusals_name_the_cause(workspace, write, content, options, cause):
    with pytest.raises(UserError, match=cause):
        workspace.read(write(content), **options)


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_chapters_are_read_in_the_order_of_their_numbers(workspace, write, pack):
    chapters = {f"book/ch{n}.txt": f"This is chapter {n}." for n in (1, 2, 10)}
    for name, text in chapters.items():
        write(text, name)
    source = write(pack(dict(sorted(chapters.items()))), "packed") if pack else "book"
    assert workspace.units(source).texts == list(chapters.values())


def test_a_missing_file_lists_the_named_corpora(workspace):
    with pytest.raises(UserError, match=r"no file or folder called nowhere.txt.*starter"):
        workspace.read("nowhere.txt")


def test_a_folder_is_read_in_order_and_lists_what_it_skips(workspace, write):
    files = [write("One came first.", "books/a.txt"), write("Two came next.", "books/more/b.txt")]
    write(b"%PDF-1.4", "books/c.pdf")
    write("", "books/d.txt")
    write("Hidden.", "books/.e")
    folder = workspace.read("books").summary
    assert folder.fingerprint == workspace.read(*files).summary.fingerprint
    assert sorted(reason.split()[0] for reason in folder.skipped) == [".e", "c.pdf", "d.txt"]


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lambda data: gzip.compress(tarred({"a.txt": data}))]
)
def test_text_past_the_limit_is_refused(workspace, write, monkeypatch, pack):
    for module in (sources, limits):
        monkeypatch.setattr(module, "MAX_CORPUS_BYTES", 2_000_000)
    with pytest.raises(UserError, match="more than 2 MB"):
        workspace.read(write(pack(b"word " * 900_000)))
