"""What the back end gave to Kiln, what it left to Inductor, and why."""

import collections
import dataclasses


@dataclasses.dataclass
class Step:
    """One problem of a layer, forward or backward, at the sizes that the graph was compiled with."""

    line: str
    passes: list[str]  # each one's instance


@dataclasses.dataclass
class Row:
    """One layer, with what was fused into it."""

    place: str  # the module, or else the name of the value
    ops: list[str]
    steps: list[Step] = dataclasses.field(default_factory=list)
    reason: str = ""  # why Inductor has it; empty if Kiln does

    def __str__(self) -> str:
        head = f"{self.place}: {' + '.join(self.ops)}"
        if self.reason:
            return f"{head}, on Inductor: {self.reason}"
        return "\n".join([f"{head}, on Kiln", *(f"    {' > '.join(step.passes)}  # {step.line}" for step in self.steps)])


@dataclasses.dataclass
class Report:
    rows: list[Row] = dataclasses.field(default_factory=list)
    # How often each of PyTorch's other ops occurs. Inductor has them all.
    others: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    @property
    def on_kiln(self) -> list[Row]:
        return [row for row in self.rows if not row.reason]

    @property
    def on_inductor(self) -> list[Row]:
        return [row for row in self.rows if row.reason]

    def clear(self) -> None:
        self.rows.clear()
        self.others.clear()

    def __str__(self) -> str:
        others = ", ".join(f"{name} ({count})" for name, count in self.others.most_common()) or "none"
        return "\n".join(
            [
                *map(str, self.rows),
                f"{len(self.on_kiln)} of {len(self.rows)} layers are on Kiln.",
                f"Inductor also has the ops that Kiln lacks or that it fuses better itself: {others}.",
            ]
        )


_compiled = Report()


def report() -> Report:
    """Covers every graph that was compiled with backend="kiln", since the start or the report's `clear`."""
    return _compiled
