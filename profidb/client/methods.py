"""How an operation, written once, becomes a method of both the blocking and the asynchronous client."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, overload

from profidb.client.session import Session
from profidb.database.steps import Operation


class Blocking(ABC):
    session: Session

    @abstractmethod
    def run[T](self, operation: Operation[T]) -> T: ...


class Asynchronous(ABC):
    session: Session

    @abstractmethod
    async def run[T](self, operation: Operation[T]) -> T: ...


class Method[**P, T]:
    """A client's method. It takes over the operation's signature and docstring."""

    def __init__(self, operation: Callable[Concatenate[Session, P], Operation[T]]) -> None:
        @wraps(operation)
        def blocking(client: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return client.run(operation(client.session, *args, **kwargs))

        @wraps(operation)
        async def asynchronous(client: Asynchronous, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await client.run(operation(client.session, *args, **kwargs))

        self._blocking = blocking
        self._asynchronous = asynchronous

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...

    @overload
    def __get__(self, client: Asynchronous, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...

    def __get__(self, client: object, owner: type) -> Any:
        function = self._asynchronous if issubclass(owner, Asynchronous) else self._blocking
        return function if client is None else MethodType(function, client)
