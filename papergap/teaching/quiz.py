"""Putting exercises to a reader, and keeping the score."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from papergap.report.templating import template
from papergap.report.text import printable
from papergap.teaching.exercises import EFFECTS, Exercise

AGREE = "Does the code agree with the paper?"
CAUTION = (
    'Here a part "matters" if exchanging it moves the forecast or the gradient of a briefly trained model, on one\n'
    "data set. That is not accuracy: a retrained model may make up for a large change, or suffer from a small one."
)


def _text(macro: str, *values: Any) -> str:
    return str(getattr(template("exercise.txt").module, macro)(*values)).rstrip()


def _question(exercise: Exercise, number: int, count: int) -> str:
    return f"\n=== Exercise {number} of {count}: {exercise.entry.audit.title} ===\n\n{_text('question', exercise)}\n"


def _measurement(exercise: Exercise) -> str:
    effect = f"  Effect: {exercise.effect}) {EFFECTS[exercise.effect]}.\n" if exercise.effect else ""
    entry = exercise.entry
    return effect + _text("measurement", exercise, printable(entry.run["data"]["source"]), printable(entry.trained))


def worksheet(deck: Sequence[Exercise]) -> str:
    """All questions, and then all answers."""
    lines = [f"For each exercise: {AGREE}", _text("choices", EFFECTS), "", CAUTION]
    lines += [_question(exercise, number, len(deck)).rstrip() for number, exercise in enumerate(deck, 1)]
    for number, exercise in enumerate(deck, 1):
        lines += [f"\n=== Answer {number} ===\n", _text("agreement", exercise), _measurement(exercise)]
    return "\n".join(lines)


@dataclass
class Quiz:
    # Takes a prompt and the valid answers, and returns one. It raises `EOFError` when the reader stops.
    ask: Callable[[str, Collection[str]], str]
    say: Callable[[str], object]
    marks: dict[str, list[bool]] = field(default_factory=lambda: {"agreement": [], "effect": []})

    def run(self, deck: Sequence[Exercise]) -> None:
        self.say(CAUTION)
        try:
            for number, exercise in enumerate(deck, 1):
                self.say(_question(exercise, number, len(deck)))
                self._put(exercise)
        except EOFError:
            self.say("\nStopped.")
        scores = ", ".join(f"{sum(marks)} of {len(marks)} on {name}" for name, marks in self.marks.items())
        self.say(f"\nScore: {scores}.")

    def _put(self, exercise: Exercise) -> None:
        self._mark("agreement", self.ask(AGREE, ("y", "n")), exercise.agreement)
        self.say(_text("agreement", exercise))
        if exercise.effect:
            self.say("\n" + _text("choices", EFFECTS))
            self._mark("effect", self.ask("Which?", EFFECTS), exercise.effect)
        self.say(_measurement(exercise))

    def _mark(self, name: str, answer: str, right: str | None) -> None:
        if right is None:
            self.say("Not scored: either answer can be defended.")
            return
        self.marks[name].append(answer == right)
        self.say("Right." if answer == right else "Wrong.")
