"""The argument of a continuation's subprocess."""

from pydantic import BaseModel

from golazo_tools.moments.moment import Moment
from golazo_tools.viewer.options import SceneOptions


class ContinuationRequest(BaseModel):
    moment: Moment
    options: SceneOptions
