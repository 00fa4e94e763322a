"""The `driftloupe` command, which is the Rust one."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would run only once the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["driftloupe", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
