"""The `tilec` command of a wheel, also as `python -m tilec`."""

import os
import sys

from tilec._installation import ROOT


def main() -> None:
    os.execv(ROOT / "bin/tilec", ["tilec", *sys.argv[1:]])


if __name__ == "__main__":
    main()
