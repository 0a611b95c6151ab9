from collections.abc import Sequence
from typing import Annotated

import numpy as np

from golazo.model.arrays import Table
from golazo.model.structs import allocate_records, get_array_type, get_record_type

type Seconds = float
type Covariance = Annotated[Table, (2, 2)]


class InnerLayout:
    is_valid: bool
    position: complex


type InnerAlias = InnerLayout


class OuterLayout:
    age: Seconds = 1.5
    covariance: Covariance
    counts: Annotated[Sequence[int], np.int32, 3]
    first: InnerAlias
    others: Annotated[Sequence[InnerLayout], InnerAlias, 4]


def test_dtype_resolves_aliases_arrays_and_nested_records():
    inner = np.dtype([("is_valid", bool), ("position", complex)], align=True)
    expected = [
        ("age", float),
        ("covariance", float, (2, 2)),
        ("counts", np.int32, (3,)),
        ("first", inner),
        ("others", inner, (4,)),
    ]
    assert allocate_records(OuterLayout, 1).dtype == np.dtype(expected, align=True)


def test_fields_start_at_default_or_zero():
    records = allocate_records(OuterLayout, 2)
    assert records["age"].tolist() == [1.5, 1.5]
    assert not records["covariance"].any()
    assert not records["others"]["position"].any()


def test_layout_alias_has_same_numba_types_as_layout():
    assert get_record_type(InnerAlias) == get_record_type(InnerLayout)
    assert get_array_type(InnerAlias).dtype == get_record_type(InnerLayout)
