"""What a library says of its own build: FFmpeg's configure line, OpenCV's build information."""

from collections.abc import Iterable, Iterator, Sequence

from compliance import licenses
from compliance.catalog.hits import Hit
from compliance.catalog.schema import Library
from compliance.model.facts import Evidence

FFMPEG = "ffmpeg"
"""The family whose licence follows the libraries that it is built with."""
_AS_GPL = {"LGPL-2.1-or-later": "GPL-2.0-or-later", "LGPL-3.0-or-later": "GPL-3.0-or-later"}


def listed(hits: Iterable[Hit]) -> Iterator[tuple[str, str]]:
    """Yield the name of each library that the hits list, with the word that lists it."""
    for signature, text, _ in hits:
        if signature.lists:
            words: dict[str, None] = {}
            for word in text.replace("'", " ").split():
                # Of two options for one feature, configure follows the later.
                words.pop(word.replace("--disable-", "--enable-"), None)
                words[word] = None
            yield from ((signature.lists[word], word) for word in words if word in signature.lists)


def combined_license(
    stated: str, parts: Sequence[tuple[Library, str]]
) -> tuple[str, tuple[Evidence, ...]]:
    """Return FFmpeg's licence given the libraries it is built with, and the options that decide it.

    Its configure script refuses a GPL library without `--enable-gpl`. Some builders patch that
    check away, and the binary then states the LGPL although the combination is under the GPL.
    """
    options = [word for library, word in parts if licenses.terms(library.license).strong]
    if not options or stated not in _AS_GPL:
        return stated, ()
    return f"{_AS_GPL[stated]} AND {stated}", tuple(Evidence("build-option", o) for o in options)
