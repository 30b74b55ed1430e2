"""A program in a real terminal: a tmux server of its own."""

import os
import shutil
import signal
import subprocess
import tempfile

from harness.waiting import PATIENCE, wait_until


class Terminal:
    def __init__(self, command, cwd, env, columns=160, rows=50):
        self._env = env
        # Not in the sandbox: the path of a socket can only be about 100 bytes long.
        self._socket_folder = tempfile.mkdtemp(prefix="tmux-")
        self.pid = int(
            self._tmux(
                *("start-server", ";"),
                *("set", "-g", "remain-on-exit", "on", ";"),
                *("set", "-g", "history-limit", "20000", ";"),
                *("new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", str(columns), "-y", str(rows)),
                # With `env` in front there are always several words, which tmux runs without a shell.
                *("-c", cwd, "env", *command),
            )
        )

    def screen(self):
        """What is on the screen, and what has scrolled off it. Wrapped lines are joined."""
        return self._capture("-S", "-")

    def visible(self):
        return self._capture()

    def shows(self, text):
        """Whether `text` is on the screen, wherever the program broke its lines."""
        return "".join(text.split()) in "".join(self.screen().split())

    def wait_for(self, text, timeout=PATIENCE):
        __tracebackhide__ = True
        wait_until(lambda: self.shows(text), f"{text!r} on the screen", timeout)

    def write(self, text):
        """Press the keys of `text`, without Enter."""
        # Through a buffer, since tmux reads a trailing semicolon in an argument as its own.
        self._send_buffer(text)

    def paste(self, text):
        self._send_buffer(text, "-p")

    def keys(self, *names):
        """Press keys by their tmux names: Enter, Escape, BTab, C-c."""
        self._tmux("send-keys", *names)

    def is_running(self):
        return self._tmux("display-message", "-p", "#{pane_dead}").strip() == "0"

    def wait_for_exit(self):
        wait_until(lambda: not self.is_running(), "the program to exit")

    def kill(self):
        """`kill -9`"""
        os.kill(self.pid, signal.SIGKILL)
        self.wait_for_exit()

    def close(self):
        if self.is_running():
            os.killpg(self.pid, signal.SIGKILL)
        self._tmux("kill-server")
        shutil.rmtree(self._socket_folder)

    def _capture(self, *options):
        lines = self._tmux("capture-pane", "-p", "-J", *options).splitlines()
        return "\n".join(line.rstrip() for line in lines).rstrip()

    def _send_buffer(self, text, *options):
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-d", *options, stdin=text)

    def _tmux(self, *arguments, stdin=""):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._socket_folder}/socket", *arguments]
        return subprocess.check_output(command, env=self._env, input=stdin, encoding="utf-8")
