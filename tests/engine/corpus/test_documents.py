"""HTML, EPUB, DOCX, PDF and zip files."""

import io
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from selectolax.lexbor import LexborHTMLParser

from engine import UserError
from engine.base import limits
from engine.base.progress import silent
from engine.corpus.formats import docx as docx_reader
from engine.corpus.formats import web_page
from tests.support.documents import docx, epub, pdf, word_paragraphs, zipped
from tests.support.texts import piped

SENTENCES = ["The Ferry", "We came down to the quay & waited.", "Nobody else came.", "It was a long wait."]
BODY = """<h1>The Ferry</h1>
<p>We came <em>down</em> to the
   qu<b>ay</b> &amp; waited. Nobody else came.</p>"""
PAGE = f"""<!DOCTYPE html><html><head><title>Blog</title><style>p {{ margin: 0 }}</style>
<script>if (a < b) show("<p>no</p>")</script><body><nav><ul><li>Home<li>About</ul></nav>
{BODY}<!-- a note --><![junk]><p hidden>Unseen<p>It was a long wait.<div style="display: none">Unseen</div>"""
WORD_BODY = (
    word_paragraphs("The Ferry")
    + '<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t xml:space="preserve">We came </w:t></w:r>'
    + "<w:del><w:r><w:t>up </w:t></w:r></w:del><w:ins><w:r><w:t>down </w:t></w:r></w:ins>"
    + "<w:hyperlink><w:r><w:t>to the quay &amp; waited. Nobody else came.</w:t></w:r></w:hyperlink></w:p>"
    + f"<w:tbl><w:tr><w:tc>{word_paragraphs('It was a long wait.')}</w:tc></w:tr></w:tbl>"
)
DOCUMENTS = {
    "html": PAGE.encode(),
    "epub": epub(BODY, "<p>It was a long wait.</p>"),
    "docx": docx(WORD_BODY),
    "pdf": pdf(["The Ferry", "We came down to the quay & waited. Nobody else", "came. It was a long wait."]),
}


@pytest.mark.parametrize("format", DOCUMENTS)
def test_a_document_gives_its_text_named_or_not_and_zipped(workspace, write, sequences_of, format):
    content = DOCUMENTS[format]
    assert sequences_of(content, f"ferry.{format}") == SENTENCES
    assert sequences_of(content, "ferry") == SENTENCES
    assert (
        sequences_of(zipped({f"texts/ferry.{format}": content, "__MACOSX/._ferry": "x"}), "a.zip")
        == SENTENCES
    )
    summary = workspace.read(write(content, "ferry")).summary
    assert summary.format == format
    assert summary.taken


def test_raw_keeps_the_tags(sequences_of):
    assert "<h1>The Ferry</h1>" in sequences_of(PAGE, "a.html", raw=True, unit="line")


def test_poems_keep_their_stanzas(sequences_of):
    stanzas = [f"We walk along the {place}\nAnd sing it all again" for place in ("road", "shore", "wall")]
    page = "".join(f"<p>{stanza}</p>".replace("\n", "<br>\n") for stanza in stanzas)
    assert sequences_of(page, "a.html") == stanzas
    assert sequences_of(pdf("\n\n".join(stanzas).split("\n")), "a.pdf") == stanzas
    assert sequences_of(docx(word_paragraphs(*"\n\n".join(stanzas).split("\n"))), "a.docx") == stanzas


def test_a_pdf_file_loses_its_running_heads_and_its_hyphens(sequences_of):
    def page(number, name):
        return [
            "Tales of the Quay",
            f"until {name} came. Then we sat down on the harbour wall and talked about the wea-",
            f"ther with {name}, which is what people do there, and we all went on waiting",
            str(number),
        ]

    units = sequences_of(pdf(page(1, "Kit"), page(2, "Ivo"), page(3, "Tess"), ["Fine weather."]), "a.pdf")
    assert units[1] == (
        "Then we sat down on the harbour wall and talked about the weather with Kit, "
        "which is what people do there, and we all went on waiting until Ivo came."
    )


def broken(*words):
    """Lines of a page, each with one of these words broken at its end."""
    halves = [word.split("|") for word in words]
    filler = "and so we went on along the quay to talk about the"
    return f" {filler} ".join(
        ["We rose", *(f"{first}-\n{second}" for first, second in halves), "end."]
    ).split("\n")


def test_a_hyphen_stays_unless_the_document_has_the_word_without_it(sequences_of):
    text = " ".join(sequences_of(pdf(broken("well|known", "har|bour"), ["The harbour."]), "a.pdf"))
    assert " well-known " in text
    assert " harbour and" in text


def test_where_many_words_are_broken_a_hyphen_stays_only_between_words(sequences_of):
    pages = broken(*["har|bour"] * 10, "sea|wall", "cormo|rant"), ["The harbour, the sea, the wall."]
    text = " ".join(sequences_of(pdf(*pages), "a.pdf"))
    assert " sea-wall " in text
    assert " cormorant " in text


def test_a_character_past_ffff_loses_no_paragraph(sequences_of):
    full = "The ferry came in late on that day, and all of us who stood on the quay were"
    lines = [f"{full} ~", "glad of it, for it had been raining since the morning and we were all wet", ""]
    data = pdf([*lines, full, "glad again."], to_unicode="<7E> <D835DC65>")
    first, second = sequences_of(data, "a.pdf", unit="paragraph")
    assert "were 𝑥 glad" in first
    assert second == f"{full} glad again."


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ('<p>One</p><p style="DISPLAY:none">no<b>no<p>Two</p><p>Three', ["One", "Two", "Three"]),
        ("<center>One</center>Two<fieldset><legend>Three</legend>Four", ["One", "Two", "Three", "Four"]),
        ("<p hidden>no<div>One</div><div hidden=until-found>Two</div>", ["One", "Two"]),
        ("<p><font size=2>One" * 600 + "<script>no()</script><style>no{}</style>", ["One"] * 600),
        ("<div>One" * 600 + "<nav>no</nav>", ["One"] * 600),
        ("<p>One<o:p>" * 600 + "<nav>no</nav><b><b><b hidden>no", ["One"] * 600),
        ("<frameset><frame src=a><noframes><p>One</p></noframes></frameset>", ["One"]),
        ("<table><tr><td>One<td>Two</table>", ["One", "Two"]),
        ('<title/><script src="a.js"/><p>One <![CDATA[< two]]></p>', ["One < two"]),
        ('<p>One<span role="doc-pagebreak">7</span> two<a epub:type="noteref">1</a>', ["One two"]),
        ("<p><ruby>港<rt>みなと</rt></ruby>へ", ["港へ"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_page_gives_what_a_browser_shows(sequences_of, page, shown):
    assert sequences_of(page, "a.html", unit="line") == shown


@pytest.mark.parametrize(
    "unclosed",
    [
        "<div>a",
        "<ul><li>a",
        "<p><font size={}>a",
        "<x{}>a<p>",
        "<span></p>",
        "<li><dd>a",
        "<span>a</o:p><p>b</p>",
        "<rt>a",
        "<span><div></span>",
        "<p><b id={}>a</p>",
    ],
)
def test_tags_that_are_never_closed_make_no_deep_or_large_tree(unclosed):
    """The parser's time goes by the depth at each tag, and its memory by the number of nodes."""
    nodes = LexborHTMLParser(web_page.limit_nesting("".join(map(unclosed.format, range(1000))))).css("*")
    assert len(nodes) < 8000
    path = [nodes[-1]]
    while parent := path[-1].parent:
        path.append(parent)
    assert len(path) < 250


def test_a_saved_page_is_read_without_its_scripts(workspace, write):
    write(PAGE, "saved/ferry.html")
    write("function late(boat) { return boat.time + 1; }\n" * 50, "saved/ferry_files/app.js")
    write("A note of my own.", "saved/my_files/note.txt")
    assert workspace.units("saved").texts == [*SENTENCES, "A note of my own."]


def test_a_word_document_is_found_by_its_relationships_and_keeps_its_secrets(workspace, write):
    run = "<w:r><w:rPr><w:vanish{}/></w:rPr><w:t>{}</w:t></w:r>"
    body = "<w:p>" + run.format("", "Hush.") + run.format(' w:val="0"', "We left.") + "</w:p>"
    path = write(docx(body + word_paragraphs("It rained."), path="word/document2.xml"), "a.docx")
    assert workspace.units(path).texts == ["We left.", "It rained."]
    assert workspace.dropped(path)[-1] == ("piece of hidden text", "Hush.", 1)


def test_empty_paragraphs_take_no_memory(monkeypatch):
    monkeypatch.setattr(docx_reader, "BLOCK", 4096)
    package = zipfile.ZipFile(io.BytesIO(docx("<w:p/>" * 50_000 + word_paragraphs("We left."))))
    tracemalloc.start()
    content = docx_reader.read("a.docx", package, "word/document.xml", silent)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert content.text.strip() == "We left."
    assert peak < 300_000


def old_epub(first_page):
    """EPUB 2, with a name in UTF-8 and no flag to say so."""
    contents = (
        '<package><manifest><item id="a" href="a.html"/><item id="b" href="zo%C3%AB.html"/></manifest>'
        '<spine><itemref idref="a"/><itemref idref="b"/></spine>'
        '<guide><reference type="toc" href="a.html#top"/></guide></package>'
    )
    index = '<container><rootfile full-path="b.opf"/></container>'
    parts = {
        "META-INF/container.xml": index,
        "b.opf": contents,
        "a.html": first_page,
        "zo__.html": "We left.",
    }
    return zipped(parts).replace(b"zo__.html", "zoë.html".encode())


def test_a_page_of_contents_is_left_out_unless_it_holds_a_chapter(sequences_of):
    contents = "<h1>Contents</h1>" + '<p><a href="zoë.html">The Ferry</a>' * 9
    assert sequences_of(old_epub(contents), "a.epub") == ["We left."]
    assert sequences_of(old_epub(contents + "<p>It rained." * 20), "a.epub").count("It rained.") == 20


def test_lines_that_differ_only_in_a_number_are_no_running_heads(sequences_of):
    lines = [f"Boat {n} came in at dawn" for n in range(18)]
    assert sequences_of(pdf(lines[:6], lines[6:12], lines[12:]), "a.pdf", unit="line") == lines


def with_password(data):
    """Sets the flag in the zip file's index."""
    flags = data.index(b"PK\x01\x02") + 8
    return data[:flags] + b"\x01" + data[flags + 1 :]


LOCKED_CHAPTER = {
    "META-INF/encryption.xml": '<encryption><CipherReference URI="book/text/part%201.xhtml"/></encryption>'
}
REFUSED = [
    ("scan.pdf", pdf([], []), "no text: its pages are pictures"),
    ("glyphs.pdf", pdf([r"\001\004\005\006\007 \004\016\017"]), "fonts do not say which letters"),
    ("locked.pdf", pdf(["Hello"], locked=True), "locked with a password"),
    ("cut.pdf", DOCUMENTS["pdf"][:60], "damaged or cut short"),
    ("cut.epub", DOCUMENTS["epub"][:-40], "damaged or cut short"),
    ("sold.epub", epub(BODY, more=LOCKED_CHAPTER), "DRM"),
    (
        "hollow.epub",
        zipped({"META-INF/container.xml": '<a><rootfile full-path="b.opf"/></a>'}),
        "lacks b.opf",
    ),
    ("broken.docx", docx("<w:p>"), "not sound XML"),
    ("empty.docx", docx(""), "no text left"),
    ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Word document of the old kind"),
    ("sheet.xlsx", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Excel workbook.*as CSV"),
    ("model.zip", zipped({"model.json": "{}", "weights.safetensors": ""}), "nextword import"),
    ("locked.zip", with_password(zipped({"a.txt": "Hello"})), "locked with a password"),
    (
        "changed.zip",
        zipped({"a.txt": "Hello"}, zipfile.ZIP_STORED).replace(b"Hello", b"Jello"),
        "a.txt is damaged",
    ),
    ("nested.zip", zipped({"b.zip": zipped({"a.txt": "Hello"})}), "zip file inside another"),
    ("bzip2.zip", zipped({"a.txt": "Hello"}, zipfile.ZIP_BZIP2), "unusual method"),
    (
        "pairs.zip",
        zipped({"a.csv": "one,two\nwe left home,we came back\n"}),
        "unclear which column.*--column",
    ),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[case[0] for case in REFUSED])
def test_refusals_name_the_cause(sequences_of, name, content, cause):
    with pytest.raises(UserError, match=cause):
        sequences_of(content, name)


LARGE = "word " * 300_000
PAST_THE_LIMIT = {
    "zip": zipped({"a.txt": LARGE, "b.txt": LARGE}),
    "epub": epub(LARGE, LARGE),
    "docx": docx(word_paragraphs(LARGE, LARGE)),
    "two books in a zip": zipped({"a.epub": epub(LARGE), "b.epub": epub(LARGE)}),
}


@pytest.mark.parametrize("kind", PAST_THE_LIMIT)
def test_the_limit_holds_for_what_is_unpacked(sequences_of, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_CORPUS_BYTES", 2_000_000)
    with pytest.raises(UserError, match="more than 2 MB"):
        sequences_of(PAST_THE_LIMIT[kind], "large")


def test_a_zip_file_is_read_as_a_folder_is(workspace, write):
    data = zipped({"b.txt": "Two came next.", "a.txt": "One came first.", ".c": "Hidden.", "d.pdf": pdf([])})
    summary = workspace.read(write(data, "texts.zip")).summary
    assert summary.fingerprint == workspace.read(piped("One came first. Two came next.")).summary.fingerprint
    assert [reason.split()[0] for reason in summary.skipped] == ["texts.zip/.c", "texts.zip/d.pdf"]


def test_plain_prose_imports_no_library_of_a_reader():
    code = "import sys, engine; engine.Workspace().read('starter'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "engine.corpus.corpus" in modules
    assert not {
        "pypdfium2",
        "tokenizers",
        "opencc",
        "selectolax",
        "ftfy",
        "pysubs2",
        "tarfile",
        "xml.etree",
        "engine.corpus.formats.records",
    } & set(modules)
