"""The parent of all workers. It loads the libraries once, and never sees a user's data.

The gateway sends a number on descriptor 3 and gets one back. 0, with a socket attached, asks for a worker that
serves that socket, and is answered with its process id. A process id asks to end that worker, and is answered
with 1 if it had used up its processor time.
"""

from __future__ import annotations

import gc
import io
import os
import signal
import socket
import struct
import sys
from typing import NoReturn

from confine import Limits, confine
from preload import preload
from serve import Session, encode, serve

CONTROL = 3
NUMBER = struct.Struct(">i")


class Discard(io.TextIOBase):
    """Where templates print to."""

    def write(self, text: str) -> int:
        return len(text)


def main(limits: Limits) -> None:
    os.closerange(CONTROL + 1, os.sysconf("SC_OPEN_MAX"))  # Whatever the gateway itself inherited.
    preload()
    warm_up()
    os.environ.clear()
    gc.freeze()  # A collection in a worker would otherwise touch, and so copy, every page.
    control = socket.socket(fileno=CONTROL)
    try:
        control.sendall(NUMBER.pack(0))
        supervise(control, limits)
    finally:
        os.killpg(0, signal.SIGKILL)  # The gateway is gone; this group is the zygote and its workers.


def warm_up() -> None:
    """Has Jinja2 build its lexer, and Python specialise the hot code, once for all workers."""
    text = "{% set a = env['x'] ~ 1 %}{% for k in [a] %}{% if k %}- {{ k | default(1) + 'b' }}{% endif %}{% endfor %}"
    for _ in range(3):
        session = Session({"a.jinja": text}, True)
        session.answer(
            {"template": "a.jinja", "resource": {}, "properties": None, "env": {}, "key": "", "moduleKey": ""}
        )


def supervise(control: socket.socket, limits: Limits) -> None:
    while True:
        message, channels, _, _ = socket.recv_fds(control, NUMBER.size, 1)
        if not message:
            return
        (pid,) = NUMBER.unpack(message)
        answer = end_worker(pid, limits) if pid else start_worker(channels[0], limits)
        control.sendall(NUMBER.pack(answer))


def start_worker(channel: int, limits: Limits) -> int:
    pid = os.fork()
    if pid == 0:
        run_worker(channel, limits)
    os.close(channel)
    return pid


def end_worker(pid: int, limits: Limits) -> bool:
    os.kill(pid, signal.SIGKILL)
    _, _, usage = os.wait4(pid, 0)
    # The kernel enforces the limit by a coarser clock than the one that it reports.
    return usage.ru_utime + usage.ru_stime > limits["cpuSeconds"] / 2


def run_worker(channel: int, limits: Limits) -> NoReturn:
    try:
        requests, replies = open(channel, "rb"), open(channel, "wb", closefd=False)
        os.closerange(0, channel)
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), Discard(), Discard()
        try:
            confined = confine(limits)
        except Exception as error:
            os.write(channel, encode({"failure": str(error) or type(error).__name__}))
        else:
            os.write(channel, encode({"confined": confined}))
            serve(requests, replies, confined)
    finally:
        os._exit(0)
