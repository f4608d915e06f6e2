"""The one config of a `taste-rating` model: every constant that affects a score.

It is stored in the model's file, so a saved model keeps its scores when the defaults change.
"""

from dataclasses import dataclass, field

from kgmotif.models.rating.scale import ScaleConfig
from kgmotif.models.rating.taste.factors import FactorConfig
from kgmotif.models.rating.taste.levels import LevelConfig
from kgmotif.models.rating.taste.offsets import OffsetConfig
from kgmotif.models.rating.taste.user_effects import UserEffectsConfig


@dataclass(frozen=True)
class ValidationConfig:
    """The constants of choosing the ridge penalties on held-out ratings.

    Attributes:
        share: The share of a user's ratings that is held out.
        most_ratings: About the most that are held out in all.
        least_ratings: Fewer cannot tell one penalty from another, so the defaults stay.
        step_factor: What a penalty is multiplied or divided by in one step of the search.
        most_steps: The most steps for one penalty.
        least_gain: A step must lower the error by this share.
    """

    share: float = 0.1
    most_ratings: int = 12_000
    least_ratings: int = 200
    step_factor: float = 2.5
    most_steps: int = 5
    least_gain: float = 1e-4


@dataclass(frozen=True)
class TasteRatingConfig:
    """The constants of each part of the model, and those of the whole.

    Attributes:
        soft_clip_share: Sums within this share of the scale from an end are squeezed, so that
            they never pass it.
        least_offset_in_profile: A profile leaves out smaller offsets, in standard deviations.
    """

    scale: ScaleConfig = field(default_factory=ScaleConfig)
    offsets: OffsetConfig = field(default_factory=OffsetConfig)
    factors: FactorConfig = field(default_factory=FactorConfig)
    user_effects: UserEffectsConfig = field(default_factory=UserEffectsConfig)
    levels: LevelConfig = field(default_factory=LevelConfig)
    validation: ValidationConfig = field(default_factory=ValidationConfig)
    soft_clip_share: float = 0.06
    least_offset_in_profile: float = 0.02
