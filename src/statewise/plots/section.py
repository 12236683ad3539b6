"""One part of the report, as the rule that made its figure hands it over."""

from pathlib import Path

from pydantic import BaseModel

from statewise.store import PathLike, reading, replacing


class Table(BaseModel):
    title: str
    columns: list[str]
    rows: list[list[str]]


class Section(BaseModel):
    """All of its text is plain text: the page escapes it."""

    title: str
    figure: str | None = None  # the stem of a PNG in the study's figures folder
    caption: str = ""
    notes: list[str] = []  # for example, why a panel is left out
    warnings: list[str] = []  # repeated at the top of the report
    tables: list[Table] = []
    appendix: bool = False  # it follows all the sections that are not

    def save(self, path: PathLike) -> None:
        with replacing(path) as temporary:
            temporary.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "Section":
        with reading(path, "JSON"):
            return cls.model_validate_json(Path(path).read_bytes())
