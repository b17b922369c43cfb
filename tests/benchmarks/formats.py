"""Time and memory for each format, and for broken files, at a usual size and at ten times that."""

import random
import resource
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.measure import novels, tell
from tests.support.documents import docx
from tests.support.formats import WRITERS

MESSAGES, MEMORY_CAP = 10_000, 2 * 10**9
#: Each is given the number of messages.
BROKEN = {
    "open-quote.html": lambda n: "<p>a" + "<a href='x " * (4 * n),
    "open-divs.html": lambda n: "<div>a " * (4 * n),
    "open-lists.html": lambda n: "<ul><li>a " * (4 * n),
    "open-fonts.html": lambda n: "".join(f"<p><font size={size}>a " for size in range(2 * n)),
    "stray-ends.html": lambda n: "<span>a </p></b>" * (2 * n),
    "empty-paragraphs.docx": lambda n: docx("<w:p/>" * (160 * n) + "<w:p><w:t>a</w:t></w:p>"),
}
READ = """
import re, sys, time
from engine import Workspace
workspace = Workspace()
workspace.read("starter")
began = time.perf_counter()
workspace.read(sys.argv[1])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(time.perf_counter() - began, int(peak[1]) / 1000)
"""


def read_under_a_cap(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    return map(float, subprocess.check_output([sys.executable, "-c", READ, path], preexec_fn=cap).split())


def main(scratch):
    words, rng = [word for word in novels()[0].split() if word.isascii() and word.isalpha()], random.Random(0)
    chat = [(rng.choice(["Kit", "Ivo"]), " ".join(rng.sample(words, 12)) + ".") for _ in range(10 * MESSAGES)]
    sound = {name: lambda n, write=write: write(chat[:n]) for name, write in WRITERS.items()}
    for name, make in (sound | BROKEN).items():
        usual, _ = read_under_a_cap(Path(scratch, name), make(MESSAGES))
        large, megabytes = read_under_a_cap(Path(scratch, name), make(10 * MESSAGES))
        tell(
            f"{name}: {large:.1f} s and {megabytes:.0f} MB; against a tenth of it", large / usual, at_most=15
        )
