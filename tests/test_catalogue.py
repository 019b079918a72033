"""No record is incomplete, and no difference between the two designs lacks a record."""

import re
from pathlib import Path

import pytest

from papergap.catalogue.audit import audits
from papergap.testing import record_faults, unrecorded_slots
from tests.support import COMMISSIONED, RECORDS, name_of

TESTS = Path(__file__).parent
every_record = pytest.mark.parametrize("model, record", RECORDS, ids=[name_of(*each) for each in RECORDS])


def test_every_commissioned_id_stays():
    wanted = {(row["model"], row["id"], row["in_notes"] == "yes") for row in COMMISSIONED}
    assert len(wanted) == 205
    assert wanted - {(model, record.id, record.in_notes) for model, record in RECORDS} == set()


@every_record
def test_a_record_is_complete(model, record):
    # The teaching variant has no repository to cite.
    excused = ["code_where is empty"] * record.id.startswith("tutorial-")
    assert [fault for fault in record_faults(record) if fault not in excused] == []
    if record.probe:
        sources = "".join(file.read_text() for file in (TESTS / model).glob("test_*.py"))
        assert re.search(rf"def test_{model}_{record.id.replace('-', '_')}\w*\(", sources)


@pytest.mark.parametrize("model", audits())
def test_every_slot_that_differs_has_a_record(model):
    assert unrecorded_slots(model) == set()
