import sys

import xxhash

for line in sys.stdin.buffer:
    print(xxhash.xxh3_64_hexdigest(line.rstrip(b"\n")))
