import unittest

from chart import growth, read_log


class HiddenTest(unittest.TestCase):
    def test_lines_may_be_in_any_order(self):
        log = "day 100: 150 cm\nday 9: 12 cm\nday 20: 64 cm"
        self.assertEqual(growth(read_log(log)), [(9, 12), (20, 64), (100, 150)])

    def test_a_plant_may_droop(self):
        log = "day 8: 30 cm\nday 10: 25 cm\nday 11: 28 cm"
        self.assertEqual(growth(read_log(log)), [(8, 30), (10, 25), (11, 28)])
