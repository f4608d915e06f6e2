"""Orders, types, quantities and statuses, as shops and trackers export them."""

import logging

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.event_summary import EventSummary
from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Ids
from kgmotif.io.events.order_ids import order_code, order_codes
from kgmotif.io.events.type_spellings import event_type
from kgmotif.io.request_tables import read_history


@pytest.fixture
def read(tmp_path, caplog):
    """Reads CSV text, whose rows are separated by spaces."""
    caplog.set_level(logging.INFO, "kgmotif")

    def read(text, **layout):
        path = tmp_path / "events.csv"
        path.write_text("\n".join(text.split()))
        return km.Interactions.read(km.TableSource(path, **layout))

    return read


def owned(events):
    """Each user and item, as "ann:tea", with the name of its type."""
    pairs = events.to_frame().select(pl.concat_str("user", "item", separator=":")).to_series()
    return {
        pair: EventType(code).name.lower() for pair, code in zip(pairs, events.types, strict=True)
    }


def baskets(events):
    rows = events.standing().by_order()
    return ["".join(events.items.each(rows.row(row))) for row in range(rows.n_rows)]


def test_order_codes_never_change():
    assert [order_code(id_) for id_ in (0, 17, 17.0, "17", " 17.00", "017")] == [1] + [18] * 5
    assert order_code(2**30 - 1) == 2**30
    # The CRC-32 of "a" is 0xE8B7BE43.
    assert order_code("a5") == 2**30 + 1 + (0xE8B7BE43 + 5) % (2**30 - 1)
    assert order_code("") == order_code("(not set)") == 0


@given(st.lists(st.text("0123456789.-C\u0663", max_size=25) | st.integers(0, 2**65).map(str)))
def test_a_column_of_orders_gets_the_codes_of_its_ids(ids):
    codes = order_codes(pl.Series([*ids, None], dtype=pl.String))
    assert codes.to_list() == [*map(order_code, ids), 0]
    assert all(code > 0 for code, id_ in zip(codes, ids, strict=False) if id_.strip(".-"))


@pytest.mark.parametrize(
    ("meant", "spellings"),
    [
        (EventType.VIEW, "view_item,Product Viewed,product_viewed,pv,select_item,ViewContent"),
        (EventType.WISH, "fav,add_to_wishlist,Product Added to Wishlist"),
        (EventType.CART, "addtocart,Product Added,product_added_to_cart,begin_checkout"),
        (EventType.CHOICE, "play,Watched"),
        (EventType.PURCHASE, "transaction,buy,Order Completed,checkout_completed,Ordered Product"),
        (EventType.DISLIKE, "thumbs_down,DISLIKE"),
        (EventType.REMOVAL, "remove_from_cart,Product Removed,product_removed_from_cart"),
        (EventType.RETURN, "refund,cancel,Order Refunded"),
        (None, "impression,view_item_list,Product List Viewed,Products Searched"),
    ],
)
def test_usual_spellings(meant, spellings):
    assert {event_type(spelling) for spelling in spellings.split(",")} == {meant}


@pytest.mark.parametrize("spelling", ["", "item", "unlike", "not purchased", "1"])
def test_other_spellings_are_refused(spelling):
    with pytest.raises(km.InputError, match="no type of event"):
        event_type(spelling)


@pytest.mark.parametrize("header", ["event", "EVENT_TYPE", "action", "behavior", "type"])
def test_types_are_understood(read, header):
    events = read(
        f"""user,item,{header},time ann,a,view,1 ann,a,buy,2 ann,b,dislike,3 ann,c,impression,4
        ann,d,cart,5 ann,d,remove_from_cart,6 ann,e,,7 bob,f,impression,8"""
    )
    assert owned(events) == {"ann:a": "purchase", "ann:b": "dislike", "ann:e": "choice"}
    assert events.users.text.to_list() == ["ann"]
    assert events.items.text.to_list() == ["a", "b", "d", "e"]


@pytest.mark.parametrize("header", ["event_type", "action", "type"])
def test_an_unknown_type_stops_the_run_until_it_is_mapped(read, header):
    text = f"user,item,{header} ann,a,view ann,b,Zap ann,c,4"
    with pytest.raises(km.InputError, match=r"'4' and 'Zap'.*--event-type '4=ignore'"):
        read(text)
    events = read(text, event_types={"zap": "ignore", 4: "buy", "view": "like"})
    assert owned(events) == {"ann:a": "like", "ann:c": "purchase"}
    assert set(owned(read(text, columns={"event": ""})).values()) == {"choice"}
    with pytest.raises(km.InputError, match="'bye' is no type"):
        read(text, event_types={"zap": "bye"})


def test_numbered_types_are_not_guessed(read):
    with pytest.raises(km.InputError, match="2 unknown types"):
        read("user,item,behavior_type ann,a,1 ann,a,4 bob,a,1")


def test_a_log_of_only_impressions_is_refused(read):
    with pytest.raises(km.InputError, match="no events but those that were skipped"):
        read("user,item,event ann,a,impression")


@pytest.mark.parametrize(
    "columns",
    [
        {"type": ["watch", "ring"] * 6},
        {"type": ["single", "return"] * 6},
        {"type": [["a"], ["b"]] * 6},
        {"event_type": ["concert", "opera"] * 6},
        {"Action": [0, 1] * 6},
        {"event": [f"e{n}" for n in range(12)]},
        {"event_id": range(12)},
        {"session_id": [1] * 12},
        {"order": [1, 2] * 6},
        {"order": range(12)},
        {"order": ["asc", "desc"] * 6},
        {"order": ["asc", "asc", "desc", "desc"] * 3},
        {"status": ["returned"] * 12},
    ],
    ids=str,
)
def test_a_column_that_means_something_else_changes_nothing(columns):
    plain = pl.DataFrame({"user": [n // 2 for n in range(12)], "item": ["b", "a"] * 6})
    events = km.Interactions.read(plain.hstack(pl.DataFrame(columns)))
    assert events.log_frame().equals(km.Interactions.read(plain).log_frame())


def test_a_position_in_each_basket_is_no_order(read):
    events = read("user,item,order,time ann,a,1,5 ann,b,2,5 ann,c,1,9 ann,d,2,9")
    assert baskets(events) == ["ab", "cd"]


@pytest.mark.parametrize("header", ["InvoiceNo", "order_id", "order", "basket", "transaction"])
def test_order_numbers_stand_for_times(read, caplog, header):
    rows = ["ann,d,10", "ann,c,10.0", "ann,b,9", "ann,a,9", "bob,b,9", "bob,a,10", "bob,c,10"]
    events = read(f"user,item,{header} {' '.join(rows)}")
    assert baskets(events) == ["ab", "cd", "b", "ac"]
    assert events.timestamps.tolist() == [9, 9, 10, 10, 9, 10, 10]
    assert set(owned(events).values()) == {"purchase"}
    assert "is taken to be later" in caplog.text
    assert read(f"user,item,{header} {' '.join(rows[::-1])}").log_frame().equals(events.log_frame())


def test_other_order_ids_give_no_times(read):
    events = read("user,item,order_id ann,c,INV-10 ann,a,INV-9 ann,b,INV-10")
    assert baskets(events) == ["a", "bc"]
    assert not events.is_timed


def test_the_key_of_a_join_may_stand_twice(read):
    assert baskets(read("order_id,user,order_id,item 7,ann,7,a 7,ann,7,b")) == ["ab"]


@pytest.mark.parametrize("header", ["Quantity", "qty", "Menge"])
def test_a_negative_quantity_is_a_return(read, header):
    events = read(
        f"""user,item,{header},time ann,a,5,1 ann,a,-2,2 ann,b,1,3 ann,b,-1,4 ann,c,0,5
        bob,a,99,1 bob,a,-99,2"""
    )
    assert events.to_frame().rows() == [("ann", "a", 3, 1)]
    assert owned(events) == {"ann:a": "purchase"}
    assert events.users.text.to_list() == ["ann", "bob"]
    assert EventSummary.of(events).event_types == {"purchase": 3, "return": 3}


def test_returns_are_read_beside_ratings_and_under_any_header(read):
    events = read("user,item,rating,quantity ann,a,4,1 ann,b,5,1 ann,b,,-1")
    assert events.to_frame().rows() == [("ann", "a", 4, None)]
    events = read("user,item,n ann,a,4 ann,a,-1 ann,b,1 ann,b,-1", columns={"quantity": "n"})
    assert events.to_frame().rows() == [("ann", "a", 3, None)]


@pytest.mark.parametrize("returned", ["-1.0", "\u22121", "(1)", "1-", "-1.00E+00"])
def test_quantities_as_spreadsheets_write_them(read, returned):
    events = read(f"user,item,stars,qty ann,a,4,1E+00 ann,b,5,1 ann,b,,{returned} ann,c,3,0.0E+00")
    assert owned(events) == {"ann:a": "purchase"}


def test_a_quantity_of_zero_drops_only_a_purchase(read):
    events = read("user,item,event,qty ann,a,view,0 ann,b,buy,0 ann,c,buy,1 ann,c,refund,0")
    assert owned(events) == {"ann:a": "view"}


def test_a_dislike_that_weighs_minus_one_is_no_return(read):
    events = read("user,item,event,weight ann,a,buy,3 ann,a,dislike,-1")
    assert owned(events) == {"ann:a": "dislike"}


def test_a_void_order_undoes_only_itself(read):
    events = read(
        """user,item,order_id,status,time ann,a,1,paid,10 ann,a,2,Cancelled,20 ann,b,2,,20
        ann,c,3,partially_refunded,30 ann,d,4,paid,40 ann,d,4,refunded,50 bob,a,5,wc-failed,10"""
    )
    assert events.to_frame().rows() == [("ann", "a", None, 10), ("ann", "c", None, 30)]
    assert events.users.text.to_list() == ["ann", "bob"]


def test_a_loan_is_not_undone_by_its_return(read):
    assert owned(read("user,item,action ann,a,borrow ann,a,return")) == {"ann:a": "choice"}


def test_a_history_has_types_and_orders():
    table = {"item": ["a", "b", "c"], "event": ["buy", "impression", "refund"], "order_id": [4] * 3}
    history = read_history(table, Ids(pl.Series(["a"])))
    assert history.items == ["a", "c"]
    assert history.types.tolist() == [EventType.PURCHASE, EventType.RETURN]
    assert history.orders.tolist() == [order_code(4)] * 2


def test_the_summary_counts_types_orders_and_repeats(read):
    events = read(
        """user,item,event,order_id,time ann,a,view,,1 ann,a,view,,2 ann,a,buy,1,3 ann,a,buy,1,3
        ann,b,buy,1,3 ann,a,buy,2,4 bob,a,buy,3,5 bob,b,buy,4,6 bob,b,refund,4,7"""
    )
    summary = EventSummary.of(events)
    assert summary == EventSummary({"view": 2, "purchase": 6, "return": 1}, 3, 1, 0.25)
    assert summary.lines()[0] == "The log has 6 purchases, 2 views and 1 return."
