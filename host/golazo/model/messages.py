"""The union of the team's input messages."""

from golazo.model.commands import RobotFeedback
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.packed_lists import FeedbackList
from golazo.model.referee import RefereeMessage
from golazo.model.settings.practice import PracticeSettings

Observation = CameraFrame | Geometry | RefereeMessage | RobotFeedback | FeedbackList
Message = Observation | PracticeSettings  # the settings replace the team's practice area
