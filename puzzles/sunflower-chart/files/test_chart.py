import unittest

from chart import draw, growth, read_log

FIRST_WEEK = """
day 1: 2 cm
day 3: 4 cm
day 7: 9.5 cm
"""
LATER = """day 12: 26 cm
day 15: 47 cm
day 18: 60 cm
day 21: 66 cm
"""


class ChartTest(unittest.TestCase):
    def test_the_first_week(self):
        self.assertEqual(growth(read_log(FIRST_WEEK)), [(1, 2), (3, 4), (7, 9.5)])

    def test_the_line_ends_at_the_last_height(self):
        points = draw(FIRST_WEEK + LATER, "sunflower.svg")
        self.assertEqual(points[-1][1], 66)
