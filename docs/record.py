"""Records the app in a pty, and draws the README's animation and the guide's pictures: `make pictures`."""

import os
import tempfile
import time
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont
from pyte.screens import Char

from engine.base.wrapping import cell_width
from tests.support.processes import NEXTWORD, end_workers, nextword
from tests.support.terminal import DOWN, ENTER, ESCAPE, HOME, LEFT, RIGHT, UP, Terminal
from tui.screenshot import BLOCKS
from tui.themes import DARK

COLUMNS, ROWS = 120, 36
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 8, 16, 13.3, 8
FRAME_SECONDS = 0.2
FEATURES = 4  # the most that the inside view goes round
PAPER, INK = DARK.theme.background, DARK.theme.foreground
SIMPLIFIED = 2  # its face among those of Noto Sans CJK
COLOURS = 128  # in a picture's palette

Screen = tuple[tuple[Char, ...], ...]


class Recording:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.screens: list[Screen] = []
        self.stills: dict[str, Screen] = {}

    def look(self, seconds: float) -> Screen:
        self.terminal.listen(seconds)
        self.terminal.until("")  # it brings the emulated screen up to date
        cells = self.terminal.screen.buffer
        return tuple(tuple(cells[y][x] for x in range(COLUMNS)) for y in range(ROWS))

    def show(self, seconds: float, speed: float = 1) -> None:
        self.screens += [self.look(speed * FRAME_SECONDS) for _ in range(round(seconds / FRAME_SECONDS))]

    def keep(self, name: str) -> None:
        """The present screen is one of the guide's pictures."""
        self.stills[name] = self.look(0.5)

    def press(self, keys: str, seconds: float = 0, then: str | None = None) -> None:
        """The animation shows so many seconds of what follows."""
        self.terminal.press(keys, then)
        self.show(seconds)

    def repeat(self, key: str, times: int, seconds: float = FRAME_SECONDS) -> None:
        for _ in range(times):
            self.press(key, seconds)


def perform_ngram(recording: Recording) -> None:
    recording.press("", then="could come next")
    recording.keep("start")
    recording.press("w", then="What each order adds")
    recording.keep("why")
    recording.press("C", then="def kneser_ney")
    recording.keep("code")
    recording.press("Cwz" + "c" * 5)  # going round the colourings puts the welcome away

    recording.press("s", 1)
    recording.repeat(UP, 9)
    recording.show(0.6)
    recording.repeat(DOWN, 9)
    recording.press(RIGHT * 2, 0.4)
    recording.repeat(DOWN, 8)
    recording.keep("sampler")
    recording.show(0.8)
    recording.press(UP * 8 + ESCAPE)
    recording.press("-- ", 3)
    recording.press(" ++z")

    recording.press(f"eShe could not{ENTER}b", then="whole path")
    recording.keep("beam")
    recording.press(LEFT * 8, 0.8)
    recording.repeat(RIGHT, 3, seconds=1)
    recording.press("b5", then="distinct bigrams")
    recording.keep("decoding")
    recording.press("3")


def perform_networks(recording: Recording) -> None:
    recording.press(f"t{DOWN}15{ENTER}", then="↑ perplexity")
    deadline = time.monotonic() + 60
    while "finished" not in recording.terminal.text and time.monotonic() < deadline:
        recording.show(FRAME_SECONDS, speed=8)
    recording.press("2z", 1.4)
    recording.keep("training")
    for kind in ("rnn", "transformer"):
        nextword("train", "starter", "--model", kind, "--name", kind, "--steps", 600)

    recording.press(f'z3e"Come here," said the king. "I have a{ENTER}u', then="── neuron")
    recording.terminal.until(lambda text: "looking for neurons" not in text)
    for _ in range(FEATURES):
        if "quot" not in recording.terminal.text:
            recording.press("U")
    recording.press("n" * 8)
    recording.keep("inside")
    recording.press(" ", 2)
    recording.press(f" mtransformer{ENTER}", then="· head")
    recording.keep("attention")
    recording.repeat("j", 2, seconds=0.8)

    recording.press(f"ueThe old woman{ENTER}B", 3, then="forget gate f")
    recording.keep("gradient")
    recording.press("BW", 2, then="perplexity")
    recording.press("", then="The page is full")
    recording.keep("side")
    recording.show(2)

    recording.press("WQ", then="round 1 of")
    recording.press("\t", then="Which came next")
    recording.press(ENTER * 20, then="geometric mean")
    recording.keep("game")


def perform_training(recording: Recording) -> None:
    recording.press(f"Qt{UP}{RIGHT * 2}{ENTER}", then="overfitted")
    recording.press(LEFT + HOME, then="This is step 0")
    recording.terminal.until(lambda text: "working it out" not in text)
    recording.repeat(RIGHT, 6, seconds=0.6)
    recording.keep("timeline")

    recording.press(f"t{UP}{LEFT}{ENTER}", then="Training diverged")
    recording.press(f"r0.25{ENTER}", then="Overlay")
    recording.terminal.until(lambda text: "levelled off" in text or "still improving" in text)
    recording.press("  ", then="before clipping")
    recording.keep("overlay")

    recording.press("Z", then="The Transformer copies")
    recording.keep("race")
    recording.press(f"{LEFT} ", then="On a GPU")
    recording.look(1.5)
    recording.keep("parallel")


@cache
def font_with(character: str, is_bold: bool) -> ImageFont.FreeTypeFont:
    """matplotlib brings both DejaVu fonts. Only the second has Braille. Chinese needs Noto Sans CJK."""
    weight = "bold" if is_bold else "normal"
    if cell_width(character) == 2:
        wide = font_manager.FontProperties(family="Noto Sans CJK JP", weight=weight)
        return ImageFont.truetype(
            font_manager.findfont(wide, fallback_to_default=False), CELL_HEIGHT - 1, SIMPLIFIED
        )
    mono, sans = (
        font_manager.findfont(font_manager.FontProperties(family=family, weight=weight))
        for family in ("DejaVu Sans Mono", "DejaVu Sans")
    )
    return ImageFont.truetype(mono if FT2Font(mono).get_char_index(ord(character)) else sans, FONT_SIZE)


def colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


@cache
def draw_cell(cell: Char) -> Image.Image:
    ink, paper = colour(cell.fg, INK), colour(cell.bg, PAPER)
    if cell.reverse:
        ink, paper = paper, ink
    image = Image.new("RGB", (cell_width(cell.data) * CELL_WIDTH, CELL_HEIGHT), paper)
    pen = ImageDraw.Draw(image)
    if cell.data in BLOCKS:  # a font's would leave seams
        left, top, right, bottom = (
            round(eighths / 8 * size) for eighths, size in zip(BLOCKS[cell.data], image.size * 2, strict=True)
        )
        image.paste(ink, (left, top, right, bottom))
    elif cell.data.strip():
        pen.text((image.width / 2, CELL_HEIGHT - 4), cell.data, ink, font_with(cell.data[0], cell.bold), "ms")
    if cell.underscore:
        pen.line((0, CELL_HEIGHT - 2, image.width, CELL_HEIGHT - 2), ink)
    return image


def draw(screen: Screen) -> Image.Image:
    image = Image.new("RGB", (COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN), PAPER)
    for y, row in enumerate(screen):
        for x, cell in enumerate(row):
            if cell.data:  # or it is the second half of a wide character
                image.paste(draw_cell(cell), (MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT))
    return image


def save(frames: list[Image.Image], path: Path) -> None:
    """All share one palette, so that a frame need hold only what has changed."""
    width, height = frames[0].size
    some = frames[::8]
    sheet = Image.new("RGB", (width, height * len(some)))
    for index, frame in enumerate(some):
        sheet.paste(frame, (0, index * height))
    palette = sheet.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        path, save_all=True, append_images=others, duration=1000 * FRAME_SECONDS, loop=0, optimize=True
    )


def start_in_chinese() -> Screen:
    with (
        tempfile.TemporaryDirectory() as home,
        Terminal(NEXTWORD, size=(COLUMNS, ROWS), NEXTWORD_HOME=home, NEXTWORD_LANGUAGE="zh") as terminal,
    ):
        terminal.until("top-p")
        return Recording(terminal).look(3)


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["NEXTWORD_HOME"] = home
        try:
            with Terminal(NEXTWORD, size=(COLUMNS, ROWS)) as terminal:
                recording = Recording(terminal)
                perform_ngram(recording)
                perform_networks(recording)
                perform_training(recording)
        finally:
            end_workers(home)
    save([draw(screen) for screen in recording.screens], folder / "animation.gif")
    for name, screen in (recording.stills | {"start-zh": start_in_chinese()}).items():
        draw(screen).quantize(COLOURS, Image.Quantize.FASTOCTREE).save(folder / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(Path(__file__).with_name("pictures"))
