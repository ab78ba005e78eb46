"""What findings and concerns have in common: a key and a verdict, and a collection to hold them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar

from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE


class Judged:
    key: str

    if TYPE_CHECKING:

        @property
        def verdict(self) -> str | None: ...

    @property
    def is_disparity(self) -> bool:
        return self.verdict == DISPARITY

    @property
    def is_within_tolerance(self) -> bool:
        return self.verdict == WITHIN_TOLERANCE

    @property
    def is_unsettled(self) -> bool:
        return self.verdict == INCONCLUSIVE


_One = TypeVar("_One", bound=Judged)


class Keyed(Generic[_One]):
    """They stay in the order given."""

    _FIELD: ClassVar[str] = "{}"
    """Where each one keeps a field that `where` and `each` name."""

    def __init__(self, found: Iterable[_One] = ()) -> None:
        self._found = tuple(found)

    def __iter__(self) -> Iterator[_One]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __contains__(self, key: object) -> bool:
        return key in self._by_key

    def __getitem__(self, key: str) -> _One:
        return self._by_key[key]

    def get(self, key: str) -> _One | None:
        return self._by_key.get(key)

    @cached_property
    def _by_key(self) -> dict[str, _One]:
        return {one.key: one for one in reversed(self._found)}

    def _with(self, found: Iterable[_One]) -> Self:
        return type(self)(found)

    def such_that(self, test: Callable[[_One], object]) -> Self:
        return self._with(filter(test, self._found))

    def where(self, **named: str | Collection[str]) -> Self:
        """Those that have this value, or one of these, in each named field."""
        found: Iterable[_One] = self._found
        for name, given in named.items():
            wanted = {given} if isinstance(given, str) else set(given)
            read = attrgetter(self._FIELD.format(name))
            found = [one for one in found if read(one) in wanted]
        return self._with(found)

    def each(self, name: str) -> list[str]:
        """The different values of one field, in order."""
        return list(dict.fromkeys(map(attrgetter(self._FIELD.format(name)), self)))

    @property
    def disparities(self) -> Self:
        return self.such_that(lambda one: one.is_disparity)
