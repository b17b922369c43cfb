"""Makes the smallest zip, tar, EPUB, Word and PDF files that hold some text."""

import io
import tarfile
import zipfile

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return data.getvalue()


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            content = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def docx(body, path="word/document.xml"):
    document = f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
    index = f'<Relationships><Relationship Type="a/officeDocument" Target="/{path}"/></Relationships>'
    return zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": index, path: document})


def word_paragraphs(*texts):
    return "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in texts)


def epub(*chapters, more=None):
    """The chapters' files are named against their reading order."""
    paths = [f"text/part {len(chapters) - index}.xhtml" for index in range(len(chapters))]
    items = "".join(f'<item id="c{n}" href="{path.replace(" ", "%20")}"/>' for n, path in enumerate(paths))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(paths)))
    contents = (
        '<package xmlns="http://www.idpf.org/2007/opf">'
        f'<manifest><item id="nav" href="nav.xhtml" properties="nav"/>{items}</manifest>'
        f'<spine><itemref idref="nav"/>{spine}</spine></package>'
    )
    pages = {
        f"book/{path}": f"<html><head><title/></head><body>{chapter}</body></html>"
        for path, chapter in zip(paths, chapters, strict=True)
    }
    container = '<container><rootfiles><rootfile full-path="book/contents.opf"/></rootfiles></container>'
    frame = {"META-INF/container.xml": container, "book/contents.opf": contents, "book/nav.xhtml": "<p>Index"}
    return zipped({"mimetype": "application/epub+zip", **frame, **pages, **(more or {})})


def pdf(*pages, locked=False, to_unicode=None):
    """Each page is a list of lines. `to_unicode` maps one byte to UTF-16, as "<7E> <0041>" does."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        drawing = "BT /F 10 Tf 14 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        fonts = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {fonts} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    if to_unicode:
        mapping = f"begincmap 1 beginbfchar {to_unicode} endbfchar endcmap"
        objects.append(f"<< /Length {len(mapping)} >>\nstream\n{mapping}\nendstream")
        objects[2] = objects[2].replace(">>", f"/ToUnicode {len(objects)} 0 R >>")
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    key = "<" + "ab" * 32 + ">"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>" if locked else ""
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock} >>"
    ending = f"xref\n0 {size}\n{table}{trailer}\nstartxref\n{len(text)}\n%%EOF"
    return (text + ending).encode()
