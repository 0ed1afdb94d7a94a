#!/usr/bin/env python3
"""Adds up the counts of each word. Its output is like its input, so it is a combiner too."""

import sys
from itertools import groupby
from operator import itemgetter


def main() -> None:
    # Lines arrive sorted by word, so those of one word are together.
    records = (line.split(b"\t") for line in sys.stdin.buffer)
    for word, group in groupby(records, key=itemgetter(0)):
        total = sum(int(count) for _, count in group)
        sys.stdout.buffer.write(b"%b\t%d\n" % (word, total))


if __name__ == "__main__":
    main()
