"""The `hwdemo` command without an installation: `python -m hwdemo`, or `python path/to/hwdemo`."""

import os
import sys

if __name__ == "__main__":
    if not __package__:  # Python put this folder on the path, and its parent belongs there
        sys.path[0] = os.path.dirname(os.path.abspath(sys.path[0]))

    from hwdemo.cli import main

    sys.exit(main())
