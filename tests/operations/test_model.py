"""Random writes over two connections, checked after each step against a dictionary.

The model knows one rule: a key holds what its writes give when those that have taken effect are applied
in the order in which they were made.
"""

import json
import random
from dataclasses import dataclass, field
from functools import cache

import pytest

import profidb
from profidb.channels.drawing.describe import describe
from profidb.database.steps import rows, transaction
from profidb.decoding import decode
from profidb.loading.writing import Classes, Taught
from tests import marks
from tests.operations.support import column, half_stored

KEYS = "abc"
STEPS = 120
PICTURES = (
    [("heart", 0.3, 0.3, 0.2), ("square", 0.75, 0.75, 0.15)],
    [("star", 0.5, 0.2, 0.15), ("circle", 0.2, 0.8, 0.1), ("bar", 0.7, 0.7, 0.2)],
    [("heart", 0.5, 0.5, 0.45)],
)
WITH_HEARTS = (0, 2)


@cache
def picture(number):
    content = marks.encode(marks.draw(PICTURES[number]))
    return content, describe(decode(content))


@dataclass
class Write:
    picture: int | None  # None for an update
    metadata: dict | None
    replace: bool
    state: str = "done"  # or "queued" or "failed"
    job: int | None = None


@dataclass
class Model:
    writes: dict = field(default_factory=lambda: {key: [] for key in KEYS})
    watches: dict = field(default_factory=dict)  # the picture of each, and the keys that are new to it
    taught: bool = False

    def stored(self):
        found = {}
        for key, writes in self.writes.items():
            for write in (write for write in writes if write.state == "done"):
                held, fields = found.get(key, (None, {}))
                if write.metadata is not None:
                    fields = write.metadata if write.replace else fields | write.metadata
                fields = {name: given for name, given in fields.items() if given is not None}
                found[key] = (held if write.picture is None else write.picture, fields)
        return found

    def jobs(self, *states):
        return {w.job: (key, w) for key, writes in self.writes.items() for w in writes if w.state in states}

    def drop_before(self, key, last, *states):
        place = next(n for n, write in enumerate(self.writes[key]) if write is last)
        self.writes[key][:place] = [write for write in self.writes[key][:place] if write.state not in states]


class Actor:
    """One connection. Each action changes the database, and the model to match."""

    def __init__(self, writer, worker, model, chance):
        self.db, self.worker, self.model, self.chance = writer, worker, model, chance
        self.claimed = []

    def fields(self):
        return {"tenant": "a"} | {name: self.chance.randrange(9) for name in self.chance.sample("xyz", 2)}

    def write(self, key):
        """Without `replace` only where that is no conflict, and without metadata only for a stored key."""
        number = self.chance.randrange(len(PICTURES))
        fits = all(write.picture in (None, number) for write in self.model.writes[key])
        bare = key in self.model.stored() and self.chance.random() < 0.4
        write = Write(number, None if bare else self.fields(), not fits or self.chance.random() < 0.3)
        self.model.writes[key].append(write)
        return write, *picture(number)

    def add(self, key):
        write, content, description = self.write(key)
        self.db.add(content, key, write.metadata, description=description, replace=write.replace)
        self.model.drop_before(key, write, "failed")
        for earlier in self.model.writes[key]:
            earlier.state = "done"

    def enqueue(self, key):
        write, content, _ = self.write(key)
        write.state, write.job = (
            "queued",
            self.db.enqueue(content, key, write.metadata, replace=write.replace),
        )

    def update(self, key):
        merge = self.chance.random() < 0.6
        fields = self.fields() | ({self.chance.choice("xyz"): None} if merge else {})
        outcome = self.db.update_many({key: fields}, merge=merge)[key]
        assert (outcome != "missing") == (key in self.model.stored())
        if outcome != "missing":
            self.model.writes[key].append(Write(None, fields, not merge))

    def remove(self, key):
        assert self.db.remove(key) == [key] * bool(self.model.writes[key])
        self.model.writes[key] = []

    def retry(self, key):
        failed = [write for write in self.model.writes[key] if write.state == "failed"]
        assert self.db.run(rows("SELECT profidb.retry(%s)", [key])) == [(len(failed),)]
        for write in failed:
            write.state = "queued"

    def claim(self, _):
        self.claimed += [job for (job,) in self.worker.run(rows("SELECT id FROM profidb._claim(2)"))]

    def fail(self, _):
        if self.claimed and (job := self.claimed.pop()) in (queued := self.model.jobs("queued")):
            self.worker.run(rows("SELECT profidb._fail(%s, 'out of memory')", [job]))
            queued[job][1].state = "failed"

    def complete(self, _):
        if not self.claimed:
            return
        job = self.claimed.pop(self.chance.randrange(len(self.claimed)))
        key, write = self.model.jobs("queued").get(job, (None, Write(0, None, False)))
        classes = Classes(self.worker.run)

        def as_the_worker_does():
            yield from classes.hold()
            described = classes.current(json.dumps(picture(write.picture)[1]).encode(), Taught("", {}))
            call = "SELECT outcome FROM profidb._complete(ARRAY[%s::bigint], ARRAY[%s::json])"
            return (yield from rows(call, [job, described]))

        outcomes = self.worker.run(transaction(as_the_worker_does()))
        assert outcomes in ([[]] if key is None else [[("added",)], [("updated",)], [("unchanged",)]])
        if key is not None:
            write.state = "done"
            self.model.drop_before(key, write, "queued", "failed")

    def teach(self, _):
        if self.model.taught:
            self.worker.forget("heart")
        else:
            self.worker.teach("heart", [picture(2)[1]])
        self.model.taught = not self.model.taught

    def watch(self, name):
        if self.model.watches.pop(name, None):
            self.db.unwatch(name)
        number = self.chance.randrange(len(PICTURES))
        self.db.watch(name, description=picture(number)[1], minimum=0.99, metadata={"tenant": "a"})
        self.model.watches[name] = (number, set())

    def check_watches(self, _):
        self.worker.check_watches()


WEIGHTS = {"add": 3, "enqueue": 8, "update": 4, "remove": 1, "retry": 3, "claim": 7, "complete": 7, "fail": 3}
WEIGHTS |= {"teach": 1, "watch": 1, "check_watches": 1}


@pytest.mark.parametrize("limited", [False, True], ids=["no policy", "row-level security"])
@pytest.mark.parametrize("seed", range(2))
def test_interleaved_writes_match_a_dictionary(db, sql, login, seed, limited):
    if limited:
        sql.execute("""ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY;
                       CREATE POLICY one ON profidb.images USING (metadata ->> 'tenant' = 'a')""")
    model, chance = Model(), random.Random(f"{seed} {limited}")
    clients = [profidb.connect(login("writer" if limited else "worker")) for _ in range(2)]
    actors = [Actor(client, db if limited else client, model, chance) for client in clients]
    history = []
    for _ in range(STEPS):
        [action], key, before = (
            chance.choices(list(WEIGHTS), WEIGHTS.values()),
            chance.choice(KEYS),
            model.stored(),
        )
        history.append((action, key))
        getattr(chance.choice(actors), action)(key)

        expected = model.stored()
        found = "SELECT key, content, metadata FROM profidb.images JOIN profidb.originals ON image_id = id"
        assert {key: (content, fields) for key, content, fields in sql.execute(found)} == {
            key: (picture(number)[0], fields) for key, (number, fields) in expected.items()
        }, history
        for view, state in ("queue", "queued"), ("failures", "failed"):
            assert set(column(sql, f"SELECT id FROM profidb.{view}")) == set(model.jobs(state)), history
        hearts = "SELECT key FROM profidb.images JOIN profidb.objects ON image_id = id WHERE class = 'heart'"
        assert set(column(sql, hearts)) == {
            key for key, (number, _) in expected.items() if model.taught and number in WITH_HEARTS
        }, history

        arrived = {key for key in expected if key not in before or before[key][0] != expected[key][0]}
        hits = set()
        for name, (number, new) in model.watches.items():
            new |= arrived
            hits |= {(name, key) for key in new & set(expected) if expected[key][0] == number}
        if arrived or action in ("remove", "teach", "watch", "check_watches"):
            assert {(hit.watch, hit.key) for hit in clients[0].hits()} == hits, history
    assert half_stored(sql) == []
