"""Reads a description back by the key in docs/connectors/figma.md, sharing no code with it."""

import json
import re
from dataclasses import dataclass, replace
from functools import reduce

STRING = r'"(?:[^"\\]|\\.)*"'
_INNER = reduce(lambda inner, _: rf'\((?:{STRING}|[^"()]|{inner})*\)', range(3), r"\(\)")
_WORD = re.compile(rf'(?:{STRING}|\{{[^}}]*\}}|\((?:{STRING}|[^"()]|{_INNER})*\)|[^ "(])+')


@dataclass(frozen=True)
class Layer:
    type: str
    id: str
    parent: str | None
    words: list
    text: str | None
    runs: list
    """Each as its stretch of the text, and its words."""

    def value(self, name):
        return next((w.partition("=")[2] for w in self.words if w.startswith(f"{name}=")), None)

    def after(self, name):
        """The words from `name=` on."""
        start = next(i for i, word in enumerate(self.words) if word.startswith(f"{name}="))
        return [self.value(name), *self.words[start + 1 :]]


def read(description):
    """The layers by id, with labels and twins written out."""
    labels, layers, parents = {}, {}, []
    for line in description.split("\n"):
        if line.startswith(("file ", "variable ", "uses ")):
            continue
        del parents[len(line) - len(line.lstrip(" ")) :]
        kind, id, *words = _expand(_WORD.findall(line), labels)
        words, *runs = _split(words, "|")
        words, *said = _split(words, ":")
        text = json.loads(said[0][0]) if said else None
        runs = [(_stretch(place, text), change) for place, *change in runs]
        layers[id] = Layer(kind, id, parents[-1] if parents else None, words, text, runs)
        parents.append(id)
        if words[-3:-1] == ["children", "as"]:
            old, new = (f"I{name.removeprefix('I')};" for name in (words[-1], id))
            for twin in [layer for layer in layers.values() if layer.id.startswith(old)]:
                parent = id if twin.parent == words[-1] else twin.parent.replace(old, new)
                twin = replace(twin, id=twin.id.replace(old, new), parent=parent)
                layers[twin.id] = twin
    return layers


def _expand(words, labels):
    for word in words:
        if defined := re.fullmatch(r"([A-Z]\d+)\((.*)\)", word):
            word = defined[1]
            labels[word] = list(_expand(_WORD.findall(defined[2]), labels))
        yield from labels.get(word, [word])


def _split(words, mark):
    parts = [[]]
    for word in words:
        parts.append([]) if word == mark else parts[-1].append(word)
    return parts


def _stretch(place, text):
    if offsets := re.search(r'"\[(\d+):(\d+)\]$', place):
        return slice(*map(int, offsets.groups()))
    ends = [json.loads(end) for end in re.findall(STRING, place)]
    start = text.index(ends[0])
    return slice(start, text.index(ends[-1], start) + len(ends[-1]))
