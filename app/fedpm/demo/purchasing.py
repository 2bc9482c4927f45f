"""One purchase, from requisition to payment.

What happens next depends on more than the last step, so a directly-follows graph misses much:
a quoted order's payment needs approval, changed prices get invoices blocked, a requisition that
is sent back twice is mostly rejected, and goods and invoice arrive in either order.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Habits:
    """How a site buys. All but `pace` are shares of its purchases."""

    from_catalogue: float
    quoted: float
    sent_back: float
    price_changed: float
    invoice_first: float
    faulty: float
    pace: float
    """A factor on every wait."""


@dataclass(frozen=True)
class Step:
    activity: str
    role: str
    hours: float
    """The typical wait before it, in office hours."""


def purchase(habits: Habits, random: Random) -> Iterator[Step]:
    quoted = False
    if random.random() >= habits.from_catalogue:
        yield Step("Create requisition", "requester", 0)
        for refusals in range(3):
            if random.random() >= habits.sent_back:
                break
            if random.random() < (0.15, 0.85, 1)[refusals]:
                yield Step("Reject requisition", "manager", 14)
                return
            yield Step("Revise requisition", "requester", 12)
        yield Step("Approve requisition", "manager", 7)
        quoted = random.random() < habits.quoted
    if quoted:
        yield Step("Request quotes", "buyer", 5)
    yield Step("Create order", "buyer", 36 if quoted else 4)
    yield Step("Send order", "buyer", 1.5)
    price_changed = not quoted and random.random() < habits.price_changed
    if price_changed:
        yield Step("Change price", "buyer", 14)
    invoice = Step("Receive invoice", "accountant", 22)
    invoice_first = random.random() < habits.invoice_first
    if invoice_first:
        yield invoice
    yield Step("Receive goods", "storekeeper", 70 if quoted else 30)
    returned = False
    while random.random() < habits.faulty:
        returned = True
        yield Step("Return goods", "storekeeper", 5)
        yield Step("Receive goods", "storekeeper", 55)
    if not invoice_first:
        yield invoice
    yield from _settle(quoted, price_changed or returned, random)


def _settle(quoted: bool, disputed: bool, random: Random) -> Iterator[Step]:
    yield Step("Match invoice", "accountant", 6)
    blocked = random.random() < (0.9 if disputed else 0.02)
    if blocked:
        yield Step("Block invoice", "accountant", 0.5)
        yield Step("Release invoice", "manager", 48)
    if quoted:
        yield Step("Approve payment", "manager", 18)
    yield Step("Pay invoice", "accountant", 12 if blocked else 130 if quoted else 45)
