import unittest

from train import couple_behind, find, loads_of, make_train, uncouple


class TrainTest(unittest.TestCase):
    def test_a_day_on_the_line(self):
        engine = make_train(["coal", "logs"])
        couple_behind(find(engine, "coal"), "milk")
        uncouple(find(engine, "logs"))
        self.assertEqual(loads_of(engine), ["coal", "milk"])

    def test_dropping_a_wagon(self):
        engine = make_train(["coal", "logs", "wool"])
        uncouple(find(engine, "logs"))
        self.assertEqual(loads_of(engine), ["coal", "wool"])

    def test_picking_up_a_wagon(self):
        engine = make_train(["coal", "logs"])
        couple_behind(find(engine, "coal"), "milk")
        self.assertEqual(loads_of(engine), ["coal", "milk", "logs"])
