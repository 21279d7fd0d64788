"""What a payoff function does with Python's own variables.

The function runs once, so such a variable cannot differ by path or by date. These functions let a
block see that one was expected to.
"""

import dis
from collections.abc import Iterator
from types import FrameType

_NO_NEXT_INSTRUCTION = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_")


def _accesses(instruction: dis.Instruction) -> Iterator[tuple[str, bool]]:
    """The variables that it touches, in order, and whether it reads each."""
    if instruction.opcode not in dis.haslocal + dis.hasfree or "CLEAR" in instruction.opname:
        return
    # One instruction may do two things, as STORE_FAST_LOAD_FAST does.
    verbs = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE", "DELETE")]
    names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
    for name, verb in zip(names, verbs, strict=False):
        yield name, verb == "LOAD"


def is_read_after(frame: FrameType, offset: int, name: str) -> bool:
    """Whether what the variable holds at this offset in the frame's code may yet be read."""
    if name in frame.f_code.co_freevars:
        return True
    code = list(dis.get_instructions(frame.f_code))
    places = {instruction.offset: place for place, instruction in enumerate(code)}
    ahead = [next(place for start, place in places.items() if start > offset)]
    seen = set()
    while ahead:
        place = ahead.pop()
        if place in seen:
            continue
        seen.add(place)
        instruction = code[place]
        reads = next((reads for one, reads in _accesses(instruction) if one == name), None)
        if reads:
            return True
        if reads is None and instruction.opcode in dis.hasjrel:
            ahead.append(places[instruction.argval])
        goes_on = "_IF_" in instruction.opname or not instruction.opname.startswith(
            _NO_NEXT_INSTRUCTION
        )
        if reads is None and goes_on:
            ahead.append(place + 1)
    return False


def _identities(value: object) -> list[object]:
    """The object, and what it holds directly."""
    if isinstance(value, list | set):
        return [value, *value]
    return [value, *(value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()]


class Variables:
    """Those of a frame, as they are when this is made."""

    def __init__(self, frame: FrameType) -> None:
        self.frame = frame
        self.offset = frame.f_lasti
        self.values = dict(frame.f_locals)
        self._identities = {name: _identities(value) for name, value in self.values.items()}

    def changed(self) -> list[str]:
        """Those that have been assigned since, or had an item or an attribute assigned."""
        return [
            name
            for name, value in dict(self.frame.f_locals).items()
            if list(map(id, _identities(value))) != list(map(id, self._identities.get(name, [])))
        ]
