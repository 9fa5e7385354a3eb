"""The installed wheel, and the source distribution."""

import ast
import json
import re
import subprocess
import sys
import tarfile
import textwrap
import venv
from importlib import metadata
from pathlib import Path

import pytest

import fuselane
import fuselane._native
from processes import ROOT, output_of, python

PACKAGE = Path(fuselane.__file__).parent


def test_the_tests_run_on_the_wheel():
    assert PACKAGE.samefile(metadata.distribution("fuselane").locate_file("fuselane"))


def test_holds_the_typed_package_and_two_libraries():
    files = {
        str(file) for file in metadata.files("fuselane") if not re.search(r"\.dist-info/|\.pyc$", str(file))
    }
    sources = {
        str(file.relative_to(ROOT / "python"))
        for file in (ROOT / "python").rglob("*")
        if file.suffix in (".py", ".pyi")
    }
    native = Path(fuselane._native.__file__).name
    assert files == sources | {"fuselane/py.typed", f"fuselane/{native}", "fuselane/libfuselane_cuda.so"}


def test_the_stub_names_what_the_module_has():
    body = ast.parse((PACKAGE / "_native.pyi").read_text()).body
    declared = {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    declared |= {node.target.id for node in body if isinstance(node, ast.AnnAssign) and node.value is None}
    assert declared == {name for name in dir(fuselane._native) if not name.startswith("_")}


def test_has_the_version_of_the_npm_package():
    assert (
        metadata.version("fuselane")
        == fuselane.__version__
        == json.loads((ROOT / "package.json").read_text())["version"]
    )


def test_needs_and_imports_only_numpy():
    assert [re.match(r"\w+", line)[0] for line in metadata.requires("fuselane")] == ["numpy"]
    code = """
    import sys
    before = set(sys.modules)
    from fuselane import *
    print(*sorted({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
    """
    assert output_of(code) == "fuselane numpy"


def test_runs_in_a_new_environment_outside_the_checkout(tmp_path):
    venv.create(tmp_path, symlinks=True)
    interpreter = tmp_path / "bin/python"
    (wheel,) = ROOT.glob("build/wheel/dist/*.whl")
    result = python("-m", "pip", "--python", interpreter, "install", "--no-compile", wheel)
    assert result.returncode == 0, result.stderr
    code = """
    from importlib import metadata
    import numpy as np, fuselane
    print(*sorted(package.name for package in metadata.distributions()))
    x = np.arange(1, 5, dtype="float32")
    print(fuselane.conv2d(x.reshape(1, 2, 2, 1), x.reshape(2, 2, 1, 1)).ravel().tolist())
    print(fuselane.matmul(x.reshape(2, 2), x.reshape(2, 2)).ravel().tolist())
    print(fuselane.fo_pool(x.reshape(1, 4, 1), np.full((1, 4, 1), 0.5, "float32")).ravel().tolist())
    """
    command = [interpreter, "-c", textwrap.dedent(code)]
    printed = subprocess.check_output(command, cwd=tmp_path, env={}, text=True)
    assert printed.splitlines() == [
        "fuselane numpy",
        "[30.0]",
        "[7.0, 10.0, 15.0, 22.0]",
        "[0.5, 1.25, 2.125, 3.0625]",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="uses ldd")
def test_links_only_the_systems_libraries():
    listing = subprocess.run(
        ["ldd", *PACKAGE.glob("*.so")], capture_output=True, text=True, check=True
    ).stdout
    names = set(re.findall(r"^\s+(\S+?)\.so\S* =>", listing, re.MULTILINE))
    assert "libc" in names
    assert names <= {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s", "libstdc++"}
    assert not re.search(r"=> \S*\.toolchain", listing)


def test_the_source_distribution_has_the_sources_and_no_more(tmp_path):
    code = f"from scikit_build_core.build import build_sdist; build_sdist({str(tmp_path)!r})"
    result = python("-c", code, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        files = {name.split("/", 1)[1] for name in archive.getnames()}
    folders = ("bindings/python", "cmake", "include", "python", "src")
    sources = {file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file()}
    expected = {str(file.relative_to(ROOT)) for file in sources if file.suffix not in (".pyc", ".so")}
    assert files == expected | {"CMakeLists.txt", "LICENSE", "PKG-INFO", "docs/python.md", "pyproject.toml"}
