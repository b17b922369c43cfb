"""Records the app in a pty, and draws the README's animation and the guide's pictures: `make pictures`."""

import tempfile
import time
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont
from pyte.screens import Char

from tests.support.processes import NEXTWORD, end_workers
from tests.support.terminal import DOWN, ENTER, ESCAPE, UP, Terminal

COLUMNS, ROWS = 120, 35
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 8, 16, 13.3, 8
FRAME_SECONDS = 0.2
FEATURES = 4  # the most that the inside view goes round
PAPER, INK = "#14171c", "#d8dee6"
COLOURS = {
    "cyan": "#4fc7dc",
    "green": "#7bc96f",
    "brown": "#e5c062",  # pyte's name for yellow
    "red": "#ee7b7b",
    "magenta": "#d18be8",
    "blue": "#5f8fe8",
    "black": "#14171c",
    "white": "#d8dee6",
    "brightblack": "#4a525e",
}

Screen = tuple[tuple[Char, ...], ...]


class Recording:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.screens: list[Screen] = []
        self.stills: dict[str, Screen] = {}

    def show(self, seconds: float, speed: float = 1) -> None:
        for _ in range(round(seconds / FRAME_SECONDS)):
            self.terminal.listen(speed * FRAME_SECONDS)
            self.terminal.until("")  # it brings the emulated screen up to date
            cells = self.terminal.screen.buffer
            self.screens.append(tuple(tuple(cells[y][x] for x in range(COLUMNS)) for y in range(ROWS)))

    def keep(self, name: str) -> None:
        """The present screen is one of the guide's pictures."""
        self.stills[name] = self.screens[-1]

    def press(self, keys: str, seconds: float, then: str | None = None) -> None:
        self.terminal.press(keys, then)
        self.show(seconds)


def perform(recording: Recording) -> None:
    recording.press("", 3, then="n-gram model")
    recording.keep("start")
    recording.press("w", 2, then="Kneser-Ney")
    recording.keep("why")
    recording.press("C", 2, then="def kneser_ney")
    recording.keep("code")
    recording.press("C", 0.2)
    recording.press("w", 0.2)
    recording.press(" ", 4)
    recording.press(" ", 0.4)
    recording.press("s", 1)
    recording.keep("sampler")
    for key in (UP, UP, DOWN, DOWN):
        recording.press(key, 0.4)
    recording.press(ESCAPE, 0.2)
    recording.press(f"t{DOWN}12", 1.2)
    recording.press(ENTER, 0.2, then="↑ perplexity")
    deadline = time.monotonic() + 60
    while "finished" not in recording.terminal.text and time.monotonic() < deadline:
        recording.show(FRAME_SECONDS, speed=3)
    recording.show(1.4)
    recording.keep("training")
    recording.press(f'e"Come here," said the{ENTER}u', 1, then="── neuron")
    recording.terminal.until(lambda text: "looking for neurons" not in text)
    for _ in range(FEATURES):
        if "being in quotes" not in recording.terminal.text:
            recording.press("U", 0.4)
    recording.press(" ", 5)
    recording.keep("inside")
    recording.press(" 5", 0.2, then="The closest to real text")
    recording.press("z", 4)


@cache
def font_with(character: str, is_bold: bool) -> ImageFont.FreeTypeFont:
    """matplotlib brings both. Only the second has Braille."""
    weight = "bold" if is_bold else "normal"
    mono, sans = (
        font_manager.findfont(font_manager.FontProperties(family=family, weight=weight))
        for family in ("DejaVu Sans Mono", "DejaVu Sans")
    )
    return ImageFont.truetype(mono if FT2Font(mono).get_char_index(ord(character)) else sans, FONT_SIZE)


def colour(name: str, default: str) -> str:
    if name == "default":
        return default
    return COLOURS.get(name) or COLOURS.get(name.removeprefix("bright")) or f"#{name}"


@cache
def draw_cell(cell: Char) -> Image.Image:
    ink, paper = colour(cell.fg, INK), colour(cell.bg, PAPER)
    if cell.reverse:
        ink, paper = paper, ink
    image = Image.new("RGB", (CELL_WIDTH, CELL_HEIGHT), paper)
    pen = ImageDraw.Draw(image)
    if cell.data.strip():
        pen.text((CELL_WIDTH / 2, CELL_HEIGHT - 4), cell.data, ink, font_with(cell.data[0], cell.bold), "ms")
    if cell.underscore:
        pen.line((0, CELL_HEIGHT - 2, CELL_WIDTH, CELL_HEIGHT - 2), ink)
    return image


def draw(screen: Screen) -> Image.Image:
    image = Image.new("RGB", (COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN), PAPER)
    for y, row in enumerate(screen):
        for x, cell in enumerate(row):
            image.paste(draw_cell(cell), (MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT))
    return image


def save(frames: list[Image.Image], path: Path) -> None:
    """All share one palette, so that a frame need hold only what has changed."""
    width, height = frames[0].size
    some = frames[::8]
    sheet = Image.new("RGB", (width, height * len(some)))
    for index, frame in enumerate(some):
        sheet.paste(frame, (0, index * height))
    palette = sheet.quantize(64, Image.Quantize.FASTOCTREE)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        path, save_all=True, append_images=others, duration=1000 * FRAME_SECONDS, loop=0, optimize=True
    )


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        try:
            with Terminal(NEXTWORD, size=(COLUMNS, ROWS), NEXTWORD_HOME=home) as terminal:
                recording = Recording(terminal)
                perform(recording)
        finally:
            end_workers(home)
    save([draw(screen) for screen in recording.screens], folder / "animation.gif")
    for name, screen in recording.stills.items():
        draw(screen).quantize(64, Image.Quantize.FASTOCTREE).save(folder / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(Path(__file__).with_name("pictures"))
