"""The example, the benchmark and the code in the docs."""

import math
import re

import pytest

from processes import ROOT, python

# test_frameworks.py runs the page that is left out, in the process that has imported those frameworks.
PAGES = sorted({ROOT / "README.md", *ROOT.glob("docs/*.md")} - {ROOT / "docs/python-frameworks.md"})
EXAMPLES = [
    code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES, ids=lambda code: code.splitlines()[-1][:40])
def test_the_docs_print_what_they_say(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)


def test_the_example_learns_and_plots(tmp_path):
    text, plot = ROOT / "docs/ops.md", tmp_path / "losses.png"
    result = python(
        ROOT / "examples/qrnn_text.py", text, "--steps=40", "--width=32", "--plot", plot, OMP_NUM_THREADS="1"
    )
    assert result.returncode == 0, result.stderr
    rows = re.findall(r"(\w+): held-out loss (\S+) nats per character, ([\d,]+) parameters", result.stdout)
    names, losses, sizes = zip(*rows, strict=True)
    assert names == ("QRNN", "LSTM")
    assert max(map(float, losses)) < 0.8 * math.log(len(set(text.read_text())))
    assert int(sizes[1].replace(",", "")) == pytest.approx(int(sizes[0].replace(",", "")), rel=0.05)
    assert "40/40" in result.stderr
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_benchmark_prints_each_table_with_its_verdicts():
    result = python(ROOT / "bench/python/run.py", "--rows=1", "--seconds=0.003", "--threads=2")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("\n### ") == 5
    assert len(re.findall(r"\([\d.]+x, (met|\*\*missed\*\*)\)", result.stdout)) == 7
