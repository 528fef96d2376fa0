"""A second run that pictures one call after some of its steps."""

from types import FrameType
from typing import Any

from ..views import Viewer
from .probes import COMPARED_STEPS, Probe
from .recorder import Call
from .run import Run


class Look(Probe):
    """What holds after step N is seen at the next line, or at the call's end."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._viewer = Viewer()
        self._step = 0

    def line(self, frame: FrameType, call: Call, number: int) -> None:
        super().line(frame, call, number)
        self._look(frame, call)

    def returned(self, frame: FrameType, call: Call, value: Any) -> None:
        self._look(frame, call)
        super().returned(frame, call, value)

    def unwound(self, frame: FrameType, call: Call) -> None:
        self._look(frame, call)
        super().unwound(frame, call)

    def _look(self, frame: FrameType, call: Call) -> None:
        if call is not self._target:
            return
        step, self._step = self._step, self._step + 1
        first, last = self._request["steps"]
        question = self._request.get("question")
        if self.is_sparse and step > COMPARED_STEPS:
            self.focus = None
        if question and question["kind"] == "table" and step == first - 1:
            self._viewer.keep_table(frame, question["expression"])
            self._viewer.next_stop()
        if step < first:
            return
        if question:
            answer = self._viewer.answer(frame, question)
        else:
            answer = {"objects": self._viewer.objects(self._stack_of(frame), keeps_tables=False)}
        self._run.channel.report({"type": "looked", "answer": answer})
        if step == last:
            self.ended()

    def _stack_of(self, top: FrameType) -> list[FrameType]:
        stack: list[FrameType] = []
        frame: FrameType | None = top
        while frame:
            stack.append(frame)
            frame = self._recorded_code_above(frame)
        return stack[::-1]
