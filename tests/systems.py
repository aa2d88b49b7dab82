"""What differs between the systems that the tests run on. A test is skipped for what one lacks."""

import ctypes
import os
import shutil
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

needs_fork = pytest.mark.skipif(WINDOWS, reason="Windows has no fork")
needs_modes = pytest.mark.skipif(WINDOWS, reason="Windows has no POSIX modes or owners")
needs_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows has this")


def posix_module(name):
    return pytest.importorskip(name, reason=f"Windows has no {name}", exc_type=ImportError)


def require_git():
    if WINDOWS and not shutil.which("git"):
        pytest.skip("git for Windows is not installed")


def symlink(path, target):
    """Windows lets only some users make one. Wine reports success, and makes nothing."""
    try:
        path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")


def mode_of(path):
    return path.stat().st_mode & 0o777


def as_kept(mode):
    """The mode of a writable file after `chmod`. Windows keeps only whether it is read-only."""
    return 0o666 if WINDOWS else mode


def keep_state_in(folder, monkeypatch):
    """Move the user's folder for the history. On Windows it also holds the caches."""
    name = "WIN_PD_OVERRIDE_LOCAL_APPDATA" if WINDOWS else "XDG_STATE_HOME"
    monkeypatch.setenv(name, os.fspath(folder))
