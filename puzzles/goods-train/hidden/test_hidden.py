import unittest

from train import couple_behind, find, loads_of, make_train, uncouple


class HiddenTest(unittest.TestCase):
    def test_the_way_back_passes_every_wagon(self):
        engine = make_train(["coal", "logs"])
        couple_behind(engine, "milk")
        couple_behind(find(engine, "coal"), "wool")
        wagon, loads = find(engine, "logs"), []
        while wagon is not engine:
            loads.append(wagon.load)
            wagon = wagon.previous
        self.assertEqual(loads, ["logs", "wool", "coal", "milk"])

    def test_any_wagon_can_be_dropped(self):
        for dropped in ["milk", "coal", "logs"]:
            engine = make_train(["coal"])
            couple_behind(engine, "milk")
            couple_behind(find(engine, "coal"), "logs")
            uncouple(find(engine, dropped))
            left = [load for load in ["milk", "coal", "logs"] if load != dropped]
            self.assertEqual(loads_of(engine), left)
