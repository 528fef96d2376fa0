"""Turns a log with lines such as "day 3: 5 cm" into a line chart."""

from svg import line_chart


def read_log(text):
    """The height on each day. If a day was measured twice, the later line counts."""
    heights = {}
    for line in text.strip().splitlines():
        when, height = line.split(":")
        day = when.split()[1]
        heights[day] = height.split()[0]
    return heights


def growth(heights):
    """The points of the line, from the first day to the last."""
    points = []
    for day in sorted(heights):
        points.append((int(day), float(heights[day])))
    return points


def draw(log, path):
    points = growth(read_log(log))
    with open(path, "w") as file:
        file.write(line_chart(points, across="day", up="cm"))
    return points
