"""Properties of a venue that no packet states."""

from pydantic import Field

from golazo.model.settings.section import Section

MAX_LATENCY_S = 0.3


class PerceptionSettings(Section):
    latency: float = Field(
        default=0.05,
        ge=0,
        le=MAX_LATENCY_S,
        description="s from exposure to a robot's response; initial estimate, unless one is stored",
    )
