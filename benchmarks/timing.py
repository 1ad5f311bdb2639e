from statistics import median
from time import perf_counter
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    ours: float
    beside: float
    target: float | None
    unit: str = "ms"
    as_difference: bool = False

    def __str__(self):
        if self.as_difference:
            result, goal = (
                f"{self.ours - self.beside:+.1f} {self.unit}",
                self.target and f"+{self.target:g} {self.unit}",
            )
            met = not self.target or self.ours - self.beside <= self.target
        else:
            result, goal = f"{self.ours / self.beside:.2f}×", self.target and f"{self.target:g}×"
            met = not self.target or self.ours / self.beside <= self.target
        figures = " | ".join(f"{each:,.{0 if each >= 100 else 1}f} {self.unit}" for each in (self.ours, self.beside))
        return f"| {self.what} | {figures} | {result} | {goal or 'none'}{'' if met else ', missed'} |"


def side_by_side(rounds, *contenders):
    """Medians in milliseconds. Each contender prepares a round, and returns the function to time.

    They take turns, in alternating order, so that a busy moment hits all alike. The first round warms up.
    """
    times = [[] for _ in contenders]
    for number in range(rounds + 1):
        for index in sorted(range(len(contenders)), reverse=number % 2 == 1):
            work = contenders[index](number)
            start = perf_counter()
            work()
            times[index].append((perf_counter() - start) * 1000)
    return [median(each[1:]) for each in times]
