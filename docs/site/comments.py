"""Lets the Python reference show the comment behind an attribute. mkdocs.yml loads it."""

from griffe import Attribute, Docstring, Extension


class CommentsAsDocstrings(Extension):  # type: ignore[misc]
    def on_attribute(self, *, attr: Attribute, **_: object) -> None:
        comment = attr.source.partition("  # ")[2]
        if comment and attr.docstring is None:
            attr.docstring = Docstring(comment, parent=attr)
