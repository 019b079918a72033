"""A result file that commands add to with `--save`, and the page that is rendered from it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from papergap.errors import InputError
from papergap.files import check_writable, read_versioned, staged, to_json

Content = dict[str, Any]


@dataclass(frozen=True)
class Logbook:
    stem: str  # of both files
    format: int
    sections: dict[str, type]  # each is a dict or a list
    page: Callable[[Content], str]

    def read(self, folder: Path) -> Content:
        """Without the file, every section is empty."""
        path = folder / f"{self.stem}.json"
        if not path.exists():
            return {"format": self.format} | {name: kind() for name, kind in self.sections.items()}
        content = read_versioned(path, self.format)
        if absent := [name for name, kind in self.sections.items() if not isinstance(content.get(name), kind)]:
            raise InputError(f"{str(path)!r} cannot be read: it lacks {absent[0]!r}")
        return content

    def pages(self, folder: Path) -> dict[str, str]:
        """Markdown by file name; empty if nothing was saved."""
        from jinja2 import UndefinedError

        content = self.read(folder)
        try:
            return {f"{self.stem}.md": self.page(content)} if any(map(content.get, self.sections)) else {}
        except (UndefinedError, KeyError, TypeError) as error:
            raise InputError(f"the results in {self.stem}.json are incomplete: {error}") from None

    def check_destination(self, folder: Path) -> None:
        check_writable(folder)
        if not self.pages(folder) and (page := folder / f"{self.stem}.md").exists():
            raise InputError(f"{str(page)!r} is not papergap's and would be overwritten; choose another --save")

    def write(self, folder: Path, content: Content) -> None:
        with staged(folder) as stage:
            (stage / f"{self.stem}.json").write_text(to_json(content), "utf-8")
            for name, page in self.pages(stage).items():
                (stage / name).write_text(page, "utf-8")
