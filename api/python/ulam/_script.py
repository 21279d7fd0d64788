"""The text of a script, as a payoff function is run. Docs: docs/scripts.md."""

import itertools


class Script:
    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.statements: list[str] = []
        # The blocks that are open, outermost first: an event, then any conditions within it.
        self.blocks: list[object] = []
        self._numbers = itertools.count(1)

    def new_name(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers)}"

    def say(self, statement: str) -> None:
        self.statements.append("    " * len(self.blocks) + statement)

    def open(self, opening: str, block: object) -> None:
        self.say(opening)
        self.blocks.append(block)

    def close(self) -> None:
        self.blocks.pop()
        self.say("end")

    def text(self) -> str:
        return "\n".join([*self.declarations, *self.statements, ""])
