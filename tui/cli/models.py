"""The commands that list, delete, mix, import and export models."""

from typing import Any

import click

from engine.base.formatting import show_perplexity
from engine.base.messages import _, sentences
from engine.corpus.reading import OPENING, Reading
from engine.library.listing import Listing
from engine.library.mixtures import MixSettings
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import examples, flags, json_flag, model_name, model_names, paragraphs, path, path_flag
from tui.cli.training import model_record, report_outcome


@click.command("models", help=_("List the models, with their status."))
@json_flag
def models_command(as_json: bool) -> None:
    listings = Workspace().models()
    if as_json:
        for listing in listings:
            output.emit(model_record(listing))
    elif listings:
        _draw_list(listings)
    else:
        output.note(_("There are no models yet. Try `nextword train starter`."))
    output.note(*(f"{listing.name}: {listing.problem}" for listing in listings if listing.problem))
    output.note(*(f"{listing.name}: {caveat}" for listing in listings for caveat in listing.caveats))


def _draw_list(listings: list[Listing]) -> None:
    from engine.base.formatting import duration
    from tui.style import MUTED, line
    from tui.training.drawing import status

    perplexity, time = _("perplexity"), _("time")
    headings = (_("name"), _("kind"), _("corpus"), perplexity, _("measured on"), time, _("status"))
    table = output.table(*headings, numeric=(perplexity, time))
    texts = dict.fromkeys(listing.measured_on for listing in listings if listing.measured_on)
    footnotes = {text: _("note {number}", number=number) for number, text in enumerate(texts, 1)}
    for listing in listings:
        cells = [
            listing.name,
            listing.kind,
            listing.corpus.name if listing.corpus else None,
            show_perplexity(listing.run.valid_perplexity),
            footnotes[listing.measured_on] if listing.measured_on else None,
            duration(listing.seconds) if listing.seconds else None,
        ]
        state = status(listing)
        if listing.status == "training":  # it is then only a percentage
            state = line(listing.status_label, " ", state)
        table.add_row(*(line(cell or "–") for cell in cells), state)
    output.draw(
        table,
        *(line((_("{term}: {meaning}", term=note, meaning=text), MUTED)) for text, note in footnotes.items()),
    )


@click.command("delete", help=_("Delete a model, and stop its training."))
@model_name
def delete_command(name: str) -> None:
    Workspace().delete(name)
    output.note(_("Deleted {name}.", name=name))


@click.command(
    "mix",
    help=_("Interpolate models. They need one kind of token, but may be of several corpora."),
    epilog=examples("""
        nextword mix kn lstm --name both --cache
        nextword mix austen doyle --weights 3,1
    """),  # not a message
)
@model_names
@click.option("--name", help=_("What to call the mixture."))
@flags(MixSettings)
@path_flag("--valid", _("Fit the weights on this text instead of the validation set."))
@flags(Reading, only=OPENING)
@json_flag
def mix_command(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    with output.progress_bar() as progress:
        listing = Workspace().mix(*names, progress=progress, **options)
    report_outcome(listing, as_json)


@click.command(
    "import",
    help=paragraphs(
        _("Import an ARPA file, a zip file, or a pretrained Transformer."),
        _("An ARPA model reads space-separated tokens in lines, unless its file or the flags say otherwise."),
    ),
    epilog=examples("""
        nextword import hf:openai-community/gpt2 --name gpt2
        nextword import model.arpa.gz --name kenlm
    """),  # not a message
)
@path("source", "FILE|hf:MODEL")
@click.option("--name", required=True, help=_("What to call the model."))
@flags(Reading, only=("tokens", "unit", "encoding", "lowercase"))
@json_flag
def import_command(source: str, name: str, as_json: bool, **reading: Any) -> None:
    with output.progress_bar() as progress:
        listing = Workspace().import_model(source, name, progress, **reading)
    report_outcome(listing, as_json)


@click.command(
    "export",
    help=paragraphs(
        _("Export a model to a zip file. An n-gram model may also go to ARPA (.arpa or .arpa.gz)."),
        _("The file holds the model alone, with no training text, speakers' names, paths or samples."),
    ),
)
@model_name
@path("file", "FILE.arpa|FILE.zip")
@click.option("--force", is_flag=True, help=_("Overwrite the file if it exists."))
@click.option(
    "--with-text",
    is_flag=True,
    help=_("Put the whole text and the run in the zip file, to move your own work."),
)
def export_command(name: str, file: str, force: bool, with_text: bool) -> None:
    with output.progress_bar() as progress:
        warning = Workspace().export_model(name, file, progress, force=force, with_text=with_text)
    output.note(sentences(_("Wrote {file}.", file=file), warning))
