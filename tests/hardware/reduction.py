"""Shrinks a shader that has some fault to a few lines that still have it.

It only ever drops whole lines, in sets that are likely to leave valid GLSL.
"""

import itertools
import re
from collections.abc import Callable, Iterator

#: By their numbers in the original.
Lines = dict[int, str]


def dead_branches(lines: Lines) -> Iterator[set[int]]:
    """For each #if: all of it, and then all but one branch, for each of its branches."""
    groups: list[list[int]] = []
    unclosed: list[list[int]] = []
    for number, line in lines.items():
        if line.startswith("#if"):
            unclosed.append([number])
            groups.append(unclosed[-1])
        elif line.startswith(("#elif", "#else")):
            unclosed[-1].append(number)
        elif line.startswith("#endif"):
            unclosed.pop().append(number)
    for directives in groups:
        whole = set(range(directives[0], directives[-1] + 1))
        yield whole
        for start, end in itertools.pairwise(directives):
            yield whole - set(range(start + 1, end))


def statements(lines: Lines) -> Iterator[set[int]]:
    """Each statement or definition, and each block's braces. Outer ones come first, and among
    those the last, since a definition can go only after its uses."""
    found: list[tuple[int, int, int]] = []
    starts: dict[int, int] = {}
    depth = 0
    for number, line in lines.items():
        if re.match("#(if|el|endif)", line):
            continue
        starts.setdefault(depth, number)
        depth += line.count("{") - line.count("}")
        starts = {level: start for level, start in starts.items() if level <= depth}
        if depth in starts and (line.startswith(("#", "//")) or line.endswith((";", "}"))):
            found.append((depth, starts.pop(depth), number))
    for _, first, last in sorted(found, key=lambda each: (each[0], -each[1])):
        yield set(range(first, last + 1))
        if lines[first].endswith("{"):
            yield {first, last}


def reduce(source: str, has_fault: Callable[[str], bool]) -> str:
    """`has_fault` can end the search early, by saying no from then on."""
    lines = {
        number: line.rstrip() for number, line in enumerate(source.splitlines()) if line.strip()
    }
    while True:
        count = len(lines)
        for cuts_of in (dead_branches, statements):
            for cut in list(cuts_of(lines)):
                rest = {number: line for number, line in lines.items() if number not in cut}
                if min(cut) in lines and has_fault("\n".join(rest.values()) + "\n"):
                    lines = rest
        if len(lines) == count:
            return "\n".join(lines.values()) + "\n"
