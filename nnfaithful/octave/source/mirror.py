"""Translated copies of the user's files, which Octave runs in place of the originals.

The copies lie in a `private` folder beside the entry script. Octave looks there before the working folder,
so data files are found where they are and the originals stay untouched. Overrides of Octave's functions lie
there too, where Octave's own library does not see them. A file is copied once something names it.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from mixdata.errors import InputError
from mixdata.files import read_text
from nnfaithful.octave import names
from nnfaithful.octave.library import forwarder, library, write_functions
from nnfaithful.octave.source.lexer import SourceError
from nnfaithful.octave.source.syntax import quoted
from nnfaithful.octave.source.translate import Program, Translation

MAX_SOURCE_BYTES = 20_000_000

# MATLAB prefers a network's method to the user's `train.m`; Octave prefers anything private.
_DISPATCHER = """function varargout = {name}(varargin)
  if any(cellfun('isclass', varargin, 'network'))
    [varargout{{1:nargout}}] = octave__('{name}', varargin{{:}});
  else
    {call};
  end
end
"""
# Builds a loaded function handle where it can see the user's functions.
_EVALUATE = """function value__ = evaluate__(code__, captured__)
  for [item__, name__] = captured__
    if isvarname(name__), eval([name__ ' = item__;']); end
  end
  value__ = eval(code__);
end
"""


def read_source(path: Path, encoding: str | None = None) -> str:
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise InputError(f"{path}: source files are limited to {MAX_SOURCE_BYTES // 10**6} MB")
    return read_text(path, encoding, errors="replace")  # comments have often been through another encoding


class Mirror:
    def __init__(self, folder: Path, encoding: str | None, note: Callable[[str], None]) -> None:
        self.note = note
        self.bundles: dict[str, list[Path]] = {}  # class and package folders, which Octave reads in place
        self.folder, self.private, self.encoding = folder, folder / "private", encoding
        self.private.mkdir(parents=True)
        write_functions(folder, {"evaluate__": _EVALUATE})
        self.folders: list[Path] = []  # the working folder, then those added to the path
        self.index: dict[str, Path] = {}  # the user's functions and scripts that are now in reach
        self.wanted: set[str] = set()
        self.calls: set[str] = set()
        self.by_lower_case: dict[str, Path] = {}
        self.copied: dict[str, tuple[Path, int]] = {}  # name -> its source, and when that was changed
        self.origins: dict[str, str] = {}  # a copy's name -> the file that errors should name
        self.local_names: set[str] = set()
        self.change = "added"
        self.string_methods: set[str] | None = None
        self.entries = 0

    def look_in(self, folders: list[Path]) -> None:
        """Follow a change of the working folder, of the path, or of the files."""
        self.folders, self.index = folders, {}
        self.bundles = {}
        for folder in reversed(folders):
            for path in folder.glob("[@+]*"):
                self.bundles.setdefault(path.name[1:], []).append(path)
            for path in (*folder.glob("*.m"), *folder.glob("private/*.m")):
                if path.stem.isidentifier() and path.stem.isascii():
                    self.index[path.stem] = path
        for name in sorted(self.index.keys() & names.NEEDED_BY_OCTAVE):
            self.note(
                f"{self.index[name]} hides a function that Octave itself needs; if the run fails, rename it"
            )
        self.by_lower_case = {name.lower(): path for name, path in self.index.items()}
        for name in [name for name in self.copied if self._source_of(name) != self.copied[name]]:
            del self.copied[name]
            self.change = "replaced"
            for place in (self.folder, self.private):
                (place / f"{name}.m").unlink(missing_ok=True)
        wanted, self.wanted = self.wanted, set()
        self.require(wanted)

    def add_script(self, path: Path, arguments: list[str]) -> str:
        """The name under which Octave runs the file at `path`; `arguments` are code."""
        try:
            program = Program(read_source(path, self.encoding))
        except SourceError as error:
            raise InputError(f"{path}, {error}") from None
        if program.is_class:
            raise InputError(f"{path}: this file defines a class; run a script that uses it")
        if arguments and not program.is_function:
            raise InputError(f"{path}: this is a script, and only a function file takes arguments")
        name = self._next_entry()
        if not program.is_function:
            self._store(self.folder, name, program, path)
            return name
        self._store(self.private, f"{name}main", program, path)
        self._write(self.folder, {name: f"{name}main({', '.join(arguments)})\n"})
        return name

    def add_snippet(self, text: str) -> str:
        """The same for typed code, whose functions stay defined for later snippets."""
        name = self._next_entry()
        translation = Program("1;" + text).translate("", frozenset(self.index) | self.local_names, {})
        self._keep(self.folder, name, translation, "<input>")
        return name

    def translate_code(self, text: str) -> str:
        """Text on its way to `eval`."""
        translation = Program(text).translate(
            "", frozenset(self.index) | self.local_names, {}, has_place=False
        )
        self._note_needs(translation)
        return translation.code

    def require(self, words: Iterable[str]) -> None:
        fresh = set(words) - self.wanted
        self.wanted |= fresh
        overrides = library().overrides
        for name in sorted(fresh - self.copied.keys()):
            source = self._source_of(name)
            self._note_untranslated(self.bundles.get(name, []))
            if (
                source is not None
                and name not in self.copied
                and (name in self.index or name not in overrides)
            ):
                self._copy(name, source)
            elif name in overrides and not (self.private / f"{name}.m").exists():
                self._write(self.private, {name: overrides[name]})
        self._add_string_methods()

    def allow_strings(self) -> None:
        """Most scripts have no strings, and are spared the methods."""
        if self.string_methods is None:
            self.string_methods = library().methods("string") | names.STRING_NATIVE
            self._add_string_methods()

    def take_changes(self) -> str:
        """Whether functions were 'added' or 'replaced' since Octave last looked; empty if neither."""
        change, self.change = self.change, ""
        return change

    def _source_of(self, name: str) -> tuple[Path, int] | None:
        # Windows, and MATLAB before 2011, do not mind the letter case of a file's name.
        path = self.index.get(name) or self.by_lower_case.get(name.lower())
        return (path, path.stat().st_mtime_ns) if path and path.is_file() else None

    def _note_untranslated(self, paths: Iterable[Path]) -> None:
        for path in paths:
            for file in path.rglob("*.m") if path.is_dir() else [path]:
                code = re.sub(rb"(?m)^\s*%.*", b"", file.read_bytes())
                if b'"' in code or not code.isascii():
                    self.note(f"{file} runs untranslated: its double-quoted or non-ASCII text may misbehave")

    def _next_entry(self) -> str:
        self.entries += 1
        return f"entry{self.entries}__"

    def _copy(self, name: str, source: tuple[Path, int]) -> None:
        self.copied[name], path = source, source[0]
        # The mirror itself is last on the path, so a name in the wrong case hides nothing.
        place = self.private if name in self.index else self.folder
        try:
            program = Program(read_source(path, self.encoding))
        except (InputError, OSError) as error:  # a broken file matters only if it is called
            line, cause = (error.line, error.cause) if isinstance(error, SourceError) else (1, str(error))
            blank = "\n" * (line - 1)
            code = f"function varargout = {name}(varargin), {blank}error('%s', {quoted(cause)});\nend\n"
            self._write(place, {name: code})
            self.origins[name] = str(path)
            return
        if program.is_class:
            self._note_untranslated([path])
            return
        if name in library().methods("network") and place == self.private:
            own = f"{name}_own__"
            call = (
                f"[varargout{{1:nargout}}] = {own}(varargin{{:}})"
                if program.is_function
                else f"evalin('caller', '{own}')"
            )
            self._write(place, {name: _DISPATCHER.format(name=name, call=call)})
            name = own
        self._store(place, name, program, path)

    def _store(self, place: Path, name: str, program: Program, path: Path) -> None:
        taken = self.index.keys() | self.local_names | library().names
        clashes = set() if program.is_function else program.functions & taken
        renamed = {local: f"{local}_in_{name}" for local in clashes}
        self._keep(
            place,
            name,
            program.translate(str(path.with_suffix("")), frozenset(self.index), renamed),
            str(path),
        )

    def _keep(self, place: Path, name: str, translation: Translation, origin: str) -> None:
        self._write(place, {name: translation.code})
        self._write(self.private, translation.local_functions)
        self.local_names |= translation.local_functions.keys()
        self.origins |= dict.fromkeys((name, *translation.local_functions), origin)
        self._note_needs(translation)

    def _note_needs(self, translation: Translation) -> None:
        if translation.has_strings:
            self.allow_strings()
        self.calls |= translation.calls
        self.require(translation.words - self.local_names)

    def _add_string_methods(self) -> None:
        """Octave's functions know no strings, so each one that is called gets a method to convert them."""
        if self.string_methods is not None:
            fresh = self.calls - self.string_methods - self.index.keys() - self.local_names
            self.string_methods |= fresh
            self._write(
                self.folder, {f"@string/{name}": forwarder(name, "with_characters__") for name in fresh}
            )

    def _write(self, place: Path, functions: dict[str, str]) -> None:
        if functions:
            replaces = any((place / f"{name}.m").exists() for name in functions)
            self.change = "replaced" if replaces else self.change or "added"
            write_functions(place, functions)
