"""Copying dataclasses and structs."""

import pytest

from compliance.base.values import replace
from compliance.model.facts import Evidence, MarkerHit


@pytest.mark.parametrize(("shape", "field"), [(Evidence, "value"), (MarkerHit, "text")])
def test_copy_has_the_change_and_an_unknown_field_is_refused(shape, field):
    value = shape("kept", "old")
    assert (replace(value, **{field: "new"}), value) == (shape("kept", "new"), shape("kept", "old"))
    with pytest.raises(TypeError):
        replace(value, unknown="new")
