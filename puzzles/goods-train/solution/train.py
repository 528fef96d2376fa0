"""A goods train, in which each wagon knows the one before it and the one behind it."""


class Wagon:
    def __init__(self, load):
        self.load = load
        self.next = None
        self.previous = None


def find(engine, load):
    wagon = engine
    while wagon.load != load:
        wagon = wagon.next
    return wagon


def couple_behind(leader, load):
    wagon = Wagon(load)
    wagon.previous = leader
    wagon.next = leader.next
    if wagon.next is not None:
        wagon.next.previous = wagon
    leader.next = wagon
    return wagon


def uncouple(wagon):
    wagon.previous.next = wagon.next
    if wagon.next is not None:
        wagon.next.previous = wagon.previous


def make_train(loads):
    engine = last = Wagon("engine")
    for load in loads:
        last = couple_behind(last, load)
    return engine


def loads_of(engine):
    loads = []
    wagon = engine.next
    while wagon is not None:
        loads.append(wagon.load)
        wagon = wagon.next
    return loads
