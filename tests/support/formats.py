"""Writes a chat, which is a list of speakers and their messages, in each format that can be read."""

import csv
import html
import io
import json
from email.message import EmailMessage

from tests.support.documents import docx, epub, pdf, word_paragraphs, zipped


def each(template, escape=str):
    return lambda chat: "".join(
        template.format(n=n, second=n % 60, verse=n % 900, who=who, text=escape(text))
        for n, (who, text) in enumerate(chat, 1)
    )


def around(before, write, after=""):
    return lambda chat: before + write(chat) + after


def table(header, **dialect):
    def write(chat):
        file = io.StringIO()
        csv.writer(file, **dialect).writerows(
            [*header, *([n, who, text] for n, (who, text) in enumerate(chat))]
        )
        return file.getvalue()

    return write


def records(record):
    return lambda chat: json.dumps({"messages": [record(who, text) for who, text in chat]})


def mailbox(chat):
    mails = []
    for number, (_, text) in enumerate(chat):
        mail = EmailMessage()
        mail["From"] = "kit@example.org"
        mail.set_content(text, cte=["base64", "quoted-printable", "8bit"][number % 3])
        mails.append(b"From kit Tue May 21 21:05:33 2024\n" + bytes(mail) + b"\n")
    return b"".join(mails)


paragraphs = each("<p>{text}</p>", html.escape)
slack = records(lambda who, text: {"ts": "1", "user": who, "text": text})
WRITERS = {
    "android.txt": each("21/05/2024, 21:05 - {who}: {text}\n"),
    "iphone.txt": each("[21/05/2024, 21:05:33] {who}: {text}\n"),
    "qq.txt": each("2024-05-21 21:05:33 {who}(10001)\n{text}\n\n"),
    "line.txt": around("[LINE] Chat\n\n2024/05/21(Tue)\n", each("21:05\t{who}\t{text}\n")),
    "irc.log": each("[21:05] <kit> {text}\n"),
    "song.lrc": each("[00:{second:02}.00]{text}\n"),
    "verses.txt": each("Sea 1:{verse} {text}\n"),
    "a.csv": table([["id", "author", "text"]]),
    "a.tsv": table([["id", "author", "text"]], delimiter="\t"),
    "a.jsonl": lambda chat: "".join(json.dumps({"type": "Call", "text": text}) + "\n" for _, text in chat),
    "telegram.json": records(lambda who, text: {"type": "message", "from": who, "text": text}),
    "discord.json": records(lambda who, text: {"type": "Default", "author": {"name": who}, "content": text}),
    "messenger.json": records(
        lambda who, text: {"sender_name": who, "timestamp_ms": 1, "content": text.encode().decode("latin-1")}
    ),
    "slack.zip": lambda chat: zipped({"1.json": slack(chat[:3]), "2.json": slack(chat[3:])}),
    "a.ipynb": lambda chat: json.dumps({"nbformat": 4, "cells": [{"source": [text]} for _, text in chat]}),
    "a.xml": around("<posts>", each("<post><text>{text}</text></post>", html.escape), "</posts>"),
    "a.mbox": mailbox,
    "a.srt": each("{n}\n00:00:01,000 --> 00:00:02,000\n{text}\n\n"),
    "a.vtt": around("WEBVTT\n\n", each("{n}\n00:01.000 --> 00:02.000\n<v {who}>{text}\n\n", html.escape)),
    "a.ass": around(
        "[Script Info]\n[Events]\n", each("Dialogue: 0,0:00:{second:02}.00,0:01:00.00,A,,0,0,0,,{text}\n")
    ),
    "a.html": paragraphs,
    "a.epub": lambda chat: epub(paragraphs(chat[:3]), paragraphs(chat[3:])),
    "a.docx": lambda chat: docx(word_paragraphs(*(html.escape(text) for _, text in chat))),
    "a.pdf": lambda chat: pdf(*([text for _, text in chat[n : n + 50]] for n in range(0, len(chat), 50))),
    "a.conllu": lambda chat: "".join(
        "".join(f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in enumerate([*text.split(), "."], 1)) + "\n"
        for _, text in chat
    ),
}
