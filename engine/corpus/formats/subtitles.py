"""Subtitles. A record is one turn of speech: a cue, each speaker's part of it, or cues that run on.

pysubs2 parses ASS and SAMI. It does not parse SRT and WebVTT here, since it loses text: a last line
that is a number, and any line that times two of its words.
"""

import html
import re
import warnings
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from engine.base.errors import UserError, first_line
from engine.base.hints import Fix, Hint
from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content
from engine.corpus.formats.records import Column, RecordCategories, Speaker, from_column
from engine.corpus.languages import is_unspaced
from engine.corpus.layout.measures import MOST, NEARLY_ALL, share
from engine.corpus.reading import Selection
from engine.corpus.tally import Category, Item

#: A sign of each format in a file's first lines. Any other is SRT.
_SIGNS = {"vtt": r"\AWEBVTT", "ass": r"\A\[Script Info", "sami": r"(?i)\A<SAMI"}
_TIME = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIMING = re.compile(rf"^[^\S\n]*{_TIME}(?:[ \t]*-->[ \t]*{_TIME}.*|(?<=\.\d{{3}}),{_TIME})$", re.MULTILINE)
_NOTE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
_VOICE = re.compile(r"<v(?:\.\S+)?[ \t]([^<>]{1,80})>")
_TAG = re.compile(
    r"<r[tp]>[^<>]*|</v>|</?(?i:[bcipsu]|br|em|font|lang|ruby|r[tp]|span|strong)\b[^<>]{0,200}>|<\d[\d:.]+>"
    r"|\{\\[^{}]{0,200}\}|&(?:lrm|rlm);|[\u200e\u200f]"
)
_OVERRIDE, _DRAWING = re.compile(r"\{[^{}]*\}|\\[Nnh]"), re.compile(r"\\p[1-9]")
_ESCAPES = {r"\N": "\n", r"\n": "\n", r"\h": " "}
_SOUND = re.compile(
    r"(?<![A-Za-z])\[[^\[\]]{0,200}\]|(?:^|(?<=^- )|(?<=^-))\([^()]{0,200}\)|[♪♫]", re.MULTILINE
)
_NEW_TURN = re.compile(r"(?:[-–—]|>>)\s*(?!\d)")
_NAME = re.compile(r"([^\W\d][^:\n]{0,40}):\s+")
_NAME_IN_CAPITALS = re.compile(r"([A-Z][A-Z0-9 .'#-]{1,30}):\s+")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)]*$")
_PUNCTUATED = 0.2  # the share of the turns that end a sentence, if the subtitles have stops at all
_LONGEST_TURN = 500  # characters


_TURNS = RecordCategories(
    Category(
        "turn of speech",  # not a message
        lambda n: ngettext("{count:,} turn of speech", "{count:,} turns of speech", n),
    ),
    Category(
        "turn with no text",  # not a message
        lambda n: ngettext("{count:,} turn with no text", "{count:,} turns with no text", n),
    ),
    Category(
        "turn by others",  # not a message
        lambda n: ngettext("{count:,} turn by others", "{count:,} turns by others", n),
    ),
)
_WORDLESS_TURNS = Category(
    "turn with no words",  # not a message
    lambda n: ngettext("{count:,} turn with no words", "{count:,} turns with no words", n),
)
_SOUNDS = Category(
    "sound in brackets",  # not a message
    lambda n: ngettext("{count:,} sound in brackets", "{count:,} sounds in brackets", n),
)
_ROLLED_LINES = Category(
    "line shown again as the captions roll",  # not a message
    lambda n: ngettext(
        "{count:,} line shown again as the captions roll",
        "{count:,} lines shown again as the captions roll",
        n,
    ),
)


class _Turn(NamedTuple):
    text: str
    speaker: Speaker
    #: Whether a dash or a name says that another person begins.
    is_new: bool

    @property
    def has_words(self) -> bool:
        return any(map(str.isalnum, self.text))


def looks_like(text: str, selection: Selection) -> bool:
    start = text[:2000].lstrip()
    timing = _TIMING.search(start)
    return _format(text) != "srt" or (timing is not None and start.count("\n", 0, timing.start()) < 3)


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    format = _format(text)
    cues = _timed_cues(text, format) if format in ("srt", "vtt") else _events(name, text, format)
    if not cues:
        cause = _("{name} has no subtitles: no line gives a cue's times.", name=name)
        raise UserError(cause, Hint(Fix.TRY_RAW))
    cues, repeats = _each_line_once([_TAG.sub("", cue).strip() for cue in cues])
    # Zoom names the speaker of every cue. Elsewhere, only capitals tell a name from the start of a sentence.
    names = _NAME if share(cues, _NAME.match) > NEARLY_ALL else _NAME_IN_CAPITALS
    turns = [turn for cue in cues for turn in _turns(cue, names) if turn.text]
    wordless = [turn.text for turn in turns if not turn.has_words]
    turns = _run_on([turn for turn in turns if turn.has_words])
    column = Column("text", [turn.text for turn in turns], [turn.speaker for turn in turns])
    left: list[Item] = [
        _("the times and tags"),
        _SOUNDS.dropped(_SOUND.findall("\n".join(cues))),
        _WORDLESS_TURNS.dropped(wordless),
        _ROLLED_LINES.dropped(repeats),
    ]
    return replace(from_column(name, format, column, selection, _TURNS, left), is_talk=True)


def _format(text: str) -> str:
    return next((format for format, sign in _SIGNS.items() if re.search(sign, text[:2000].lstrip())), "srt")


def _timed_cues(text: str, format: str) -> list[str]:
    """What follows each line of times, without the next cue's number or name."""
    before, *cues = _TIMING.split(_NOTE.sub("", text) if format == "vtt" else text)
    is_numbered = before.strip()[-1:].isdigit() and format == "srt"
    for place, cue in enumerate(cues):
        rest, _, last = cue.rstrip().rpartition("\n")
        is_set_apart = bool(rest.strip()) and not rest.rpartition("\n")[2].strip()
        has_next = place + 1 < len(cues)
        is_number = last.strip().isdigit() and (is_set_apart or (is_numbered and has_next))
        is_name = format == "vtt" and has_next and rest.endswith("\n") and not cue.endswith("\n\n")
        if is_number or is_name:
            cues[place] = rest
    return cues


def _events(name: str, text: str, format: str) -> list[str]:
    """The cues of ASS or SAMI, as WebVTT would write them. An effect may draw one event in several layers."""
    import pysubs2

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            events = sorted(pysubs2.SSAFile.from_string(text, format))
    except (ValueError, LookupError, NotImplementedError) as error:
        cause = _(
            "{name} is not sound {format} ({error}).",
            name=name,
            format=format.upper(),
            error=first_line(error),
        )
        raise UserError(cause, Hint(Fix.MEND_OR_RAW)) from None
    # Its own `is_drawing` and `plaintext` take quadratic time in the tags of a line.
    spoken = [event for event in events if not event.is_comment and not _DRAWING.search(event.text)]
    distinct = dict.fromkeys(
        (event.start, event.name.strip(), _OVERRIDE.sub(lambda found: _ESCAPES.get(found[0], ""), event.text))
        for event in spoken
    )
    return [_as_cue(who, said) for _start, who, said in distinct]


def _as_cue(who: str, said: str) -> str:
    voice = f"<v {html.escape(who)}>" if who else ""
    return voice + html.escape(said, quote=False)


def _each_line_once(cues: list[str]) -> tuple[list[str], list[str]]:
    """The cues without repeats, and the repeats. An automatic caption begins as the last one ended."""
    lines = [[line.strip() for line in cue.split("\n") if line.strip()] for cue in cues if cue]
    rolls = [False, *(before[-1] == after[0] for before, after in pairwise(lines))]
    with_more = [rolled for rolled, cue in zip(rolls, lines, strict=False) if len(cue) > 1]
    if share(with_more, bool) <= MOST or sum(rolls) < len(lines) / 3:
        return cues, []
    pairs = list(zip(rolls, lines, strict=True))
    once = [line for rolled, cue in pairs for line in (cue[1:] if rolled else cue)]
    return once, [cue[0] for rolled, cue in pairs if rolled]


def _turns(cue: str, names: re.Pattern[str]) -> list[_Turn]:
    turns: list[_Turn] = []
    for line in _VOICE.sub("\n\\g<0>", _SOUND.sub("", cue)).split("\n"):
        voice = _VOICE.match(line)
        line = html.unescape(line[voice.end() :] if voice else line).strip()
        dash = _NEW_TURN.match(line)
        line = line[dash.end() :] if dash else line
        named = names.match(line)
        line = line[named.end() :] if named else line
        who = voice or named
        if dash or who or not turns:
            turns.append(_Turn(line, (html.unescape(who[1]),) if who else (), is_new=bool(dash or named)))
        else:
            turns[-1] = turns[-1]._replace(text=_joined(turns[-1].text, line))
    return turns


def _run_on(turns: list[_Turn]) -> list[_Turn]:
    """Joins the cues that a sentence runs over."""
    if share(turns, lambda turn: _SENTENCE_END.search(turn.text)) < _PUNCTUATED:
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
