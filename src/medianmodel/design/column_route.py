"""Without a formula: every column but the response is one predictor."""

from dataclasses import replace

from medianmodel.design.frames import columns_named
from medianmodel.design.preparing import Coded, Request, prepare


def from_columns(request: Request, response: str) -> Coded:
    """Numbers as they are, and groups as an indicator for each level but the first."""
    inputs = [name for name in request.offered if name != response]
    prepared = prepare(request, [response], inputs)
    table = prepared.table
    all_levels = prepared.encoder.levels
    levels = {name: known for name, known in all_levels.items() if len(known) > 1}
    numbers = columns_named(table, [name for name in inputs if name not in all_levels])
    values = numbers.to_numpy(dtype=float)
    varying = {*numbers.columns[values.min(axis=0) < values.max(axis=0)].tolist(), *levels}
    terms = {
        name: [f"{name}[{level}]" for level in levels[name][1:]] if name in levels else [name]
        for name in inputs
        if name in varying
    }
    encoder = replace(prepared.encoder, variables=tuple(terms), levels=levels)
    return Coded(
        response=response,
        y=table[response].to_numpy(copy=True),
        X=encoder.expand(table),
        terms=terms,
        constants=[name for name in inputs if name not in varying],
        needs={},
        baselines={name: known[0] for name, known in levels.items()},
        centres={},
        row_labels=prepared.row_labels,
        weights=prepared.weights,
        encoder=encoder,
        notes=prepared.notes,
    )
