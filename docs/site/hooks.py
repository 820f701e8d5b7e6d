"""Makes a site of pages that are written to be read on GitHub too. mkdocs.yml loads it."""

import html
import json
import logging
import pathlib
import posixpath
import re
import subprocess

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = pathlib.Path(__file__).resolve().parents[2]
LOG = logging.getLogger("mkdocs.hooks")

LINK = re.compile(r"(?<=\]\()([\w./-]+)(?=[#)])")
EQUATION = re.compile(r'<div class="arithmatex">\\\[(.*?)\\\]</div>', re.DOTALL)
NOT_PROSE = re.compile(r"(<(?:pre|code|math)\b.*?</(?:pre|code|math)>|<[^>]*>)", re.DOTALL)
# As in e^{−βH}, S^z or n_i↑. An underscore after a word, as in a name, begins no index.
INDEX = re.compile(r"(\^|(?<![A-Za-z]{2})_)(?:\{([^{}]*)\}|(±?[^\W_]+(?:\.\d+)?[↑↓′]?|[↑↓∞]))")
PICTURES = (".png", ".svg")


def menu() -> list[dict[str, object]]:
    """A section for each table of pages in the README."""
    sections: list[dict[str, object]] = [{"Home": "README.md"}]
    readme = (ROOT / "README.md").read_text()
    for title, rows in re.findall(r"^\| (.*) \| covers \|\n((?:\|.*\n)+)", readme, re.MULTILINE):
        first_cells = "".join(row.split("|")[1] for row in rows.splitlines())
        links = re.findall(r"\[(.*?)\]\(([\w./-]+\.md)\)", first_cells)
        pages = [{text[0].upper() + text[1:]: path} for text, path in links]
        sections.append({title.capitalize(): pages})
    return sections


def on_config(config: MkDocsConfig) -> None:
    config.nav = menu()


def repository() -> set[str]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return {path for path in listed if (ROOT / path).is_file()}


def page_of_folder(folder: str, paths: set[str]) -> str:
    names = {path[len(folder) + 1 :].split("/")[0] for path in paths if is_in(path, folder)}
    return f"# `{folder}/`\n\n" + "".join(f"- [`{name}`]({name})\n" for name in sorted(names))


def is_in(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")


def page_of_text(path: str) -> str | None:
    """None for a file that a page cannot show."""
    file = ROOT / path
    try:
        text = file.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return None
    language = {".yaml": "yaml", ".py": "python", ".hpp": "cpp", ".cpp": "cpp"}.get(file.suffix)
    return f"# `{path}`\n\n````{language or 'text'}\n{text.rstrip()}\n````\n"


class Site:
    """The pages and all that they link to, with the layout of the repository."""

    def __init__(self, config: MkDocsConfig) -> None:
        self.config = config
        self.paths = repository()
        self.files: list[File] = []
        self.places: dict[str, str] = {}

    def add(self, path: str) -> str:
        """Returns its place on the site. MkDocs reports a link to one that does not exist."""
        if path in self.places:
            return self.places[path]
        is_manual = path.endswith(".md")
        place, text = path, None
        if path not in self.paths:
            if not any(is_in(own, path) for own in self.paths):
                return path
            place, text = f"{path}/contents.md", page_of_folder(path, self.paths)
        elif is_manual:
            text = (ROOT / path).read_text(encoding="utf-8")
        elif not path.endswith((*PICTURES, ".css", ".ipynb")) and (text := page_of_text(path)):
            place = f"{path}.md"
        self.places[path] = place
        if text is None:
            file = File.generated(self.config, place, abs_src_path=str(ROOT / path))
        else:
            if is_manual or path not in self.paths:
                text = self.with_places(text, posixpath.dirname(place))
            file = File.generated(self.config, place, content=text)
            if not is_manual or posixpath.dirname(path) != "docs":
                file.inclusion = InclusionLevel.NOT_IN_NAV
        self.files.append(file)
        return place

    def with_places(self, text: str, folder: str) -> str:
        def placed(link: re.Match[str]) -> str:
            place = self.add(posixpath.normpath(posixpath.join(folder, link[0])))
            return posixpath.relpath(place, folder or ".")

        return LINK.sub(placed, text)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    site = Site(config)
    for path in ["README.md", *config.extra_css, *sorted(site.paths)]:
        if re.fullmatch(r"README\.md|docs/.*\.(md|css)", path):
            site.add(path)
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    return Files([*of_theme, *site.files])


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Each item of the Python reference becomes that object's signature and docstring."""
    if page.file.src_uri != "docs/reference.md":
        return markdown
    return re.sub(r"^- `(dqmc[\w.]*)`.*", r"::: \1\n", markdown, flags=re.MULTILINE)


def with_indices(prose: str) -> str:
    def raised(index: re.Match[str]) -> str:
        tag = "sup" if index[1] == "^" else "sub"
        return f"<{tag}>{with_indices(index[2] or index[3] or '')}</{tag}>"

    changed = INDEX.sub(raised, prose)
    return prose if changed == prose else with_indices(changed)


def spaced(mathml: str) -> str:
    """As TeX does: with room round the name of a function, and none round a bar or a slash."""
    function = r'<mo lspace="0.17em" rspace="0.17em">\1</mo>'
    mathml = re.sub(r"<mi>(ln|exp|(?:sin|cos|tan)h?)</mi>", function, mathml)
    return re.sub(r'<mo(?: stretchy="false")?>(&#x0007C;|&#x0002F;)</mo>', r"<mi>\1</mi>", mathml)


def on_page_content(content: str, page: Page, **_: object) -> str:
    def typeset(equation: re.Match[str]) -> str:
        mathml = convert(html.unescape(equation[1]).strip(), display="block")
        for command in re.findall(r"\\\w+", mathml):
            LOG.warning("%s: an equation has the unknown command %s", page.file.src_uri, command)
        return f'<div class="equation">{spaced(mathml)}</div>'

    parts = NOT_PROSE.split(EQUATION.sub(typeset, content))
    if any("$$" in prose for prose in parts[::2]):
        LOG.warning("%s: an equation needs a blank line before and after it", page.file.src_uri)
    parts[::2] = map(with_indices, parts[::2])
    # GitHub takes the backslash off a bar in a table's code, and Python-Markdown does not.
    parts[1::2] = (own.replace("\\|", "|") if own[:6] == "<code>" else own for own in parts[1::2])
    return "".join(parts)


def on_post_build(config: MkDocsConfig) -> None:
    """A browser starts no worker from a local file, so the search starts its own from a string.

    The theme would load such a script from the network, unless it is given one of this name.
    """
    site = pathlib.Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.min.js")
    source = json.dumps(worker.read_text(encoding="utf-8"))
    (site / config.extra["polyfills"][0]).write_text(
        'if (location.protocol === "file:") Worker = class extends Worker {\n'
        f"  constructor() {{ super(URL.createObjectURL(new Blob([{source}]))); }}\n"
        "};\n"
    )
