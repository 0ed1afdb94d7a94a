"""Lists the words under each initial, in the order in which the reducer gets them."""

from mrjob.job import MRJob


class SortedValues(MRJob):
    SORT_VALUES = True

    def mapper(self, _, line):
        for word in line.split():
            yield word[0], word

    def reducer(self, initial, words):
        self.increment_counter("poems", "initials")
        yield initial, list(words)


if __name__ == "__main__":
    SortedValues.run()
