"""The kiln command, for `pip` to install and for `python -m kiln`."""

import os
import signal
import sys

from kiln import _command


def main() -> None:
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(_command.COMMAND, ["kiln", *sys.argv[1:]])


if __name__ == "__main__":
    main()
