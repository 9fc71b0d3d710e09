"""The lake's tables, from schemas/tables.yaml."""

from functools import cache
from typing import NamedTuple

from pydantic import BaseModel

from molehunt.catalog import read_schema


class Column(NamedTuple):
    type: str
    about: str


class Table(BaseModel):
    about: str
    key: list[str] = []
    columns: dict[str, Column]

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{name}` {column.type}" for name, column in self.columns.items())


@cache
def tables() -> dict[str, Table]:
    return {name: Table(**entry) for name, entry in read_schema("tables").items()}
