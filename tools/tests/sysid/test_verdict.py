import pytest

from golazo_tools.sysid.verdict import Measure, Verdict


def create_verdict(phase_margin, settling, overshoot):
    return Verdict(
        [
            Measure("Phase margin", "°", *phase_margin, 45, "margin"),
            Measure("Settling time", "ms", *settling, 250, "response"),
            Measure("Overshoot", "%", *overshoot, 5, "response"),
        ]
    )


@pytest.mark.parametrize(
    ("phase_margin", "settling", "overshoot", "expected"),
    [
        ((24, 46), (200, 260), (1, 2), "better"),
        ((24, 46), (200, 400), (1, 2), "worse"),
        ((46, 46), (200, 280), (1, 1), "worse"),
        ((46, 46), (400, 200), (1, 2), "better"),
        ((46, 46), (248, 252), (1, 1.1), "unchanged"),
        ((50, 30), (400, 200), (9, 1), "worse"),
        ((None, 46), (None, 200), (None, 1), None),
    ],
)
def test_outcome_ranks_regressions_then_stability_then_goals(phase_margin, settling, overshoot, expected):
    assert create_verdict(phase_margin, settling, overshoot).outcome == expected


def test_verdict_names_gains_losses_and_missed_goals_with_units():
    verdict = create_verdict((24, 46), (200, 260), (1, 1))
    assert verdict.headline == "The new gains are better than the old ones, and miss 1 goal."
    assert verdict.reasons == [
        "Better: phase margin from 24° to 46°.",
        "Worse: settling time from 200 ms to 260 ms.",
        "Goal missed: settling time is 260 ms against 250 ms.",
    ]
    assert verdict.build_table().rows[1] == ["Phase margin", "≥ 45°", "24° (missed)", "46°", "better"]
