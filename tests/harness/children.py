"""Jobs for the child process, in a module that is quick to import."""

import os
import signal
import time


def dawdle(progress):
    time.sleep(600)


def crash(progress):
    os.kill(os.getpid(), signal.SIGKILL)
