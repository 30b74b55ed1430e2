"""Which project a folder belongs to, read from the file system without starting git."""

from __future__ import annotations

import os


def project_root(folder: str) -> str:
    """The root of the git worktree that holds `folder`, else the folder itself."""
    folder = candidate = os.path.realpath(folder)
    while not is_worktree(candidate):
        parent = os.path.dirname(candidate)
        if parent == candidate:
            return folder
        candidate = parent
    return candidate


def same_repository(root_a: str, root_b: str) -> bool:
    """Whether both folders are worktrees of one repository."""
    return is_worktree(root_a) and is_worktree(root_b) and _shared_git_dir(root_a) == _shared_git_dir(root_b)


def is_worktree(folder: str) -> bool:
    return os.path.isfile(os.path.join(git_dir(folder), "HEAD"))


def git_dir(root: str) -> str:
    # In linked worktrees and submodules, .git is a file that names the real folder.
    dot_git = os.path.join(root, ".git")
    target = _first_line(dot_git).removeprefix("gitdir: ")
    return os.path.join(root, target) if target else dot_git


def _shared_git_dir(root: str) -> str:
    own = git_dir(root)
    return os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).rstrip(b"\r\n"))
    except OSError:
        return ""
