"""Takes whole files, which each task fetches with `hadoop fs`, and reads a shipped directory."""

import os

from mrjob.job import MRJob


class WholeFiles(MRJob):
    def mapper_raw(self, path, uri):
        yield os.path.basename(uri), [os.path.getsize(path), os.path.getsize("shipped/whole_files.py")]


if __name__ == "__main__":
    WholeFiles.run()
