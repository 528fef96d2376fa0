"""A workload of plain values: it scores N sentences, with eight calls for each."""

import sys


def split_up(sentence):
    return [part.rstrip(";!").upper() for part in sentence.split(" ")]


def weigh(word, tally):
    tally[word] = tally.get(word, 0) + 1
    return (tally[word] + len(word)) % 9


def rate(sentence, tally):
    points = 0
    for word in split_up(sentence):
        points += weigh(word, tally)
    return points


def judge(sentences):
    tally = {}
    points = 0
    for number in range(sentences):
        points += rate(f"Train {number % 48} leaves; platform {number % 11} empties!", tally)
    return points


print(judge(int(sys.argv[1])))
