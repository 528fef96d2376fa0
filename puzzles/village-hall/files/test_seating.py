import unittest

from seating import book, empty_plan, free_seats

STALLS, BALCONY = (3, 4), (1, 6)


class SeatingTest(unittest.TestCase):
    def test_a_seat_in_the_stalls(self):
        plan = empty_plan([STALLS, BALCONY])
        self.assertTrue(book(plan, "B3", "K"))
        self.assertEqual(free_seats(plan), 17)

    def test_a_seat_on_the_balcony(self):
        plan = empty_plan([STALLS, BALCONY])
        self.assertTrue(book(plan, "D6", "M"))
        self.assertEqual(free_seats(plan), 17)

    def test_no_seat_is_sold_twice(self):
        plan = empty_plan([STALLS, BALCONY])
        book(plan, "A1", "K")
        self.assertFalse(book(plan, "A1", "M"))
