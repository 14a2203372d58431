"""Workers that are forked from one warm server, so that they need not each load the kernels."""

import multiprocessing
import os
from multiprocessing import forkserver

from joblib import wrap_non_picklable_objects

from graphmine.sweep import work

work.warm_up()


class Context:
    """Stands in for loky's context."""

    def __init__(self):
        forkserver.set_forkserver_preload([__name__, "graphmine.sweep.processes"])

    def Lock(self):
        """The server has started its resource tracker."""

    def Process(self, target, args, env):
        arguments = wrap_non_picklable_objects(target), args, env
        return multiprocessing.get_context("forkserver").Process(target=_run, args=arguments)


def _run(target, args, env):
    os.environ.update(env)
    target(*args)
