"""The package as a user gets it: built, installed away from the checkout, and run."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT
from tests.support.command import Nikhub
from tests.support.isolation import REAL_ENVIRON

LOCK = ROOT / "requirements.lock"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def pip(*arguments):
    command = [sys.executable, "-m", "pip", *arguments, "--retries", "1"]
    done = subprocess.run(command, env=REAL_ENVIRON, capture_output=True, text=True)
    said = done.stdout + done.stderr
    if done.returncode and "connection broken by" in said:
        pytest.skip("The package index is out of reach.")
    assert done.returncode == 0, said


def install_and_tour(requirement, folder):
    """Only declared dependencies are installed, so an undeclared one fails here."""
    environment = folder / "environment"
    venv.create(environment, symlinks=os.name != "nt")
    pip("--python", environment, "install", "--no-compile", "--constraint", LOCK, requirement)
    program = environment / ("Scripts" if os.name == "nt" else "bin") / "nikhub"
    demo = Nikhub(folder / "home", folder / "project", program)("demo")
    assert demo.status == 0, demo.stderr
    for service in ("figma", "github", "linear", "slack"):
        assert f"call {service}_{service}_" in demo.stdout
    newcomer = Nikhub(folder / "other home", folder / "project", program)
    env = {"GITHUB_TOKEN": "made-up", "PYTHONPROFILEIMPORTTIME": "1"}
    first = newcomer("tools", "list", env=env)
    assert "github_github_get_repo" in first.stdout
    assert "pydantic" not in first.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "nikhub"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "*venv", "prebuilt.json")
    )
    shutil.copy(ROOT / ".gitignore", copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    pip("wheel", "--no-deps", "--wheel-dir", source.parent, source)
    [built] = source.parent.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_every_package_and_no_more(source, wheel):
    packages = [source / "hub", *source.glob("plugins/*/hub_*")]
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_demo_runs_from_the_wheel(wheel, tmp_path):
    install_and_tour(wheel, tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed.")
def test_the_demo_runs_from_a_git_url(source, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        subprocess.run([*git, *step], cwd=repository, check=True, capture_output=True)
    install_and_tour(f"git+{repository.as_uri()}", tmp_path)


def test_the_lock_fits_the_declared_dependencies():
    lines = [line for line in LOCK.read_text("utf-8").splitlines() if not line.startswith("#")]
    pins = [(pin.name, next(iter(pin.specifier)).version) for pin in map(Requirement, lines)]
    groups = [
        PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"].values(),
        PROJECT["dependency-groups"]["dev"],
    ]
    unmet = [
        str(need)
        for group in groups
        for need in map(Requirement, group)
        if not any(n == canonicalize_name(need.name) and v in need.specifier for n, v in pins)
    ]
    assert not unmet, "Run: python scripts/test.py --lock"


def test_the_lock_names_no_registry():
    assert "://" not in LOCK.read_text("utf-8")
