"""How to cite a release: Citation File Format 1.2, and BibTeX."""

import re
from typing import Any

import yaml

from annotation.formats.release.layout import Manifest

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {character: f"\\{character}" for character in "{}&%$#_"} | {"`": "'"}


def authors(manifest: Manifest) -> list[dict[str, str]]:
    """A name with a comma is a person's. Any other is cited whole, as no rule splits all names."""
    named = []
    for author in manifest["authors"] or [f"The {manifest['name']} team"]:
        family, _, given = (part.strip() for part in author.partition(","))
        person = {"family-names": family, "given-names": given}
        named.append(person if family and given else {"name": author})
    return named


def plain_name(author: dict[str, str]) -> str:
    return author.get("name") or f"{author['given-names']} {author['family-names']}"


def cff(manifest: Manifest) -> str:
    fields: dict[str, Any] = {
        "cff-version": "1.2.0",
        "message": "If you use this data set, please cite it as below.",
        "type": "dataset",
        "title": manifest["name"],
        "version": manifest["version"],
        "authors": authors(manifest),
        "abstract": manifest["description"],
        "license": manifest["license"]["spdx"],
        "url": manifest["homepage"],
    }
    given = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(given, allow_unicode=True, sort_keys=False)


def bibtex(manifest: Manifest) -> str:
    names = (
        f"{{{_tex(author['name'])}}}"
        if "name" in author
        else _tex(f"{author['family-names']}, {author['given-names']}")
        for author in authors(manifest)
    )
    fields = {
        "title": f"{{{_tex(manifest['name'])}}}",
        "author": " and ".join(names),
        "year": manifest["as_of"][:4],
        "note": f"Data set, version {_tex(manifest['version'])}",
        "url": re.sub(r"[{}\\`]", lambda found: f"%{ord(found[0]):02X}", manifest["homepage"]),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{manifest['slug']},\n{lines}}}"


def _tex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_TEX))
