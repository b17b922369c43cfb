"""HTML, EPUB, DOCX, PDF and zip files."""

import subprocess
import sys
import zipfile

import pytest

from engine import UserError
from engine.corpus import decode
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
def test_a_document_gives_its_text_named_or_not_and_zipped(workspace, write, units_of, format):
    content = DOCUMENTS[format]
    assert units_of(content, f"ferry.{format}") == SENTENCES
    assert units_of(content, "ferry") == SENTENCES
    assert units_of(zipped({f"texts/ferry.{format}": content, "__MACOSX/._ferry": "x"}), "a.zip") == SENTENCES
    summary = workspace.read(write(content, "ferry")).summary
    assert summary.format == format
    assert summary.taken


def test_raw_keeps_the_tags(units_of):
    assert "<h1>The Ferry</h1>" in units_of(PAGE, "a.html", raw=True, unit="line")


def test_poems_keep_their_stanzas(units_of):
    stanzas = [f"We walk along the {place}\nAnd sing it all again" for place in ("road", "shore", "wall")]
    page = "".join(f"<p>{stanza}</p>".replace("\n", "<br>\n") for stanza in stanzas)
    assert units_of(page, "a.html") == stanzas
    assert units_of(pdf("\n\n".join(stanzas).split("\n")), "a.pdf") == stanzas
    assert units_of(docx(word_paragraphs(*"\n\n".join(stanzas).split("\n"))), "a.docx") == stanzas


def test_a_pdf_file_loses_its_running_heads_and_its_hyphens(units_of):
    def page(number, name):
        return [
            "Tales of the Quay",
            f"until {name} came. Then we sat down on the harbour wall and talked about the wea-",
            f"ther with {name}, which is what people do there, and we all went on waiting",
            str(number),
        ]

    units = units_of(pdf(page(1, "Kit"), page(2, "Ivo"), page(3, "Tess")), "a.pdf")
    assert units[1] == (
        "Then we sat down on the harbour wall and talked about the weather with Kit, "
        "which is what people do there, and we all went on waiting until Ivo came."
    )


def test_lines_that_differ_only_in_a_number_are_no_running_heads(units_of):
    lines = [f"Boat {n} came in at dawn" for n in range(18)]
    assert units_of(pdf(lines[:6], lines[6:12], lines[12:]), "a.pdf", unit="line") == lines


def with_password(data):
    """Sets the flag in the zip file's index."""
    flags = data.index(b"PK\x01\x02") + 8
    return data[:flags] + b"\x01" + data[flags + 1 :]


LOCKED_CHAPTER = {
    "META-INF/encryption.xml": '<encryption><CipherReference URI="book/text/part%201.xhtml"/></encryption>'
}
REFUSED = [
    ("scan.pdf", pdf([], []), "no text: its pages are pictures"),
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
def test_refusals_name_the_cause(units_of, name, content, cause):
    with pytest.raises(UserError, match=cause):
        units_of(content, name)


LARGE = "word " * 300_000
PAST_THE_LIMIT = {
    "zip": zipped({"a.txt": LARGE, "b.txt": LARGE}),
    "epub": epub(LARGE, LARGE),
    "docx": docx(word_paragraphs(LARGE, LARGE)),
    "two books in a zip": zipped({"a.epub": epub(LARGE), "b.epub": epub(LARGE)}),
}


@pytest.mark.parametrize("kind", PAST_THE_LIMIT)
def test_the_limit_holds_for_what_is_unpacked(units_of, monkeypatch, kind):
    monkeypatch.setattr(decode, "MAX_CORPUS_BYTES", 2_000_000)
    with pytest.raises(UserError, match="more than 2 MB"):
        units_of(PAST_THE_LIMIT[kind], "large")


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
        "html.parser",
        "xml.etree",
        "engine.corpus.formats.records",
    } & set(modules)
