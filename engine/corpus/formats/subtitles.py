"""SRT and WebVTT. A record is one turn of speech: a cue, each speaker's part of it, or cues that run on."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import Column, Speaker, from_column
from engine.corpus.reading import Selection
from engine.corpus.scripts import is_unspaced
from engine.errors import UserError
from engine.progress import Progress
from engine.remedies import Action, Remedy

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIMING = re.compile(rf"^[^\S\n]*{_TIME} *--> *{_TIME}.*$", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.\S+)? ([^<>]{1,80})>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<\d[\d:.]+>|\{\\[^{}]{0,200}\}")
_SOUND = re.compile(r"\[[^\[\]]{0,200}\]|(?:^|(?<=^- )|(?<=^-))\([^()]{0,200}\)|[♪♫]", re.MULTILINE)
_NEW_TURN = re.compile(r"(?:[-–—]|>>)\s*(?!\d)")
_NAME = re.compile(r"([^\W\d][^:\n]{0,40}):\s+")
_NAME_IN_CAPITALS = re.compile(r"([A-Z][A-Z0-9 .'#-]{1,30}):\s+")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)]*$")
_ROLLING = re.compile(r"<\d[\d:.]+>")  # automatic captions time each word, and show each line twice
_PUNCTUATED = 0.2  # the share of the turns that end a sentence, if the subtitles have stops at all
_NEARLY_ALL = 0.8
_LONGEST_TURN = 500  # characters


class _Turn(NamedTuple):
    text: str
    speaker: Speaker
    #: Whether a dash or a name says that another person begins.
    is_new: bool


def looks_like(text: str) -> bool:
    start = text[:2000].lstrip()
    timing = _TIMING.search(start)
    return start.startswith("WEBVTT") or (timing is not None and start.count("\n", 0, timing.start()) < 3)


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    is_vtt = text.lstrip().startswith("WEBVTT")
    cues = [_payload(part, is_vtt) for part in _TIMING.split(text)[1:]]
    if not cues:
        raise UserError(f"{name} has no subtitles: no line gives a cue's times.", Remedy(Action.TRY_RAW))
    # Zoom names the speaker of every cue. Elsewhere, only capitals tell a name from the start of a sentence.
    all_named = sum(bool(_NAME.match(cue)) for cue in cues) > _NEARLY_ALL * len(cues)
    names = _NAME if all_named else _NAME_IN_CAPITALS
    by_cue = [list(_turns(cue, names)) for cue in _each_line_once(cues)]
    turns = _run_on([turn for turns in by_cue for turn in turns])
    column = Column("text", [turn.text for turn in turns], [turn.speaker for turn in turns])
    silent = sum(not turns for turns in by_cue)
    left: list[Tally | str] = ["the times, tags and [sounds]", Tally(silent, "cue", "with no speech")]
    return from_column(
        name, "vtt" if is_vtt else "srt", column, selection, Tally(0, "turn", "of speech"), left
    )


def _payload(after_timing: str, is_vtt: bool) -> str:
    """Without the next cue's number or name, and any note before that."""
    if is_vtt:
        return after_timing.partition("\n\n")[0].strip()
    text, _, last_line = after_timing.rstrip().rpartition("\n")
    return text.strip() if text and last_line.strip().isdigit() else after_timing.strip()


def _each_line_once(cues: list[str]) -> list[str]:
    if not any(map(_ROLLING.search, cues)):
        return cues
    lines = filter(None, (_TAG.sub("", line).strip() for cue in cues for line in cue.split("\n")))
    return [line for line, _ in groupby(lines)]


def _turns(cue: str, names: re.Pattern[str]) -> Iterator[_Turn]:
    turns: list[_Turn] = []
    for line in _SOUND.sub("", _TAG.sub(_keep_voice, cue)).split("\n"):
        voice = _VOICE.search(line)
        line = html.unescape(_VOICE.sub("", line)).strip()
        dash = _NEW_TURN.match(line)
        line = line[dash.end() :] if dash else line
        named = names.match(line)
        line = line[named.end() :] if named else line
        who = voice or named
        if dash or who or not turns:
            turns.append(_Turn(line, (who[1],) if who else (), is_new=bool(dash or named)))
        else:
            turns[-1] = turns[-1]._replace(text=_joined(turns[-1].text, line))
    return (turn for turn in turns if any(map(str.isalnum, turn.text)))


def _keep_voice(tag: re.Match[str]) -> str:
    return tag[0] if _VOICE.fullmatch(tag[0]) else ""


def _run_on(turns: list[_Turn]) -> list[_Turn]:
    """Joins the cues that a sentence runs over."""
    if sum(bool(_SENTENCE_END.search(turn.text)) for turn in turns) < _PUNCTUATED * len(turns):
        return turns
    joined = turns[:1]
    for turn in turns[1:]:
        last = joined[-1]
        is_unfinished = not _SENTENCE_END.search(last.text) and len(last.text) < _LONGEST_TURN
        goes_on = turn.text[0].islower() or last.text.endswith(",")
        if is_unfinished and goes_on and not turn.is_new and turn.speaker in ((), last.speaker):
            joined[-1] = last._replace(text=_joined(last.text, turn.text))
        else:
            joined.append(turn)
    return joined


def _joined(first: str, second: str) -> str:
    if is_unspaced(first[-1:]) and is_unspaced(second[:1]):
        return first + second
    return f"{first} {second}".strip()
