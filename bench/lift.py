"""A workload of objects: a lift that serves N trips, with six small calls for each."""

import sys


class Lift:
    def __init__(self):
        self.floor = 0
        self.travelled = 0
        self.stops = {}

    def visit(self, floor):
        self.travelled += abs(floor - self.floor)
        self.floor = floor
        self.stops[floor] = self.stops.get(floor, 0) + 1


def serve(lift, trip):
    wanted = sorted((trip * prime) % 17 for prime in (2, 3, 5, 7, 11, 13))
    if lift.floor > 8:
        wanted.reverse()
    while wanted:
        lift.visit(wanted.pop())


def day(trips):
    lift = Lift()
    for trip in range(trips):
        serve(lift, trip)
    return lift.travelled


print(day(int(sys.argv[1])))
