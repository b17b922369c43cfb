import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib import font_manager

from engine.plots.picture import draw_picture
from engine.plots.plot import Plot, Series
from tests.support.texts import HOSTILE


def named(*names):
    return Plot("a title", "x", "y", [Series(name, [(1, 1), (2, 3)]) for name in names])


def words_in(svg):
    return {element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_users_text_stays_text():
    names = [*HOSTILE, "$x^$", "_hidden", "<script>&", "唐诗"]
    picture = draw_picture([named(*names)], "svg")
    assert {name.replace("\x1b", "␛") for name in names} <= words_in(picture.content)


def test_a_missing_font_is_named(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    assert draw_picture([named("Zoë")], "png").remarks == []
    [remark] = draw_picture([named("唐诗")], "png").remarks
    assert "“唐诗”" in str(remark)
    assert "fonts-noto-cjk" in str(remark)


def test_chinese_shows_as_characters_where_there_is_a_font():
    tang, song = (draw_picture([named(name)], "png") for name in ("唐诗", "宋词"))
    if tang.remarks:
        pytest.skip("no Chinese font is installed")
    assert tang.content != song.content  # as two boxes each, they would be alike


def test_a_model_has_one_colour_in_every_plot(zoo):
    [memory] = zoo.lab("memory", "kn", "rnn", "lstm", samples=2)
    plots = [*memory.plots, *zoo.compare("lstm", "bigram", samples=2).plots]
    looks = [(series.name, plot.look_of(index)) for plot in plots for index, series in enumerate(plot.series)]
    assert [name for name, _ in looks].count("lstm") == 3
    assert len(set(looks)) == len(dict(looks)) == len(set(dict(looks).values())) == 4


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
        "import sys, tui.screens.lab, tui.cli.lab, engine\n"
        "result = engine.Workspace().compare('kn', samples=2)\n"
        "assert 'matplotlib' not in sys.modules\n"
        "result.save_plot('kn.png')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("kn.png").exists()
