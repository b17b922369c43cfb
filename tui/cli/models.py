"""The commands that list, delete, mix, import and export models."""

from typing import Any

import click

from engine.base.formatting import show_perplexity
from engine.corpus.reading import OPENING, Reading
from engine.library.listing import Listing
from engine.library.mixing import MixSettings
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.following import conclude, record
from tui.cli.options import flags, json_flag, model_name, model_names, path, path_flag


@click.command("models")
@json_flag
def models_command(as_json: bool) -> None:
    """List the models, with their status."""
    listings = Workspace().models()
    if as_json:
        for listing in listings:
            output.emit(record(listing))
    elif listings:
        _draw_list(listings)
    else:
        output.remark("There are no models yet. Try `nextword train starter`.")
    output.remark(*(f"{listing.name}: {listing.problem}" for listing in listings if listing.problem))
    output.remark(*(f"{listing.name}: {caveat}" for listing in listings for caveat in listing.caveats))


def _draw_list(listings: list[Listing]) -> None:
    from tui.style import MUTED, line
    from tui.training.drawing import status
    from tui.training.status import duration

    headings = ("name", "kind", "corpus", "perplexity", "measured on", "time", "status")
    table = output.table(*headings, numeric=("perplexity", "time"))
    texts = dict.fromkeys(listing.measured_on for listing in listings if listing.measured_on)
    notes = {text: f"note {number}" for number, text in enumerate(texts, 1)}
    for listing in listings:
        cells = [
            listing.name,
            listing.kind,
            listing.corpus.name if listing.corpus else None,
            show_perplexity(listing.run.valid_perplexity),
            notes.get(listing.measured_on or ""),
            duration(listing.seconds) if listing.seconds else None,
        ]
        state = status(listing)
        if listing.status == "training":  # it is then only a percentage
            state = line("training ", state)
        table.add_row(*(line(cell or "–") for cell in cells), state)
    output.draw(table, *(line((f"{note}: {text}", MUTED)) for text, note in notes.items()))


@click.command("delete")
@model_name
def delete_command(name: str) -> None:
    """Delete a model, and stop its training."""
    Workspace().delete(name)
    output.remark(f"Deleted {name}.")


@click.command("mix")
@model_names
@click.option("--name", help="What to call the mixture.")
@flags(MixSettings)
@path_flag("--valid", "Fit the weights on this text instead of the validation part.")
@flags(Reading, only=OPENING)
@json_flag
def mix_command(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Average models that have one kind of token, of one text or of several.

    \b
      nextword mix kn lstm --name both --cache
      nextword mix austen doyle --weights 3,1
    """
    with output.progress_bar() as progress:
        listing = Workspace().mix(*names, progress=progress, **options)
    conclude(listing, as_json)


@click.command("import")
@path("source", "FILE|hf:MODEL")
@click.option("--name", required=True, help="What to call the model.")
@flags(Reading, only=("tokens", "unit", "encoding", "lowercase"))
@json_flag
def import_command(source: str, name: str, as_json: bool, **reading: Any) -> None:
    """Bring in an ARPA file, a model's zip file, or a pretrained Transformer.

    An ARPA model reads space-separated tokens in lines, unless its file or the flags say otherwise.

    \b
      nextword import hf:openai-community/gpt2 --name gpt2
      nextword import model.arpa.gz --name kenlm
    """
    with output.progress_bar() as progress:
        listing = Workspace().import_model(source, name, progress, **reading)
    conclude(listing, as_json)


@click.command("export")
@model_name
@path("file", "FILE.arpa|FILE.zip")
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@click.option(
    "--with-text", is_flag=True, help="Put the whole text and the run in the zip file, to move your own work."
)
def export_command(name: str, file: str, force: bool, with_text: bool) -> None:
    """Write a model to a zip file, or an n-gram model to ARPA (.arpa or .arpa.gz).

    The file holds the model alone, with no training text, speakers' names, paths or samples.
    """
    with output.progress_bar() as progress:
        warning = Workspace().export_model(name, file, progress, force=force, with_text=with_text)
    output.remark(f"Wrote {file}. {warning}")
