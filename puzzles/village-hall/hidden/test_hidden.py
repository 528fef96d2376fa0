import unittest

from seating import book, empty_plan, free_seats


class HiddenTest(unittest.TestCase):
    def test_every_seat_sells_once(self):
        plan = empty_plan([(2, 2), (3, 1)])
        for sold, ticket in enumerate(["A1", "B1", "A2", "B2", "C1", "D1", "E1"], 1):
            self.assertTrue(book(plan, ticket, "K"))
            self.assertEqual(free_seats(plan), 7 - sold)

    def test_the_plan_shows_who_sits_where(self):
        plan = empty_plan([(3, 2)])
        book(plan, "B2", "K")
        book(plan, "C2", "M")
        self.assertEqual(plan, [[".", "."], [".", "K"], [".", "M"]])
