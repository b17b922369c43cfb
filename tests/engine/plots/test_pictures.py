import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt
from matplotlib import font_manager
from matplotlib.colors import rgb_to_hsv, to_rgb
from matplotlib.text import Text

from engine.plots.picture import STYLE, draw_picture, lay_out
from engine.plots.plot import KIND_LOOKS, Plot, Series, looks_by_kind
from tests.support.texts import HOSTILE, TALES


def named(*names):
    return Plot("a title", "x", "y", [Series(name, [(1, 1), (2, 3)]) for name in names])


def words_in(svg):
    return {element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_users_text_stays_text():
    names = [*HOSTILE, "$x^$", "_hidden", "<script>&", "唐诗"]
    drawn = draw_picture([named(*names)], "svg")
    assert {name.replace("\x1b", "␛") for name in names} <= words_in(drawn.content)


@pytest.mark.parametrize("words", ["deals_$5_to_$10.txt", r"a\$b$ \frac{$ 100% #1", "_x^ $ $$", "<a>&amp;"])
def test_it_stays_text_in_every_place(words):
    line = Series(f"{words}1", [(1, 1), (2, 3)], labels={(1, 1): f"{words}2"})
    row = Series(f"{words}3", [(1, 0), (2, 0)])
    plots = [Plot(f"{words}4", f"{words}5", f"{words}6", [line]), Plot("", "", "", [row], y_axis=False)]
    assert {f"{words}{number}" for number in range(1, 7)} <= words_in(draw_picture(plots, "svg").content)
    assert draw_picture(plots, "png").content.startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["deals_$5_to_$10.txt and " * 6, "W" * 150])
def test_a_long_title_is_wrapped_within_its_own_plot(name):
    plot = Plot(name.strip(), "x", "y", [Series("a", [(1, 1), (2, 3)])])
    with matplotlib.rc_context(STYLE):
        figure = lay_out([plot, plot])
        figure.draw_without_rendering()
        left, right = figure.findobj(lambda each: isinstance(each, Text) and len(each.get_text()) > 100)
        assert left.get_window_extent().x1 < figure.bbox.width / 2 < right.get_window_extent().x0
        assert right.get_window_extent().x1 < figure.bbox.width
    assert "".join(left.get_text().split()) == "".join(name.split())


def test_a_files_name_with_dollars_is_in_the_plot_and_the_report_as_typed(cli, write):
    assert cli("train", write(TALES, "deals_$5_to_$10.txt"), "--name", "deals").status == 0
    assert cli("lab", "sparsity", "deals", "--samples", 2, "--plot", "deals.svg").status == 0
    assert "Each smoother on the test part of deals_$5_to_$10.txt" in words_in(Path("deals.svg").read_bytes())
    assert cli("report", "deals", "--samples", 2, "--out", "$a$.md").status == 0
    assert "deals_$5_to_$10.txt" in MarkdownIt().render(Path("$a$.md").read_text()).partition("Reproduce")[0]


@pytest.mark.parametrize(
    ("backend", "in_use"), [("module://matplotlib_inline.backend_inline", None), ("?", None), ("pdf", "pdf")]
)
def test_a_notebooks_settings_neither_stop_a_plot_nor_are_changed_by_it(write, backend, in_use):
    write("text.usetex: True\nsavefig.format: pgf\nlines.linewidth: 9\n", "matplotlibrc")
    script = (
        "import os, pathlib\n"
        "from engine.plots.plot import Plot, Series\n"
        "from engine.plots.saving import save_plots\n"
        "save_plots([Plot('50% of a_b', 'x', 'y', [Series('a', [(1, 1), (2, 3)])])], pathlib.Path('a.svg'))\n"
        "import matplotlib as m\n"
        "print(os.environ['MPLBACKEND'], m.get_backend(auto_select=False), m.rcParams['text.usetex'])"
    )
    environment = os.environ | {"MPLBACKEND": backend}
    ran = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    if backend.startswith("module") and find_spec("matplotlib_inline"):
        in_use = backend
    assert ran.stdout.split() == [backend, str(in_use), "True"], ran.stderr
    assert "50% of a_b" in words_in(Path("a.svg").read_bytes())


def test_a_missing_font_is_named(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    assert draw_picture([named("Zoë")], "png").notes == []
    [note] = draw_picture([named("唐诗")], "png").notes
    assert "“唐诗”" in str(note)
    assert "fonts-noto-cjk" in str(note)


def test_chinese_shows_as_characters_where_there_is_a_font():
    tang, song = (draw_picture([named(name)], "png") for name in ("唐诗", "宋词"))
    if tang.notes:
        pytest.skip("no Chinese font is installed")
    assert tang.content != song.content  # as two boxes each, they would be alike


def test_a_model_has_one_colour_in_every_plot(zoo):
    [memory] = zoo.lab("memory", "kn", "rnn", "lstm", samples=2)
    plots = [*memory.plots, *zoo.compare("lstm", "bigram", samples=2).plots]
    looks = [(series.name, plot.look_of(index)) for plot in plots for index, series in enumerate(plot.series)]
    assert [name for name, _ in looks].count("lstm") == 3
    assert len(set(looks)) == len(dict(looks)) == len(set(dict(looks).values())) == 4


def test_the_neurons_lab_draws_a_neuron_in_its_models_colour(zoo):
    [neurons], [memory] = zoo.lab("units", "lstm"), zoo.lab("memory", "lstm", samples=2)
    assert {plot.look_of(0) for plot in [*neurons.plots, *memory.plots]} == {KIND_LOOKS["lstm"]}


def test_the_first_model_of_a_kind_has_the_kinds_colour_and_no_two_share_one():
    looks = looks_by_kind(
        {"kn": "ngram", "add": "ngram", "mine": None, "lstm": "lstm", "rnn": "rnn", "b": "lstm"}
    )
    assert [looks[name] for name in ("kn", "lstm", "rnn")] == [
        KIND_LOOKS[k] for k in ("ngram", "lstm", "rnn")
    ]
    assert len(set(looks.values())) == 6


@pytest.mark.parametrize(
    "command",
    [
        "compare kn lstm --samples 2",
        "lab decoding kn --samples 2",
        "lab sparsity kn --samples 2",
        "lab memory kn lstm --samples 2",
        "lab units lstm",
        "lab tasks --task parity --length 1",
    ],
)
def test_each_experiment_saves_its_plots(cli, adopt, command):
    adopt("kn", "lstm")
    assert cli(*command.split(), "--json", "--plot", "plots/one.SVG").rows
    assert len(words_in(Path("plots/one.SVG").read_bytes())) > 5


def test_a_file_that_will_not_do_is_refused_before_any_work(cli, adopt, write):
    mine = write("mine", "mine.png")
    assert "End the name in .svg or .png" in cli("compare", "nobody", "--plot", "plot.jpg").err
    assert "give --force" in cli("compare", "nobody", "--plot", mine).err
    assert mine.read_text() == "mine"
    adopt("kn")
    assert cli("compare", "kn", "--samples", 2, "--plot", mine, "--force").status == 0
    assert mine.read_bytes().startswith(b"\x89PNG")


def test_matplotlib_is_loaded_only_to_save_a_plot(adopt):
    adopt("kn")
    script = (
        "import sys, tui.lab.screen, tui.cli.lab, engine\n"
        "result = engine.Workspace().compare('kn', samples=2)\n"
        "assert 'matplotlib' not in sys.modules\n"
        "result.save_plot('kn.png')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("kn.png").exists()


def test_once_the_colours_run_out_models_of_different_kinds_still_differ():
    kinds = {f"{text}-{kind}": kind for text in "abc" for kind in KIND_LOOKS}
    looks = looks_by_kind(kinds)
    assert len(set(looks.values())) == len(kinds)
    assert [looks[f"c-{kind}"] % 7 for kind in KIND_LOOKS] == list(KIND_LOOKS.values())


def test_no_model_is_red():
    plot = Plot("", "x", "y", [Series(str(look), [(0, look), (1, look)]) for look in range(7)])
    for line in lay_out([plot]).axes[0].lines:
        hue, _, _ = rgb_to_hsv(to_rgb(line.get_color()))
        assert 0.07 < hue < 0.93
