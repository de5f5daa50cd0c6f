"""A short, seeded run of each target."""

import random

import pytest

from tests.fuzz.targets import TARGETS

MUTANTS = {"analysis": 5, "make": 60, "just": 60, "javascript": 60}


@pytest.mark.parametrize("name", TARGETS)
def test_mutants(name):
    target, chance = TARGETS[name], random.Random(1)
    for _ in range(MUTANTS.get(name, 150)):
        target.check(target.mutant(chance.choice(target.seeds), chance))
