"""The oracle counts the users of each item in each window from a plain list of events."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.data.period import DAY, HOUR
from kgmotif.data.ratings import RatingMeaning
from kgmotif.features.timeline import WINDOW_DAYS, RecentChanges, Timeline

START = 1.7e9
N_ITEMS = 4
# Five hundred users, whose one event each is in the first 400 days.
CROWD = [(f"u{user}", user % N_ITEMS, START + 0.8 * DAY * user) for user in range(500)]
END = CROWD[-1][2]

# Whole days put many events on the very edge of a window.
TIMES = st.one_of(st.integers(0, 20), st.integers(0, 400)).map(lambda days: END - days * DAY)
EVENTS = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, N_ITEMS - 1), st.none() | TIMES), max_size=25
)


def read(events, kind=EventType.PURCHASE):
    rows = [(user, str(item), time, None) for user, item, time in events]
    schema = {"user": pl.String, "item": pl.String, "timestamp": pl.Float64, "rating": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(type=np.int8(kind))
    return km.Interactions.of_frame(table, RatingMeaning(False))


def counted(events, end, before=np.inf):
    counts = np.zeros((len(WINDOW_DAYS), N_ITEMS), int)
    for window, days in enumerate(WINDOW_DAYS):
        # A window holds one of its ends: the last if it ends now, and else the first.
        start = end - days * DAY + (before == np.inf)
        pairs = {(u, i) for u, i, time in events if time and start <= time < before}
        for _, item in pairs:
            counts[window, item] += 1
    return counts.tolist()


def changes_by(posted, fitted, deleted=()):
    """What a store would tell of these posts and deleted users."""

    def latest(events):
        return {(u, i): time for u, i, time in sorted(events, key=lambda event: event[2])}

    before = latest(fitted)
    after = latest([event for event in fitted + posted if event[0] not in deleted])
    pairs = [pair for pair in before | after if before.get(pair) != after.get(pair)]
    user_times = {user: time for user, _, time in sorted(posted, key=lambda event: event[2])}
    return RecentChanges(
        np.array([item for _, item in pairs], np.int32),
        np.array([after.get(pair, np.nan) for pair in pairs]),
        np.array([before.get(pair, np.nan) for pair in pairs]),
        np.array(list(user_times.values())),
        types=np.zeros(len(pairs), np.int8),
        fitted_types=np.zeros(len(pairs), np.int8),
    )


@given(EVENTS, TIMES)
def test_the_counts_now_and_before_a_time(some, time):
    events = CROWD[::20] + CROWD[-8:] + some
    timeline = Timeline(read(events), END)
    assert timeline.users_now.tolist() == counted(events, END)
    assert timeline.users_before(time, 8).tolist() == counted(events, time, before=time)
    assert timeline.users_before(time, 3).tolist() == counted(events, time, before=time)[:3]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 3), st.integers(0, 90))))
def test_a_usual_share_is_that_of_the_users_in_all_possible_windows(some):
    events = [("c", item, item) for item in range(N_ITEMS)] + some
    dated = read([(user, item, START + day * DAY) for user, item, day in events])
    for shares, length in zip(Timeline.of(dated).usual_shares, WINDOW_DAYS, strict=True):
        in_windows = {(u, i, end) for u, i, day in events for end in range(day, day + length)}
        counts = np.bincount([item for _, item, _ in in_windows])
        np.testing.assert_allclose(shares, counts / counts.sum(), rtol=1e-5)


def test_dislikes_are_not_counted():
    timeline = Timeline(read(CROWD, EventType.DISLIKE), END)
    assert not timeline.users_now.any()
    assert not timeline.users_before(END, 8).any()


@pytest.mark.parametrize("strays", [[], [3000], [40, 3000], [40, 40]])
def test_stray_dates_do_not_move_now(strays):
    events = CROWD + [(f"stray {n}", 0, END + days * DAY) for n, days in enumerate(strays)]
    timeline = Timeline.of(read(events))
    assert timeline.now == END
    assert timeline.users_now.tolist() == counted(events, END)


@pytest.mark.parametrize(("n_posters", "moves"), [(1, False), (2, False), (40, True)])
def test_only_many_posts_long_after_the_fit_move_now(n_posters, moves):
    late = END + 100 * DAY
    posted = [(f"u{user}", 1, late - user * HOUR) for user in range(n_posters)]
    timeline = Timeline.of(read(CROWD)).with_changes(changes_by(posted, CROWD))
    assert timeline.now == (late if moves else END)
    assert timeline.users_now.tolist() == counted(CROWD + posted, timeline.now)


def test_many_posts_of_one_user_do_not_move_now():
    posted = [("one", n % N_ITEMS, END + 100 * DAY + n) for n in range(50)]
    assert Timeline.of(read(CROWD)).with_changes(changes_by(posted, CROWD)).now == END


POSTS = st.tuples(
    st.sampled_from(["u499", "u480", "u3", "new"]),
    st.integers(0, N_ITEMS - 1),
    st.integers(-300, 100).map(lambda hours: END + hours * HOUR),
)


@given(st.lists(POSTS, min_size=1, max_size=8), st.sampled_from([(), ("u498", "u470")]))
def test_posted_changes_give_the_counts_of_a_refit(posted, deleted):
    fitted = Timeline.of(read(CROWD))
    first = fitted.with_changes(changes_by(posted[:1], CROWD))
    changed = first.with_changes(changes_by(posted, CROWD, deleted))
    refit = Timeline.of(read([event for event in CROWD + posted if event[0] not in deleted]))
    assert changed.now == refit.now
    assert changed.users_now.tolist() == refit.users_now.tolist()
    assert fitted.users_now.tolist() == counted(CROWD, END)
    assert changed.users_before(END, 8).tolist() == counted(CROWD, END, before=END)


def test_a_posted_item_may_be_newer_than_the_fit():
    changes = changes_by([("new", N_ITEMS + 1, END - 5 * DAY)], CROWD)
    counts = Timeline.of(read(CROWD)).with_changes(changes).users_now
    assert counts[:, -1].tolist() == [days >= 5 for days in WINDOW_DAYS]
    assert counts[:, :N_ITEMS].tolist() == counted(CROWD, END)


def test_a_log_of_dates_has_as_many_dates_in_a_window_as_its_days():
    events = [(f"u{day}", 0, END - day * DAY) for day in range(400)]
    assert Timeline(read(events), END).users_now[:, 0].tolist() == list(WINDOW_DAYS)
