"""A clean copy of this project, and the means to install it with no network."""

import shutil
import subprocess

from tests.support.environment import DOWNLOADS, ROOT, missing, tool

_NEEDED = ("compliance", "publish", "scripts", "templates")
_FILES = ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", "action.yml", ".gitignore")


def clean_checkout(folder):
    """A git repository with the files that an installation needs, as they are now."""
    for name in _NEEDED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copyfile(ROOT / name, folder / name)
    git = [tool("git"), "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return folder


def offline_installers():
    """Variables that make pip and uv take the dependencies from a folder."""
    folder = DOWNLOADS / "dependencies"
    if not (folder / "state.txt").exists():
        missing("the folder of dependencies")
    return {
        "PIP_NO_INDEX": "1",
        "PIP_NO_COMPILE": "0",
        "PIP_FIND_LINKS": str(folder),
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": str(folder),
    }
