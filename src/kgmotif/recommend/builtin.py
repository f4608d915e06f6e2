"""The models that come with kgmotif. Each joins `Model` to a scorer and its settings."""

from kgmotif.models.ease import EaseScorer, EaseSettings
from kgmotif.models.item_knn import ItemKNNScorer, ItemKNNSettings
from kgmotif.models.own_frequent import OwnFrequentScorer
from kgmotif.models.popularity import PopularityScorer
from kgmotif.models.profile_net.scorer import ProfileNetScorer, ProfileNetSettings
from kgmotif.models.rating.rating_graph import RatingGraphScorer, RatingGraphSettings
from kgmotif.models.rating.taste.scorer import TasteRatingScorer, TasteRatingSettings
from kgmotif.models.rating.usual import UsualRatingScorer
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.scorer import TasteScorer
from kgmotif.models.taste.settings import TasteSettings
from kgmotif.models.trending import TrendingScorer, TrendingSettings
from kgmotif.recommend.model import Model


class Taste(Model, TasteSettings):
    """The default model. A score is a sum, so its explanation is its arithmetic:

        the item's prior + its trend
        + for one of the user's own items, how often and how regularly they have it
        + for each of the item's features, its weight times how much of the history has it
        + for each past item, its affinity to the item, weighted by its age

    The terms have one set of weights for the next choice, one for a later visit, and one for a
    cart. Scores are on the scale of log odds.
    Settings that are left at None follow from the number of events and their density.

    Args:
        width: The length of the item embeddings.
        max_facts: The most facts in a pattern, from 0 to 3. With 0, features get no weights.
        epochs: Passes over the events.
        learning_rate: The peak learning rate of AdamW.
        dropout: The share of an embedding's dimensions that are set to 0 in training.
        weight_decay: The weight decay of AdamW.
        blend_width: The number of units through which past items bear on one another.
        poor_below: Lower ratings recommend nothing. By default, taken from the scale.
        event_weights: What types of events count beside a purchase, such as `{"view": 0.2}`.
            Those that are left out are learned from what they lead to.
        seed: The same data and seed give the same model.
    """

    scorer_class = TasteScorer

    @property
    def schedule(self) -> TrainingConfig:
        """The settings of training, with those that were left to the data filled in."""
        assert isinstance(self.scorer, TasteScorer)
        return self.scorer.config.network.training


class TasteRating(Model, TasteRatingSettings):
    """The default rating predictor. An expected rating is a sum, in the units of the scale:

        the mean of all ratings + the user's offset + the item's offset + its facts' offsets
        + the user's own offset for each of their patterns that the item matches
        + what each rated item says of this one beyond that

    It also gives a probability for each level, and predicts the most likely.

    Args:
        width: The number of factors that tell which items are rated alike.
        seed: The same data and seed give the same model.
    """

    scorer_class = TasteRatingScorer


class ProfileNet(Model, ProfileNetSettings):
    """The 2023 paper's network: towers over a user's chunked profile and an item's facts.

    A score is the probability that the user has the item. It is no sum, so its reasons only show
    which of the user's patterns the item matches, as the paper's do, and contribute nothing.

    Args:
        embedding: The towers' width. The paper tries 32, 64, 128 and 256.
        batch_size: Samples a step. The paper tries 256, 512 and 1024.
        learning_rate: Adam's. The paper tries 0.0005, 0.001, 0.002 and 0.005.
        negatives: Sampled unseen items for each event.
        tower_layers: Hidden layers in each tower.
        joint_layers: Hidden layers after the towers join; each is half as wide as the last.
        epochs: Passes over the events. By default, fewer for more events.
        rounding: A pattern must occur in ln n of a user's n items. "nearest" rounds that as the
            paper does, and "floor" rounds it down.
        device: "auto", or a PyTorch device such as "cpu" or "cuda".
        seed: The same data and seed give the same model.
    """

    scorer_class = ProfileNetScorer


class RatingGraph(Model, RatingGraphSettings):
    """The 2021 paper's rating predictor: the level whose graph is most like the item.

    An item that shares no fact with any graph gets the rating of the nearest rated item by edit
    distance. An item with no facts gets the user's most common rating. It gives no mean.

    Args:
        formula: "text" or "table", the two similarities that the paper gives.
    """

    scorer_class = RatingGraphScorer


class Popularity(Model):
    """The baseline that gives everyone the same list: an item's score is its number of users."""

    scorer_class = PopularityScorer


class Trending(Model, TrendingSettings):
    """The baseline of bestsellers: an item's score is its number of users in the last days.

    Popularity over all time settles ties. Without dates, it is all that counts.

    Args:
        days: How many days before the end of the events count. Posted events move that end.
    """

    scorer_class = TrendingScorer


class OwnFrequent(Model):
    """The baseline of habit: an item's score is the number of the user's orders that had it.

    `Trending` settles ties, and so ranks the items that are new to the user.
    """

    scorer_class = OwnFrequentScorer


class ItemKNN(Model, ItemKNNSettings):
    """Item-based nearest neighbours: the sum of an item's similarities to the user's items.

    It ignores the graph, the ratings and the order of events.

    Args:
        neighbours: How many similar items each item keeps.
        shrinkage: Added to the cosine's denominator.
    """

    scorer_class = ItemKNNScorer


class Ease(Model, EaseSettings):
    """EASE: a ridge regression of each item on all the others, in closed form.

    It ignores the graph, the ratings and the order of events.

    Args:
        regularisation: The ridge penalty.
        max_items: More items with events are refused; 30,000 need about 11 GB to fit.
    """

    scorer_class = EaseScorer


class UsualRating(Model):
    """The baseline that expects the user's mean rating, and predicts their most common one."""

    scorer_class = UsualRatingScorer
