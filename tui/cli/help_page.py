"""Lays out `--help`. click counts characters, and breaks lines only at spaces, so Chinese would overflow."""

import re
from collections.abc import Iterable

import click

from engine.base.messages import _
from engine.base.wrapping import wrapped

_AS_IT_STANDS = "\b\n"  # click's mark for a paragraph that is not to be wrapped


class Formatter(click.HelpFormatter):
    def write_heading(self, heading: str) -> None:
        self.write(" " * self.current_indent)
        self.write(_("{heading}:", heading=heading))
        self.write("\n")

    def write_text(self, text: str) -> None:
        margin = " " * self.current_indent
        for number, paragraph in enumerate(text.split("\n\n")):
            self.write("\n" if number else "")
            if paragraph.startswith(_AS_IT_STANDS):
                lines = paragraph.removeprefix(_AS_IT_STANDS).splitlines()
            else:
                lines = wrapped(paragraph, self.width - len(margin))
            self.write("".join(f"{margin}{line}\n" for line in lines))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        """Each name with its explanation beside it, or under it if the name is longer than `col_max`."""
        rows = list(rows)
        column = min(max(len(name) for name, _about in rows), col_max) + col_spacing
        margin = " " * self.current_indent
        for name, about in rows:
            if len(name) + col_spacing > column:
                self.write(f"{margin}{name}\n")
                name = ""
            for line in wrapped(about, max(self.width - len(margin) - column, 10)):
                self.write(f"{margin}{name:<{column}}{line}".rstrip() + "\n")
                name = ""


class Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each with the whole first sentence of its help."""
        commands = [(name, self.get_command(ctx, name)) for name in self.list_commands(ctx)]
        with formatter.section(_("Commands")):
            formatter.write_dl([(name, _first_sentence(each.help or "")) for name, each in commands if each])


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.?])\s|(?<=[。？])", text)[0]


click.Context.formatter_class = Formatter
