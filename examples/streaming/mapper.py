#!/usr/bin/env python3
"""Writes each word of its input with a count of 1, and counts the blank lines."""

import sys


def main() -> None:
    blank = 0
    for line in sys.stdin.buffer:
        if words := line.split():
            sys.stdout.buffer.write(b"\t1\n".join(words) + b"\t1\n")
        else:
            blank += 1
    print(f"reporter:counter:words,blank lines,{blank}", file=sys.stderr)


if __name__ == "__main__":
    main()
