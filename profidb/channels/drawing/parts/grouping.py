"""Choose the parts of a mark: the groups of shapes that a person would take for a thing of its own."""

import heapq
from itertools import count

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, components
from profidb.channels.drawing.parts import cuts, emblems, lettering
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Scene, Shape
from profidb.channels.drawing.vectors import layout

MOST_PARTS = 9
LEAST_TRUST = 0.15
PLAIN = 0.25  # multiplies the trust of a part that is only a disc or a block
MINOR = 0.2  # what lettering and frames count for in a part's share of the mark
SMALLEST_PART = 0.13  # of the mark's size


class Splitter:
    """Splits a scene again and again, the most trusted region first."""

    def __init__(self, scene: Scene, colours: Numbers) -> None:
        self.scene, self.colours = scene, colours
        self.letters: set[Shape] = set()
        self.frames: set[Shape] = set()

    def parts(self) -> list[Region]:
        whole = Region("whole", self.scene.roots)
        chosen: list[Region] = []
        order = count()
        waiting = [(-1.0, next(order), whole)]
        while waiting and len(chosen) < MOST_PARTS:
            region = heapq.heappop(waiting)[2]
            if any(_same(region, other) for other in chosen):
                continue
            chosen.append(region)
            for found in self._split(region):
                found.trust *= region.trust * (1 if found.kind == "device" or not _plain(found) else PLAIN)
                if found.trust >= LEAST_TRUST and found.shapes and _large(found, whole):
                    heapq.heappush(waiting, (-found.trust, next(order), found))
        for region in chosen:
            region.share = min(self._weight(region) / self._weight(whole), 1)
            region.lettering = sum(s.length for s in region.shapes if s in self.letters) / region.length
            if region is not whole:
                parent = region.outer[0].parent
                siblings = parent.children if parent else self.scene.roots
                region.character = any(
                    other.character and set(other.shapes) >= set(region.outer) for other in chosen
                ) or lettering.is_character(region, siblings, self.colours)
        return chosen

    def _weight(self, region: Region) -> float:
        """Searchers look past lettering and frames to the device."""
        minor = self.letters | self.frames
        return sum(shape.length * (MINOR if shape in minor else 1) for shape in region.shapes)

    def _split(self, region: Region) -> list[Region]:
        if region.kind == "word":
            return self._clusters(region)
        if region.clip:
            return self._inside(region)
        words = self._without_lettering(region)
        found = [*words, *self._inside(region), *self._clusters(region), *self._layers(region)]
        if region.kind == "whole" and not region.is_arrangement:
            found += emblems.figures(region, self.letters)
            found += emblems.among_letters(region, self.letters, self.colours)
        if not self.letters.issuperset(region.outer) and not (region.margin and len(region.outer) == 1):
            found += cuts.without_touching_word(region, self.scene.labels)
        return found if words else found + self._at_weakest_cut(region)

    def _without_lettering(self, region: Region) -> list[Region]:
        if region.is_arrangement:
            return []
        lines = sorted(lettering.lines(region.outer), key=lambda line: -sum(shape.area for shape in line))
        level = {shape for line in lines for shape in line}
        letters = level.union(lettering.chains(region.outer, region.size))
        self.letters.update(member for shape in letters for member in shape.family)
        if not letters:
            return []
        rest = [shape for shape in region.outer if shape not in letters]
        # Stray dots and accents would stretch the device's box as far as its words.
        typical = sorted(shape.hull_area for shape in letters)[len(letters) // 2]
        core = [shape for shape in rest if shape.hull_area > 1.5 * typical]
        trust = 0.35 if core else 0.7
        found = [Region("word", line, trust=trust) for line in lines[:2] if len(line) < len(region.outer)]
        within: list[Shape] = []
        if core:
            near = Region("device", core)
            left, top, right, bottom = np.add(near.box, 0.1 * near.size * np.array([-1, -1, 1, 1]))
            within = [s for s in rest if left < s.centroid.real < right and top < s.centroid.imag < bottom]
            found.append(Region("device", within, trust=0.95))
        if len(rest) > len(within):
            found.append(Region("device", rest, trust=0.6 if core else 0.9))
        if level and len(letters) > len(level):  # what looked like curved lettering may belong to the device
            found.append(Region("device", [shape for shape in region.outer if shape not in level], trust=0.7))
        return found

    def _inside(self, region: Region) -> list[Region]:
        """The contents of the largest shape, if it holds most of the region."""
        frame = max(region.shapes, key=lambda shape: shape.area)
        if not frame.contents or frame.hull_area < 0.45 * cv2.contourArea(region.hull):
            return []
        plain = frame.area > 0.85 * frame.hull_area
        linings = [child for child in frame.children if child.lining]
        if plain:
            self.frames.update([frame, *linings])
        groups = [frame.central(frame.contents)]
        if linings and len(frame.children) > 3 and linings[0].contents:  # a seal, with words in its band
            self.letters.update(s for child in frame.children if not child.lining for s in child.family)
            groups = [linings[0].contents]
        found = [Region("inside", group, trust=0.9 if plain else 0.5) for group in groups if group]
        for inside in found:
            inside.trust *= min(1, inside.size / (0.35 * frame.area**0.5))
            if frame.area > 0.97 * frame.hull_area:
                region.margin = max(1 - inside.size / region.size, 0)
        return found

    def _clusters(self, region: Region) -> list[Region]:
        if len(region.outer) < 2:
            return []
        outer = sorted(region.outer, key=lambda shape: -shape.area)[: cuts.MOST_SHAPES]
        sides, lead = cuts.at_blank_strip(outer)
        groups = [(side, 1.5 * lead, 0.0) for side in sides] + cuts.at_widest_gap(outer, cuts.gaps(outer))
        found: dict[frozenset[Shape], Region] = {}
        for members, gap, own_gap in groups:
            if len(members) == len(outer) or frozenset(members) in found:
                continue
            cluster = found[frozenset(members)] = Region("cluster", members)
            apart = min(1, (gap - own_gap) / (0.12 * cluster.size))
            cluster.trust = min(1, cluster.size / (0.4 * region.size)) * (0.3 + 0.6 * apart)
            left, top, right, bottom = cluster.box
            if region.is_arrangement and (len(members) < layout.FEWEST_OBJECTS or gap < 0.4 * cluster.size):
                cluster.trust *= 0.2  # a few shapes out of an arrangement are seldom a device
            elif self.letters.issuperset(members):
                # A device as tall as the word beside it passes for a letter, but it stands apart at one end.
                at_end = left <= region.box[0] + 1 or right >= region.box[2] - 1
                cluster.trust *= (
                    (0.9 if right - left < 2.5 * (bottom - top) else 0.6) * apart if at_end else 0.15
                )
        chosen = sorted(found.values(), key=lambda cluster: -cluster.trust)[:4]
        if outer[0].hull_area > 2 * max(shape.hull_area for shape in outer[1:]) and not region.is_arrangement:
            chosen.append(Region("cluster", outer[:1], trust=0.45))
        return chosen

    def _layers(self, region: Region) -> list[Region]:
        """Shapes of one colour, where there are two or three colours."""
        if len(region.outer) < 2:
            return []
        colours = self.colours[[shape.label for shape in region.outer]]
        groups = components(np.abs(colours[:, None] - colours).max(axis=2) < emblems.SAME_COLOUR)
        if not 2 <= len(groups) <= 4:
            return []
        layers = [Region("layer", [region.outer[index] for index in members]) for members in groups]
        for layer in layers:
            unlikely = self.letters.issuperset(layer.outer) or region.is_arrangement
            layer.trust = (0.1 if unlikely else 0.5) * min(1, layer.size / (0.5 * region.size))
        if len(groups) > 2:  # a many-coloured device beside a word of one colour
            most = max(layers, key=lambda layer: len(layer.outer))
            if len(most.outer) >= 3:
                layers.append(Region("layer", [s for s in region.outer if s not in most.outer], trust=0.5))
        return layers

    def _at_weakest_cut(self, region: Region) -> list[Region]:
        """The two sides of the layout graph's weakest cut, if it is weak."""
        outer = region.outer[: layout.NODES]
        if len(outer) < 2 * layout.FEWEST_OBJECTS:
            return []
        centres, areas = np.array([s.centroid for s in outer]), np.array([s.area for s in outer])
        graph = layout.graph_of(centres, areas, np.ones((len(outer),) * 2))
        side, connectivity = graph.fiedler_cut()
        if connectivity > 0.03 or min(side.sum(), (~side).sum()) < layout.FEWEST_OBJECTS:
            return []
        halves = [
            [shape for shape, at in zip(outer, side, strict=True) if at == wanted] for wanted in (True, False)
        ]
        return [Region("cut", half, trust=0.25) for half in halves]


def _large(part: Region, whole: Region) -> bool:
    return max(part.size, part.span / 2) >= SMALLEST_PART * whole.size


def _plain(region: Region) -> bool:
    """Whether it is just one or two discs or blocks, which too many marks have."""
    return len(region.shapes) <= 2 and all(shape.area > 0.97 * shape.hull_area for shape in region.shapes)


def _same(first: Region, second: Region) -> bool:
    """Whether two regions have about the same box and outlines."""
    if max(abs(a - b) for a, b in zip(first.box, second.box, strict=True)) > 0.04 * first.size + 1:
        return False
    ours, theirs = set(first.shapes), set(second.shapes)
    return sum(shape.length for shape in ours ^ theirs) < 0.12 * sum(shape.length for shape in ours)
