"""Strategy parameters that a team changes between opponents."""

from typing import Literal, get_args

from pydantic import Field, field_validator

from golazo.model.outcome_features import BIAS, MODEL_FEATURES
from golazo.model.settings.section import Section

Sector = Literal[
    "back",
    "mid_left", "mid_center", "mid_right",
    "wing_left", "wing_right",
    "box_left", "box_center", "box_right",
    "post_left", "post_right",
]  # fmt: skip

_MIDFIELD: tuple[Sector, ...] = ("mid_left", "mid_center", "mid_right")
_BOX: tuple[Sector, ...] = ("box_left", "box_center", "box_right")
_FRONT: tuple[Sector, ...] = ("wing_left", "wing_right", *_BOX, "post_left", "post_right")
SUPPORT_SECTORS: dict[Sector, tuple[Sector, ...]] = {
    **dict.fromkeys(get_args(Sector), _MIDFIELD + _FRONT),
    "back": (*_MIDFIELD, "wing_left", "wing_right", *_BOX),
}


class StrategySettings(Section):
    pass_arrival_speed: float = Field(default=2.7, gt=0.3, le=5, description="m/s at the receiver")
    support_spacing: float = Field(default=1.6, gt=0, le=5, description="m between two supports")
    support_period: float = Field(default=0.6, gt=0, le=5, description="s between choices of support points")
    support_sectors: dict[Sector, tuple[Sector, ...]] = Field(
        default=SUPPORT_SECTORS, description="for the ball's sector, the sectors where supports may stand"
    )
    kick_hysteresis: float = Field(
        default=0.02, ge=0, le=0.1, description="goals by which another kick must exceed the selected one"
    )
    turnover_penalty: float = Field(
        default=0.06, ge=0, le=0.3, description="goals subtracted for a failed pass; more makes passes safer"
    )
    shot_bonus: float = Field(default=0.05, ge=-0.1, le=0.2, description="goals added to the value of a shot")
    model: dict[str, dict[str, float]] = Field(
        default={}, description="weights that replace those of the fitted models; `golazo train` writes them"
    )

    @field_validator("model")
    @classmethod
    def _check_names(cls, models: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        for model_name, weights in models.items():
            if model_name not in MODEL_FEATURES:
                raise ValueError(f"has no model {model_name}: expected {', '.join(MODEL_FEATURES)}")
            if unknown_names := weights.keys() - {BIAS, *MODEL_FEATURES[model_name]._fields}:
                raise ValueError(f"has no weight {model_name}.{min(unknown_names)}: run `golazo train` again")
        return models

    @field_validator("support_sectors")
    @classmethod
    def _merge_defaults(cls, table: dict[Sector, tuple[Sector, ...]]) -> dict[Sector, tuple[Sector, ...]]:
        return SUPPORT_SECTORS | table
