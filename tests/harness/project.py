"""The folder that the agent works in."""

import subprocess


class Project:
    def __init__(self, path, env, git=True):
        self.path = path
        self._env = env
        path.mkdir(parents=True)
        if git:
            self.git("init", "--quiet", "--initial-branch=main")
            self.commit("Start")

    def __truediv__(self, name):
        return self.path / name

    def __fspath__(self):
        return str(self.path)

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def commit(self, message="Work", files=None):
        """Write `files`, a dict of name to text, and commit everything."""
        for name, text in (files or {}).items():
            self.write(name, text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.path, env=self._env, text=True)
