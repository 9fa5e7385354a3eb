"""The tests of JAX, TensorFlow and Keras that need a compiler or a process, and their manual's examples."""

import os
import re
import runpy
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

from processes import ROOT, python

HERE = Path(__file__).parent
BACKENDS = ["jax", "tensorflow", "torch"]


def headers_of(package):
    return Path(find_spec(package).origin).with_name("include")


def compile_cc(*arguments):
    command = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{ROOT / 'bindings/python'}", *arguments]
    result = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def run_cases(file, **variables):
    return python("-m", "pytest", "-q", "--tb=short", HERE / file, cwd=ROOT, **variables)


def assert_passed(result):
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_declarations_match_the_installed_headers():
    compile_cc("-fsyntax-only", "-isystem", headers_of("tensorflow"), "tensorflow_abi_check.cc")
    compile_cc("-fsyntax-only", "-isystem", headers_of("jaxlib"), "jax_shim.cc")


def test_the_cuda_glue_on_a_mock_driver(tmp_path):
    mock = Path(os.environ.get("FUSELANE_CUDA_MOCK", ROOT / "build/native/fuselane_cuda_mock"))
    if not (mock / "libcuda.so.1").exists():
        pytest.skip(f"Build the target fuselane_cuda_mock, which is not in {mock}.")
    glue = tmp_path / "glue.so"
    includes = [f"-I{folder}" for folder in (headers_of("jaxlib"), ROOT / "tests/cuda", ROOT / "src")]
    compile_cc(
        "-shared", "-fPIC", *includes, "jax_shim.cc", "mock_probe.cc", mock / "libcuda.so.1", "-o", glue
    )
    assert_passed(
        run_cases("framework_gpu_cases.py", LD_LIBRARY_PATH=str(mock), FUSELANE_TEST_GLUE=str(glue))
    )


@pytest.fixture(scope="module")
def keras_runs():
    """A process takes its backend when it imports Keras. Two run at once."""
    with ThreadPoolExecutor(2) as pool:
        yield {name: pool.submit(run_cases, "keras_cases.py", KERAS_BACKEND=name) for name in BACKENDS}


@pytest.mark.parametrize("backend", BACKENDS)
def test_keras(keras_runs, backend):
    assert_passed(keras_runs[backend].result())


SECTIONS = [
    text for text in (ROOT / "docs/python-frameworks.md").read_text().split("\n## ") if "```python\n" in text
]


@pytest.mark.parametrize("text", SECTIONS, ids=lambda text: text.splitlines()[0])
def test_the_examples_of_the_manual(text, tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    # A file, because AutoGraph reads a function's source.
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples))
    runpy.run_path(str(script))
