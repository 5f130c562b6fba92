"""Edits to random documents in random styles, held to PyYAML's own loader."""

import copy
import difflib
import json
import random

import pytest
import yaml

from prunelint.edits.apply import apply
from prunelint.edits.records import Append, Remove, Set
from prunelint.manifests.place import Place

SCALARS = ["web", "no", "a: é😀", "it's", "1.0", "${APP}", "", 3, True, None, "a\nb\n", "a\n b"]


def value(draw, depth):
    kind = draw.random() if depth else 1
    if kind < 0.45:
        return {key: value(draw, depth - 1) for key in draw.sample("abcde", draw.randrange(4))}
    if kind < 0.65:
        return [value(draw, depth - 1) for _ in range(draw.randrange(3))]
    return draw.choice(SCALARS)


def block(draw, data, step, list_step):
    """The lines of a collection, with comments, blank lines, anchors and some flow style."""
    lines = []
    for key in data if isinstance(data, dict) else range(len(data)):
        item, lead = data[key], f"{key}:" if isinstance(data, dict) else "-"
        comment = draw.choice(["", "", "  # note"])
        anchor = draw.choice(["", "", "", f" &a{draw.randrange(10**9)}"])
        if item and isinstance(item, dict | list) and draw.random() < 0.8:
            below = block(draw, item, step, list_step)
            if lead == "-" and draw.random() < 0.8:
                lines += ["- " + below[0], *("  " + line for line in below[1:])]
            else:
                margin = " " * (list_step if isinstance(item, list) and lead != "-" else step)
                lines += [lead + anchor + comment, *(margin + line for line in below)]
        elif isinstance(item, str) and "\n" in item:
            header = " |" if item.endswith("\n") else " |-"
            lines += [lead + header + comment, *(" " * step + x for x in item.splitlines())]
        elif item is None:
            lines.append(lead + draw.choice(["", " ~", "  null"]) + comment)
        else:
            quote = draw.choice([None, "'", '"']) if isinstance(item, str) else None
            text = yaml.safe_dump(
                [item], default_flow_style=True, default_style=quote, allow_unicode=True, width=999
            )[1:-2]
            text = json.dumps(item, ensure_ascii=False) if "\n" in text else text
            lines.append(f"{lead}{anchor} {text}{comment}")
        lines += draw.choice([[], [], [], [""], ["# aside"]])
    return lines


def write(draw, data):
    if draw.random() < 0.2:
        text = json.dumps(data, indent=draw.choice([None, 2, 4]), ensure_ascii=False)
    else:
        text = "\n".join(block(draw, data, draw.choice([2, 4]), draw.choice([0, 2, 4])))
    encoding = draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    text = draw.choice(["", "---\n", "# top\n--- # first\n"]) + text + "\n"
    if draw.random() < 0.2 and yaml.safe_load(text[:-1]) == data:
        text = text[:-1]
    elif encoding != "utf-16" and draw.random() < 0.3:
        text += "---\nother: 1\n"
    return text.replace("\n", draw.choice(["\n", "\r\n"])).encode(encoding), encoding


def fields(data, keys=()):
    yield keys, data
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from fields(data[key], (*keys, key))


def changed(data, keys, new):
    top = data = copy.deepcopy(data)
    for key in keys[:-1]:
        if (isinstance(data, dict) and key not in data) or data[key] is None:
            data[key] = {}
        data = data[key]
    data[keys[-1]] = new
    return top


def load(content):
    return next(yaml.load_all(content, yaml.CSafeLoader))


@pytest.mark.parametrize("seed", range(4))
def test_an_edit_changes_one_value(seed):
    draw = random.Random(seed)
    for _ in range(250):
        data = {"kind": "Thing", "spec": value(draw, 3), "z": value(draw, 2)}
        content, encoding = write(draw, data)
        assert load(content) == data
        keys, old = draw.choice(list(fields(data)))
        new = value(draw, 2)
        is_addition = isinstance(old, dict | list) and (not keys or draw.random() < 0.8)
        if isinstance(old, list) and is_addition:
            new = {"fresh": new}
            edit, meant = Append(Place("f", "", 0, keys), new), changed(data, keys, [*old, new])
        else:
            if is_addition or (old is None and draw.random() < 0.5):
                keys += draw.choice([("new",), ("new", "example.com/deeper")])
            edit, meant = Set(Place("f", "", 0, keys), new), changed(data, keys, new)

        edited = apply(content, edit)

        assert load(edited) == meant, (content, edit)
        assert apply(edited, edit) == edited
        before, after = content.decode(encoding), edited.decode(encoding)
        if "\r\n" in before:
            assert after.count("\n") == after.count("\r\n")
        if is_addition and old:
            lost = [
                x for x in difflib.ndiff(before.splitlines(), after.splitlines()) if x[0] == "-"
            ]
            assert len(lost) <= 1, (content, edit)
            assert after.count("#") == before.count("#")


def test_any_field_with_a_sibling_can_be_removed():
    draw = random.Random(0)
    for _ in range(400):
        data = {"kind": "Thing", "spec": value(draw, 3), "z": value(draw, 2), "last": 1}
        content, _ = write(draw, data)
        parents = [(k, v) for k, v in fields(data) if isinstance(v, dict | list) and len(v) > 1]
        keys, parent = draw.choice(parents)
        key = draw.choice(list(parent)[:-1] if not keys else [k[0] for k, _ in fields(parent) if k])
        edited = apply(content, Remove(Place("f", "", 0, (*keys, key))))
        del parent[key]
        assert load(edited) == data, (content, keys, key)
