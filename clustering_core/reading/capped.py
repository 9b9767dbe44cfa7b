"""The child process in which a parser runs, with caps on its memory and time.

Run as a script: the request comes on standard input and the answer goes to standard output, both
marshalled. It must start fast, so neither it nor a parser's file imports the rest of Cutline.
"""

import gc
import marshal
import os
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import ModuleType


def main() -> None:
    path, memory, seconds, request = marshal.loads(sys.stdin.buffer.read())
    _cap(memory, seconds)
    gc.disable()  # nearly all that is made is kept to the end
    parser = ModuleType("parser")
    SourceFileLoader("parser", path).exec_module(parser)
    sys.stdout.buffer.write(marshal.dumps(parser.answer(*request)))
    sys.stdout.buffer.flush()
    os._exit(0)  # the parent waits, and there is nothing to tidy up


def _cap(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
        for kind, most in caps.items():
            with suppress(ValueError, OSError):  # macOS may refuse, or a lower cap is in force
                resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    main()
